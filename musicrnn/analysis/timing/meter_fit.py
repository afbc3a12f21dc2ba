"""How well the notes suit each way of laying a meter over them.

Every onset has cues, such as being long or bringing a new harmony, and every sixteenth of a bar
has a role, such as downbeat. A fitted table says how well each cue suits each role.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from musicrnn.analysis.timing.quantising import Floats, Ints
from musicrnn.analysis.weights import weights
from musicrnn.piece import Meter, Note

SIXTEENTH_STEPS = 6
# The role of each half pulse of a bar. 2/4 and 2/2 count as four pulses; a pulse of 6/8 is an
# eighth. Whatever lies between these has the last role.
_QUADRUPLE = (0, 1, 2, 3, 4, 1, 5, 6)
_TRIPLE = (7, 8, 9, 10, 11, 12)
_COMPOUND_BEATS = {2: (13, 14), 3: (15, 16, 17), 4: (13, 14, 7, 14)}
_COMPOUND_REST = (18, 19, 20, 21, 22)
_COMPOUND_UPBEAT = 23
ROLES = 25


@cache
def roles(meter: Meter) -> Ints | None:
    """The role of each sixteenth of a bar; None for a meter too rare to have been fitted."""
    pattern: Sequence[int]
    if meter.numerator in (2, 4, 8):
        pattern = _QUADRUPLE
    elif meter.numerator == 3:
        pattern = _TRIPLE
    elif meter.numerator in (6, 9, 12):
        beats = _COMPOUND_BEATS[meter.numerator // 3]
        pattern = [role for beat in beats for role in (beat, *_COMPOUND_REST)]
        pattern[-2] = _COMPOUND_UPBEAT
    else:
        return None
    if meter.bar_steps % SIXTEENTH_STEPS:
        return None
    index, between = np.divmod(
        np.arange(0, meter.bar_steps, SIXTEENTH_STEPS) * len(pattern), meter.bar_steps
    )
    return np.where(between, ROLES - 1, np.array(pattern)[index])


@dataclass(frozen=True)
class Accents:
    """The onsets that fall on sixteenths, counted from `origin_steps`, and their cues."""

    origin_steps: int
    sixteenths: Ints
    cues: Floats  # (onsets, cues)

    def folded(self, meter: Meter) -> Floats:
        """The cues summed over all bars: (sixteenths of a bar, cues)."""
        size = meter.bar_steps // SIXTEENTH_STEPS
        return np.asarray((np.arange(size)[:, None] == self.sixteenths % size) @ self.cues)

    def nats(self, meter: Meter) -> Floats:
        """How likely a bar line is at each sixteenth from the origin, up to a constant."""
        suits = self.folded(meter) @ weights("bars")  # (sixteenths, roles)
        places = np.arange(len(suits))
        return np.asarray(suits[(places[:, None] + places) % len(places), roles(meter)].sum(axis=1))


def find_accents(notes: Sequence[Note]) -> Accents:
    """Gather the cues of one or more notes."""
    rows = np.array([(note.onset_steps, note.pitch, note.length_steps) for note in notes])
    starts, pitches, lengths = rows[np.lexsort((rows[:, 1], rows[:, 0]))].T
    onsets, lowest, sizes = np.unique(starts, return_index=True, return_counts=True)
    gaps = np.append(np.diff(onsets), max(1, lengths[-1]))
    longest = np.maximum.reduceat(lengths, lowest).clip(1, 96)
    chroma = np.zeros((len(onsets), 12))
    np.add.at(chroma, (np.repeat(np.arange(len(onsets)), sizes), pitches % 12), lengths.clip(1, 24))
    top, bass = pitches[lowest + sizes - 1], pitches[lowest]

    cues = np.column_stack(
        [
            *_rhythm_cues(gaps),
            *_line_cues(top),
            *_harmony_cues(onsets, chroma),
            *_texture_cues(sizes, longest, bass, gaps),
        ]
    )
    # A piece played twice is no more evidence than once, so the cues are averaged.
    cues = np.column_stack([cues * 30 / (len(onsets) + 20), *_end_cues(gaps)])
    origin = int(np.bincount(onsets % SIXTEENTH_STEPS, longest * sizes).argmax())
    sixteenths, between = np.divmod(onsets - origin, SIXTEENTH_STEPS)
    return Accents(origin, sixteenths[between == 0], cues[between == 0])


def _one_hot(classes: Ints, count: int) -> Floats:
    return np.eye(count)[classes]


def _before(values: Ints) -> Ints:
    return np.append(values[:1], values[:-1])


def _rhythm_cues(gaps: Ints) -> list[Floats]:
    relative = np.digitize(gaps / np.median(gaps), [0.6, 0.9, 1.2, 1.7, 2.5, 3.5])
    return [
        _one_hot(np.digitize(gaps, [5, 7, 10, 15, 21, 30, 42, 60, 84]), 10),
        _one_hot(relative * 3 + np.sign(gaps - _before(gaps)) + 1, 21),
    ]


def _line_cues(top: Ints) -> list[Floats]:
    """How the highest note is reached and left: by leap or step, up or down, or repeated."""
    moves = np.digitize(np.diff(top, prepend=top[0], append=top[-1]), [-2, 0, 1, 3])
    return [_one_hot(moves[:-1] * 5 + moves[1:], 25)]


def _harmony_cues(onsets: Ints, chroma: Floats) -> list[Floats]:
    """Whether the stretch from each onset is new, and whether it and the one before are triads."""
    totals = np.vstack([np.zeros(12), np.cumsum(chroma, axis=0)])
    shares = totals[-1] / totals[-1].sum()
    cues = [chroma @ shares / chroma.sum(axis=1) * 5]
    for span in (24, 36, 48, 72):
        before = totals[:-1] - totals[np.searchsorted(onsets, onsets - span)]
        after = totals[np.searchsorted(onsets, onsets + span)] - totals[:-1]
        before, after = (side / (side.sum(axis=1, keepdims=True) + 1) for side in (before, after))
        cues.append(np.abs(after - before).sum(axis=1))
        cues += [4 * (side @ _triads()).max(axis=1) for side in (before, after)]
    return [cue - cue.mean() for cue in cues]


@cache
def _triads() -> Floats:
    above_root = (np.arange(12)[:, None] - np.arange(12)) % 12
    return np.hstack([np.isin(above_root, (0, third, 7)) for third in (3, 4)]).astype(float)


def _texture_cues(sizes: Ints, longest: Ints, bass: Ints, gaps: Ints) -> list[Floats]:
    """Full chords, held notes and a new low bass; all nought for a melody alone."""
    depth = np.clip(np.minimum(_before(bass), _before(bass[::-1])[::-1]) - bass, -12, 12) / 6
    cues = [
        np.log2(sizes),
        np.log2(np.maximum(longest / gaps, 1)),
        np.log2(longest),
        depth,
        np.clip(np.percentile(bass, 30) - bass, -6, 6) / 6,
        1.0 * ((bass - _before(bass)) % 12 == 0),
        np.ones(len(sizes)),
    ]
    fullness = min(1.0, 3 * float(np.mean((sizes > 1) | (longest > gaps))))
    return [fullness * (cue - cue.mean()) for cue in cues[:-1]] + [fullness * cues[-1]]


def _end_cues(gaps: Ints) -> list[Floats]:
    """The first and last onsets, by their lengths, and the first long note."""
    cues = np.zeros((len(gaps), 8))
    usual = np.median(gaps)
    cues[0, np.digitize(gaps[0] / usual, [0.9, 1.2])] = 1
    cues[-1, 3 + np.digitize(gaps[-1], [20, 30, 60])] = 1
    cues[np.argmax(gaps >= max(usual, gaps[:4].max())), 7] = 1
    return [cues]
