import itertools
from collections import Counter

import numpy as np
import pytest

from musicrnn.nn.hmm import Chain, Counts, baum_welch, known_counts

STATES, KINDS, SYMBOLS = 3, 2, 4


def random_counts(rng):
    shapes = (STATES,), (KINDS, STATES, STATES), (STATES, SYMBOLS)
    return Counts(*(rng.uniform(0.05, 1, shape) for shape in shapes))


def small_case(seed, steps):
    """A chain with a forbidden move, evidence, and every path's probability by brute force."""
    rng = np.random.default_rng(seed)
    chain = random_counts(rng).hmm().chain
    chain.moves[0, :, 1] = -np.inf
    evidence, kinds = rng.normal(size=(steps, STATES)), rng.integers(KINDS, size=steps)
    joint = {
        path: np.exp(
            chain.start[path[0]]
            + sum(evidence[t, state] for t, state in enumerate(path))
            + sum(chain.moves[kinds[t], path[t - 1], path[t]] for t in range(1, steps))
        )
        for path in itertools.product(range(STATES), repeat=steps)
    }
    return chain, evidence, kinds, joint


@pytest.mark.parametrize(("seed", "steps"), [(0, 1), (1, 2), (2, 5), (3, 6)])
def test_forward_backward_and_viterbi_agree_with_brute_force(seed, steps):
    chain, evidence, kinds, joint = small_case(seed, steps)
    total = sum(joint.values())
    states, moves = np.zeros(evidence.shape), np.zeros(chain.moves.shape)
    for path, p in joint.items():
        states[range(steps), path] += p / total
        for t in range(1, steps):
            moves[kinds[t], path[t - 1], path[t]] += p / total
    found = chain.posteriors(evidence, kinds)
    for ours, true in zip(found, (np.log(total), states, moves), strict=True):
        np.testing.assert_allclose(ours, true, atol=1e-12)
    assert tuple(chain.viterbi(evidence, kinds)) == max(joint, key=joint.get)


def test_paths_are_drawn_as_often_as_they_are_likely():
    chain, evidence, kinds, joint = small_case(4, 3)
    rng, draws = np.random.default_rng(0), 4000
    drawn = Counter(tuple(chain.sample(evidence, kinds, rng)) for _ in range(draws))
    for path, weight in joint.items():
        p = weight / sum(joint.values())
        assert abs(drawn[path] / draws - p) <= 4 * np.sqrt(p * (1 - p) / draws)


def test_a_long_sequence_does_not_underflow():
    chain = Chain(np.log([0.5, 0.5]), np.log(np.full((1, 2, 2), 0.5)))
    total, states, _ = chain.posteriors(np.full((500, 2), -900.0), np.zeros(500, int))
    assert total == pytest.approx(-450_000)
    np.testing.assert_allclose(states, 0.5, rtol=1e-6)


def test_a_round_of_baum_welch_counts_every_path_by_its_probability():
    rng = np.random.default_rng(5)
    hmm, prior = random_counts(rng).hmm(), random_counts(rng)
    observed = seen, kinds = np.eye(SYMBOLS)[[0, 3, 3, 1]], np.array([0, 1, 0, 1])
    paths = [np.array(path) for path in itertools.product(range(STATES), repeat=4)]
    each = [vars(known_counts(path, observed, prior)).values() for path in paths]
    logs = hmm.chain.start, hmm.chain.moves, hmm.emissions
    p = np.exp([sum((n * log).sum() for n, log in zip(c, logs, strict=True)) for c in each])
    weighted = (Counts(*(n * w for n in c)) for c, w in zip(each, p / p.sum(), strict=True))
    true, ours = prior.plus(weighted).hmm(), baum_welch(hmm, [(seen, kinds)], prior, 1)
    np.testing.assert_allclose(ours.chain.start, true.chain.start)
    np.testing.assert_allclose(ours.chain.moves, true.chain.moves)
    np.testing.assert_allclose(ours.emissions, true.emissions)


def test_baum_welch_raises_the_likelihood_until_it_has_found_a_cycle():
    hmm = random_counts(np.random.default_rng(0)).hmm()
    prior = Counts(*(n * 1e-9 for n in vars(random_counts(np.random.default_rng(1))).values()))
    seen, kinds = np.eye(SYMBOLS)[[0, 1, 2] * 10], np.zeros(30, int)
    totals = []
    for _ in range(40):
        totals.append(hmm.chain.posteriors(hmm.evidence(seen), kinds)[0])
        hmm = baum_welch(hmm, [(seen, kinds)], prior, 1)
    assert np.diff(totals).min() > -1e-6
    assert totals[0] < -30 and totals[-1] > -0.01
