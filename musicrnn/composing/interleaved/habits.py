"""Work out the Biases of the interleaved encoding: what a line leans toward, and what it avoids."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from musicrnn.analysis.style.profile import Profile
from musicrnn.analysis.style.traits import (
    DENSITY,
    KIND_OF_MOVE,
    accidental_share,
    move_shares,
    repeated_share,
)
from musicrnn.composing.biases import Biases
from musicrnn.composing.constraints import Rule
from musicrnn.composing.task import Task
from musicrnn.encoding.interleaved.vocabulary import LENGTH, LENGTHS
from musicrnn.encoding.keys import shift_to_c
from musicrnn.nn.parameters import Array
from musicrnn.piece import MODES, STEPS_PER_QUARTER, Meter

_RARE_MOVE, _RARE_ACCIDENTAL = 0.02, 0.001  # shares that count as almost none
_MOST_ODDS = 1.5  # for an accidental: those that the network finds unlikely are wrong notes
_COMPASS_LEEWAY = 2  # semitones
_LONGEST_VAMP_BARS = 6
_TOKENS = np.arange(LENGTH)


def move_nats(template: Profile, profiles: Sequence[Profile], biases: Biases) -> Array:
    """Return the nats to add to each pitch token (column), after each pitch token (row).

    They are the log of how much more often the template does a thing than its corpus does.
    """
    own, corpus = np.array([template.traits]), np.array([p.traits for p in profiles])
    moves = (move_shares(own) + _RARE_MOVE) / (move_shares(corpus) + _RARE_MOVE)
    moves[0] = min(moves[0], 1)  # one repeated note leads to more by itself
    ours, theirs = (accidental_share(table) + _RARE_ACCIDENTAL for table in (own, corpus))
    odds = moves[KIND_OF_MOVE[np.abs(_TOKENS[:, None] - _TOKENS)]]
    odds[:, ~np.isin(_TOKENS % 12, MODES[template.key.mode])] *= min(ours / theirs, _MOST_ODDS)
    nats: Array = biases.habit_share * np.log(odds, dtype=np.float32)
    voice, pitches = template.voices[0], _TOKENS - shift_to_c(template.key)
    beyond = np.maximum(voice.low - pitches, pitches - voice.high)
    nats[:, beyond > _COMPASS_LEEWAY] += biases.beyond_compass
    return nats


def repeat_nats(template: Profile, profiles: Sequence[Profile], biases: Biases) -> float:
    """Return the nats to add to the token that carries on a repeat, as the template repeats."""
    own, corpus = np.array([template.traits]), np.array([p.traits for p in profiles])
    return biases.repeat_pull * (repeated_share(own) - repeated_share(corpus)) + biases.repeat


def length_nats(template: Profile, density: float, biases: Biases) -> Array:
    octaves = np.log2(np.array(LENGTHS) / STEPS_PER_QUARTER) + template.traits[DENSITY]
    nats: Array = biases.density_pull * (np.abs(octaves) - np.abs(octaves + math.log2(density)))
    return nats


def stress(position: int, meter: Meter) -> int:
    """Return the velocity that a player adds at a place in the bar."""
    beat, beats = meter.beat_steps, meter.bar_steps // meter.beat_steps
    if position % beat:
        return -7
    is_group_start = beats > 3 and position // beat == (beats + 1) // 2  # 2 + 2, 3 + 2, 4 + 3
    return 5 * is_group_start if position else 10


class Circling(Rule):
    """No note or figure is repeated for longer than 19 in 20 of the training melodies do."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        runs = np.sort([profile.circling for profile in profiles], axis=0)
        self.limits = np.maximum(runs[(len(runs) - 1) * 19 // 20], 3).tolist()
        self.runs, self.line = [0] * len(self.limits), list[int]()  # by the figure's length

    def allows(self, onset: int, pitch: int) -> bool:
        runs = zip(self.runs, self.limits, reversed(self.line), strict=False)
        return not any(run >= limit and pitch == before for run, limit, before in runs)

    def hear(self, onset: int, pitch: int) -> None:
        runs = zip(self.runs, reversed(self.line), strict=False)
        self.runs[: len(self.line)] = [(run + 1) * (pitch == before) for run, before in runs]
        self.line.append(pitch)


class Vamps(Rule):
    """A lower part does not open yet another bar as it did one or two bars before."""

    def __init__(self, task: Task) -> None:
        self.task, self.bar_end, self.openings = task, 0, list[int]()

    def allows(self, onset: int, pitch: int) -> bool:
        is_free = onset < self.bar_end or onset == self.task.closing_bar
        openings = [*self.openings[-_LONGEST_VAMP_BARS:], pitch % 12]
        return is_free or len(openings) <= _LONGEST_VAMP_BARS or openings[2:] != openings[:-2]

    def hear(self, onset: int, pitch: int) -> None:
        lines = self.task.piece.bar_lines
        if self.bar_end <= onset < lines[-1]:
            self.bar_end = lines[bisect_right(lines, onset)]
            self.openings.append(pitch % 12)
