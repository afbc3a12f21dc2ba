"""All that is known of a piece while one of its parts is written: bars, chords, plan and parts.

Pitches here are tokens, so the tonic is C. Arrays have an entry for each step of the piece.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from musicrnn.analysis.style.bars import Bar, Bars, Onset
from musicrnn.analysis.style.plan import KICKS, SNARES, Plan, Relation, Role
from musicrnn.analysis.tonality.half_bars import chords_at
from musicrnn.encoding.keys import shift_to_c
from musicrnn.nn.parameters import Array
from musicrnn.piece import Chord, Piece


def class_set(pitches: Iterable[int]) -> int:
    return sum({1 << pitch % 12 for pitch in pitches})


def clashing(sounding: Array) -> Array:
    """Return the pitch classes that lie a semitone from those of a set, and are not in it."""
    near: Array = (sounding << 1 | sounding >> 11 | sounding >> 1 | (sounding & 1) << 11) & 0xFFF
    return near & ~sounding


class PieceContext:
    """`piece` gives the key, the tempo and the chords. Its notes are heard through `hear`."""

    def __init__(
        self, piece: Piece, bars: Bars, plan: Plan, source: int = 0, *, has_pickup: bool = False
    ) -> None:
        self.piece, self.bars, self.plan, self.source = piece, bars, plan, source
        self.has_pickup, self.shift = has_pickup, shift_to_c(piece.key)
        self.parts: dict[int, Sequence[Bar]] = {}
        self.rolls: dict[int, Roll] = {}
        self.steps = np.arange(bars.lines[-1])
        self.bar_of = np.searchsorted(bars.lines, self.steps, "right") - 1
        self.bar_starts = np.array(bars.lines)[self.bar_of]
        self.bar_ends = np.array(bars.lines)[self.bar_of + 1]
        self.beat_steps = np.array([meter.beat_steps for meter in bars.meters])[self.bar_of]
        self.positions = self.steps - self.bar_starts
        self.to_beat = self.beat_steps - self.positions % self.beat_steps

    def moved(self, part: int, bars: Iterable[Bar], direction: int = 1) -> list[Bar]:
        """Turn a part's pitches into tokens, or back. They wrap round at the ends."""
        shift = direction * self.shift * (self.plan.parts[part].role != Role.DRUMS)
        if not shift:
            return list(bars)
        move = [(pitch + shift) % 128 for pitch in range(128)].__getitem__
        return [
            tuple([Onset(at, tuple(map(move, pitches)), *rest) for at, pitches, *rest in bar])
            for bar in bars
        ]

    def hear(self, part: int, bars: Sequence[Bar]) -> None:
        """Let the parts that are written from now on hear this one."""
        self.parts[part], self.rolls[part] = bars, Roll.of(bars, self.bars)

    @cached_property
    def chords(self) -> list[Chord]:
        """The chords in turn, moved to C."""
        return [chord.moved(self.shift) for _, chord in self.piece.chords]

    @cached_property
    def chord_of(self) -> Array:
        """The place in `chords` of the one in force."""
        onsets = [onset for onset, _ in self.piece.chords]
        return np.maximum(np.searchsorted(onsets, self.steps, "right") - 1, 0)

    @cached_property
    def is_new_chord(self) -> Array:
        return np.isin(self.steps, [onset for onset, _ in self.piece.chords])

    @cached_property
    def chord_kinds(self) -> Array:
        """A number for the chord in force, which equal chords share."""
        numbers: dict[Chord, int] = {}
        kinds = [numbers.setdefault(chord, len(numbers)) for chord in self.chords]
        return np.array(kinds).take(self.chord_of)

    @cached_property
    def to_chord(self) -> Array:
        """The steps until the next chord, or the end."""
        onsets = [*(onset for onset, _ in self.piece.chords[1:]), len(self.steps)]
        steps: Array = np.array(onsets)[self.chord_of] - self.steps
        return steps

    @cached_property
    def roots(self) -> list[int]:
        roots: list[int] = np.array([c.root for c in self.chords] or [0])[self.chord_of].tolist()
        return roots

    @cached_property
    def tones(self) -> list[int]:
        """The set of the chord's pitch classes."""
        sets = [class_set(chord.pitch_classes) for chord in self.chords]
        tones: list[int] = np.array(sets or [0])[self.chord_of].tolist()
        return tones

    @cached_property
    def harmonies(self) -> list[tuple[Chord, ...]]:
        """Each bar's chords, by the half bar."""
        chords = chords_at(self.piece.chords, self.bars.halves()[:-1]) if self.chords else []
        return [tuple(chords[2 * bar : 2 * bar + 2]) for bar in range(len(self.bars.meters))]

    def is_copy(self, part: int, bar: int) -> bool:
        """Say whether a bar is the same as an earlier one, and has no new chords to fit."""
        planned = self.plan.parts[part]
        relation, lag = planned.bars[bar][:2]
        is_settled = planned.role == Role.DRUMS or self.harmonies[bar] == self.harmonies[bar - lag]
        return relation == Relation.SAME and is_settled


