"""The hidden Markov model, in log space (Rabiner, 1989).

A Chain says how hidden states follow one another. What was observed enters as `evidence`, the
log-likelihood of each step's observation under each state, so that it can come from an HMM's own
emissions or from anywhere else, such as a network. Each step also has a kind, which picks the
transition matrix that leads into it; an ordinary HMM has one kind.

Dimensions: T time steps, S states, K kinds of step, V symbols.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from musicrnn.nn.parameters import Array

Observed = tuple[Array, Array]  # how often each symbol is seen at each step (T, V), and kinds (T,)


def log_sum_exp(x: Array, axis: int) -> Array:
    peak = np.maximum(x.max(axis, keepdims=True), -1e300)  # all -inf must not give inf - inf
    with np.errstate(divide="ignore"):
        total: Array = np.log(np.exp(x - peak).sum(axis)) + peak.squeeze(axis)
    return total


@dataclass(frozen=True)
class Chain:
    """Log probabilities of the first state (S,), and of moving from one to another (K, S, S)."""

    start: Array
    moves: Array

    def weighted(self, weight: float) -> Chain:
        """Raise every probability to a power, so that the chain has more or less of a say."""
        return Chain(weight * self.start, weight * self.moves)

    def forward(self, evidence: Array, kinds: Array) -> Array:
        """alpha[t, s] = log p(observations up to t, state s at t)."""
        alpha = np.empty(evidence.shape)
        alpha[0] = self.start + evidence[0]
        for t in range(1, len(evidence)):
            alpha[t] = log_sum_exp(alpha[t - 1, :, None] + self.moves[kinds[t]], 0) + evidence[t]
        return alpha

    def backward(self, evidence: Array, kinds: Array) -> Array:
        """beta[t, s] = log p(observations after t | state s at t)."""
        beta = np.zeros(evidence.shape)
        for t in reversed(range(1, len(evidence))):
            beta[t - 1] = log_sum_exp(self.moves[kinds[t]] + evidence[t] + beta[t], 1)
        return beta

    def posteriors(self, evidence: Array, kinds: Array) -> tuple[float, Array, Array]:
        """Return the log-likelihood, p(state at t) (T, S), and the expected moves (K, S, S)."""
        alpha, beta = self.forward(evidence, kinds), self.backward(evidence, kinds)
        total = float(log_sum_exp(alpha[-1], 0))
        moves = np.zeros(self.moves.shape)
        for t in range(1, len(evidence)):
            through = alpha[t - 1, :, None] + self.moves[kinds[t]] + evidence[t] + beta[t]
            moves[kinds[t]] += np.exp(through - total)
        return total, np.exp(alpha + beta - total), moves

    def viterbi(self, evidence: Array, kinds: Array) -> Array:
        """Return the likeliest states (T,)."""
        best = np.empty(evidence.shape)  # as alpha, with the best way in for the sum of all ways
        best[0] = self.start + evidence[0]
        for t in range(1, len(evidence)):
            best[t] = (best[t - 1, :, None] + self.moves[kinds[t]]).max(0) + evidence[t]
        return self._trace_back(best, kinds)

    def sample(self, evidence: Array, kinds: Array, rng: np.random.Generator) -> Array:
        """Draw states (T,) as often as the observations make them likely."""
        # The largest of some log weights plus Gumbel noise is a draw by those weights.
        noise = rng.gumbel(size=evidence.shape)
        return self._trace_back(self.forward(evidence, kinds) + noise, kinds)

    def _trace_back(self, scores: Array, kinds: Array) -> Array:
        path = np.empty(len(scores), np.intp)
        path[-1] = scores[-1].argmax()
        for t in reversed(range(1, len(scores))):
            path[t - 1] = (scores[t - 1] + self.moves[kinds[t], :, path[t]]).argmax()
        return path


@dataclass(frozen=True)
class HMM:
    """A Chain whose states emit symbols, with log probabilities (S, V)."""

    chain: Chain
    emissions: Array

    def evidence(self, seen: Array) -> Array:
        """Return (T, S) for the counts (T, V) of each step's symbols, which may be fractions."""
        evidence: Array = seen @ self.emissions.T
        return evidence


@dataclass(frozen=True)
class Counts:
    """How often each start (S,), move (K, S, S) and emission (S, V) happened. None may be zero."""

    start: Array
    moves: Array
    emissions: Array

    def plus(self, others: Iterable[Counts]) -> Counts:
        start, moves, emissions = self.start, self.moves, self.emissions
        for other in others:
            start, moves = start + other.start, moves + other.moves
            emissions = emissions + other.emissions
        return Counts(start, moves, emissions)

    def hmm(self) -> HMM:
        """The model under which these counts are likeliest."""
        start, moves, emissions = (
            np.log(counts / counts.sum(axis=-1, keepdims=True))
            for counts in (self.start, self.moves, self.emissions)
        )
        return HMM(Chain(start, moves), emissions)


def known_counts(path: Array, observed: Observed, like: Counts) -> Counts:
    """Count a sequence whose states (T,) are known."""
    seen, kinds = observed
    states = np.eye(len(like.start))[path]  # (T, S)
    moves = np.zeros(like.moves.shape)
    np.add.at(moves, (kinds[1:], path[:-1], path[1:]), 1)
    return Counts(states[0], moves, states.T @ seen)


def expected_counts(hmm: HMM, observed: Observed) -> Counts:
    """Count a sequence whose states are hidden, each path by its probability."""
    seen, kinds = observed
    _, states, moves = hmm.chain.posteriors(hmm.evidence(seen), kinds)
    return Counts(states[0], moves, states.T @ seen)


def baum_welch(hmm: HMM, sequences: Sequence[Observed], prior: Counts, rounds: int) -> HMM:
    """Fit a model to sequences whose states are hidden. `prior` is added to each round's counts."""
    for _ in range(rounds):
        hmm = prior.plus(expected_counts(hmm, observed) for observed in sequences).hmm()
    return hmm
