"""Finding the beat: where a click lay among the ticks, or how the tempo ran without one.

The tracker follows many readings of the rhythm at once, each with a Kalman filter for its tempo,
and keeps the likeliest: a switching state-space model, searched with a beam.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from musicrnn.analysis.timing.quantising import Floats, Ints, distance_to
from musicrnn.piece import STEPS_PER_QUARTER

_BINS = 10 * STEPS_PER_QUARTER
# The shares of onsets on the quarters, eighths, sixteenths, triplets, sextuplets and 32nds.
_FEELS = (
    {24: 0.25, 12: 0.65, 6: 0.08, 8: 0.02},
    {24: 0.08, 12: 0.25, 6: 0.62, 8: 0.02, 3: 0.03},
    {24: 0.2, 12: 0.05, 6: 0.1, 8: 0.6, 4: 0.05},
    {24: 0.05, 12: 0.1, 6: 0.2, 4: 0.25, 3: 0.4},
)
_SPREADS_STEPS = (0.2, 0.45, 0.8, 1.3, 1.9)

_BEAM = 96
_CHOICES = np.arange(-7, 8)[:, None]  # steps from the length that a gap has at the tempo so far
_JITTER_S = 0.018
_LONGEST_GAP_S, _LONGEST_STEPS = 6.0, 2048
_STEADY, _FREE = 0.008, 0.06  # how far the tempo wanders in a second, as a share of itself
_LENGTH_NATS = {12: 0.9, 24: 1.5, 6: 1.7, 18: 2.7, 36: 2.8, 48: 2.8, 8: 2.9, 16: 3.9, 72: 3.8}
_LENGTH_NATS |= {3: 4.6, 4: 4.8, 9: 5.5, 0: 6.0}


@cache
def _click_nats() -> Floats:
    """For each feel and spread, how much likelier than chance an onset is in each bin."""
    places = np.arange(_BINS) * STEPS_PER_QUARTER / _BINS
    rows = []
    for feel in _FEELS:
        for spread in _SPREADS_STEPS:
            density = np.zeros(_BINS)
            for unit, share in feel.items():
                bumps = np.exp(-0.5 * (distance_to(places, unit) / spread) ** 2)
                density += share * bumps / bumps.mean()
            rows.append(np.log(0.05 + 0.95 * density))
    return np.array(rows)


def find_click(onsets: Floats, weights: Floats) -> float | None:
    """How many steps after the file's quarter notes the beat falls; None if it keeps no click.

    `onsets` are distinct and in order; `weights` are larger for those likelier to be on a beat.
    """
    nats = _click_nats()
    bins = np.rint(onsets * _BINS / STEPS_PER_QUARTER).astype(np.int64) % _BINS
    counts = np.bincount(bins, weights / weights.mean(), _BINS)
    fits = np.fft.irfft(np.fft.rfft(counts) * np.fft.rfft(nats).conj(), _BINS)
    fits[:, np.abs(distance_to(np.arange(_BINS, dtype=float), _BINS)) <= 20] += 3
    row, lag = np.unravel_index(fits.argmax(), fits.shape)

    each = nats[row, (bins - lag) % _BINS]
    if len(each) >= 8 and not _is_kept(each, np.diff(onsets)):
        return None
    offset = lag * STEPS_PER_QUARTER / _BINS
    offset += np.median(distance_to(onsets - offset, 1)[each >= np.median(each)]).clip(-0.1, 0.1)
    return float(distance_to(offset, STEPS_PER_QUARTER))


def _is_kept(nats: Floats, gaps: Floats) -> bool:
    """Tell playing to the click from playing that only falls in with it."""
    # Passing through the file's tempo fits some stretches only.
    stretches = np.array([part.mean() for part in np.array_split(nats, max(1, len(nats) // 24))])
    is_throughout = np.mean(stretches > 0) >= (0.6 if nats.mean() > 0.8 else 0.75)
    # Four fifths of its tempo fits the sixteenths, but in lengths that nobody writes.
    is_plain = np.abs(gaps[:, None] - [3, 6, 8, 12, 24, 48, 72, 96]).min(axis=1) < 2
    return bool(nats.sum() >= 5 and is_throughout and is_plain.mean() > 0.3)


@dataclass(frozen=True)
class Beats:
    """Steps and the times at which they fell, both rising."""

    steps: Floats
    times_s: Floats
    is_steady: bool


@cache
def _rhythm_nats() -> Floats:
    """The cost of a note by its place in the quarter and its length, both in steps."""
    place, length = np.ogrid[:STEPS_PER_QUARTER, :120]
    costs = np.select([length % 12 == 0, length % 6 == 0, length % 4 == 0], [4.4, 5.2, 7.0], 10.0)
    costs[0, list(_LENGTH_NATS)] = list(_LENGTH_NATS.values())
    end = place + length
    strengths = [end % unit == 0 for unit in (24, 12, 6, 8, 4, 3)]
    landing = np.select(strengths, [0, 0.2, 0.6, 0.8, 1.5, 1.5], 30.0)
    is_syncopated = (place % 12 > 0) & (place % 12 + length > 12) & (length != 8)
    nats = np.asarray(costs + landing + 1.5 * is_syncopated)
    nats[[8, 16], 8], nats[[6, 18], 6] = 0.7, 1.0  # what is begun is usually finished
    lengths = np.arange(_LONGEST_STEPS)  # from a whole note on, only where one ends matters
    return nats.take(np.where(lengths < 96, lengths, 96 + lengths % STEPS_PER_QUARTER), axis=1)


class _Readings(NamedTuple):
    """Rival readings of the onsets so far; every array has one entry for each."""

    nats: Floats
    step: Ints
    wander: Floats
    late_s: Floats  # the last onset, after where the filter puts its step
    step_s: Floats  # the tempo
    time_variance: Floats
    covariance: Floats
    tempo_variance: Floats


def _first_readings() -> _Readings:
    tempos_bpm = 45 * 2 ** np.arange(0, 2.6, 0.08)
    bpm, step, wander = (
        grid.ravel() for grid in np.meshgrid(tempos_bpm, [0, 12, 18, 6, 16], [_STEADY, _FREE])
    )
    step_s = 60 / bpm / STEPS_PER_QUARTER
    nats = 2 * np.log2(bpm / 115) ** 2 + (step > 0) + (step % 12 > 0) + 3.0 * (wander == _FREE)
    zeros = np.zeros(len(bpm))
    return _Readings(
        nats, step, wander, zeros, step_s, zeros + _JITTER_S**2, zeros, (0.04 * step_s) ** 2
    )


def _advance(old: _Readings, gap_s: float) -> tuple[_Readings, Ints]:
    """Extend each reading by every likely length; return the best and which they came from."""
    elapsed_s, place = gap_s + old.late_s, old.step % STEPS_PER_QUARTER
    nearest = np.rint(elapsed_s / old.step_s).astype(np.int64)
    whole = np.maximum(nearest + _CHOICES, 0)  # (choices, readings)
    lengths, drift = whole.astype(float), old.wander**2 * gap_s
    tempo_variance = old.tempo_variance + drift * old.step_s**2
    covariance = old.covariance + lengths * tempo_variance
    time_variance = old.time_variance + lengths * (old.covariance + covariance) + drift * gap_s
    variance = time_variance + _JITTER_S**2
    error_s = elapsed_s - lengths * old.step_s

    table = _rhythm_nats()
    nats = old.nats + table.take(place * table.shape[1] + whole)
    nats += 0.5 * np.log(variance) + 5.5 * np.log(1 + error_s**2 / variance / 10)

    best = nats.argpartition(min(4 * _BEAM, nats.size - 1), axis=None)[: 4 * _BEAM]
    best = best[nats.take(best).argsort()]
    parent = best % len(place)
    variance, covariance, error_s = variance.take(best), covariance.take(best), error_s.take(best)
    step, wander = old.step[parent] + whole.take(best), old.wander[parent]
    step_s = (old.step_s[parent] + covariance / variance * error_s).clip(0.006, 0.09)

    # Readings that agree on place and tempo have the same future, so only the best one stays.
    tempo = np.rint(-40 * np.log(step_s)).astype(np.int64)
    kept = _firsts(tempo * 48 + step % STEPS_PER_QUARTER * 2 + (wander == _FREE))[:_BEAM]
    best, parent, variance, covariance = best[kept], parent[kept], variance[kept], covariance[kept]
    trust = _JITTER_S**2 / variance
    return _Readings(
        nats.take(best),
        step[kept],
        wander[kept],
        error_s[kept] * trust,
        step_s[kept],
        time_variance.take(best) * trust,
        covariance * trust,
        tempo_variance[parent] - covariance**2 / variance,
    ), parent


def _firsts(numbers: Ints) -> Ints:
    """Return the places at which small numbers first occur, without sorting them."""
    places, first = np.arange(len(numbers)), np.empty(numbers.max() + 1, np.int64)
    first[numbers[::-1]] = places[::-1]
    return np.flatnonzero(first[numbers] == places)


def track_beats(onsets_s: Floats) -> Beats:
    """Give a step to each of two or more distinct onsets, which come in order."""
    readings = _first_readings()
    history = [(readings.step, np.zeros(len(readings.step), np.int64))]
    for gap_s in np.minimum(np.diff(onsets_s), _LONGEST_GAP_S):
        readings, parent = _advance(readings, gap_s)
        history.append((readings.step, parent))
    path, best = [], 0
    for step, parent in reversed(history):
        path.append(step[best])
        best = parent[best]
    steps, first = np.unique(np.array(path[::-1], dtype=float), return_index=True)
    is_steady = bool(readings.wander[0] == _STEADY)
    times_s = _smooth(steps, onsets_s[first]) if is_steady else onsets_s[first]
    return Beats(steps, times_s, is_steady)


def _smooth(steps: Floats, times_s: Floats) -> Floats:
    """Take the jitter out, by a straight line through each onset's neighbours."""
    near = (np.arange(len(steps))[:, None] + np.arange(-6, 7)).clip(0, len(steps) - 1)
    x, y = steps[near] - steps[:, None], times_s[near] - times_s[:, None]
    dx = x - x.mean(axis=1, keepdims=True)
    slope = (dx * y).sum(axis=1) / np.maximum((dx * dx).sum(axis=1), 1)
    moved_s = y.mean(axis=1) - slope * x.mean(axis=1)
    # Across a pause no line fits, and no onset may overtake its neighbour.
    room_s = 0.45 * np.minimum(np.diff(times_s, prepend=-np.inf), np.diff(times_s, append=np.inf))
    fits = np.abs(moved_s) < np.minimum(4 * _JITTER_S, room_s)
    return np.asarray(times_s + moved_s * fits)