@dataclass(frozen=True)
class Roll:
    """One part, step by step."""

    sounding: Array  # sets of pitch classes
    struck: Array
    top: Array  # 1 + the highest pitch of the latest onset that still sounds, or 0
    bottom: Array
    kicks: Array
    snares: Array

    @classmethod
    def of(cls, part: Sequence[Bar], bars: Bars) -> Roll:
        sounding, struck, top, bottom, kicks, snares = np.zeros((6, bars.lines[-1]), np.int16)
        for line, bar in zip(bars.lines, part, strict=False):
            for position, pitches, lengths, _ in bar:
                now = line + position
                for pitch, length in zip(pitches, lengths, strict=True):
                    sounding[now : now + length] |= 1 << pitch % 12
                struck[now] = class_set(pitches)
                top[now : now + lengths[0]] = 1 + pitches[0]
                bottom[now : now + lengths[-1]] = 1 + pitches[-1]
                kicks[now] = not set(KICKS).isdisjoint(pitches)
                snares[now] = not set(SNARES).isdisjoint(pitches)
        return cls(sounding, struck, top, bottom, kicks, snares)


class Others:
    """The parts that one part hears, taken together."""

    def __init__(self, context: PieceContext, parts: Iterable[int]) -> None:
        self.context = context
        rolls = [(context.plan.parts[part].role, context.rolls[part]) for part in parts]

        def merged(name: str, *roles: Role, by: np.ufunc = np.bitwise_or) -> Array:
            chosen = [getattr(roll, name) for role, roll in rolls if role in roles]
            result: Array = by.reduce([np.zeros(len(context.steps), np.int16), *chosen])
            return result

        pitched = Role.BASS, Role.CHORDS, Role.MELODY, Role.COUNTER
        self.sounding, self.struck = merged("sounding", *pitched), merged("struck", *pitched)
        self.bass = merged("bottom", Role.BASS, by=np.maximum)
        self.melody = merged("top", Role.MELODY, by=np.maximum)
        self.top = merged("top", *pitched, by=np.maximum)
        self.bass_onsets = merged("struck", Role.BASS)
        self.melody_onsets = merged("struck", Role.MELODY)
        self.kicks, self.snares = merged("kicks", Role.DRUMS), merged("snares", Role.DRUMS)
        self.roles = sum({1 << role for role, _ in rolls})

    def ahead(self, steps: int) -> Array:
        """Return the pitch classes that sound within so many steps."""
        classes, width = self.sounding.copy(), 1
        while width < steps:
            by = min(width, steps - width)
            classes[:-by] |= classes[by:].copy()
            width += by
        return classes

    def in_bar(self) -> Array:
        by_bar: Array = np.bitwise_or.reduceat(self.sounding, self.context.bars.lines[:-1])
        return by_bar.take(self.context.bar_of)


def next_marked(marks: Array, nth: int = 0) -> Array:
    """Return the step of the first mark at or after each step, or of a later one."""
    steps = np.concatenate([[-1], (marks != 0).nonzero()[0], [len(marks)] * (nth + 1)])
    marked = steps[: len(steps) - nth]
    return steps[1 + nth :].repeat(marked[1:] - marked[:-1])[:-1]
