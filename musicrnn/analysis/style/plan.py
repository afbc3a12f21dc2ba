"""A plan: who plays in each bar, how much, and what comes back. It holds no notes and no chords."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from musicrnn.upgrades import PLAN_FORMAT, upgrade_plan

CHORDAL_THICKNESS = 24  # notes at an onset, in tenths, from which a part is no melody or bass
FARTHEST_BARS = 255  # that a bar looks back
KICKS, SNARES = (35, 36), (38, 40)
# General MIDI's kick, snare, stick and clap, hi-hat, ride, crash and toms. The rest are the eighth.
DRUM_FAMILIES = (
    KICKS, SNARES, (37, 39), (22, 26, 42, 44, 46), (51, 53, 59), (49, 52, 55, 57),
    (41, 43, 45, 47, 48, 50, 58),
)  # fmt: skip
DRUM_FAMILY = [
    next((i for i, family in enumerate(DRUM_FAMILIES) if pitch in family), len(DRUM_FAMILIES))
    for pitch in range(128)
]


class Role(IntEnum):
    """What a part does. Parts are written in this order."""

    BASS = 0
    CHORDS = 1
    MELODY = 2
    COUNTER = 3
    DRUMS = 4


class Relation(IntEnum):
    """What a part's bar has to do with an earlier bar of its own."""

    SILENT = 0
    NEW = 1
    ALIKE = 2
    SAME_RHYTHM = 3
    TRANSPOSED = 4
    SAME = 5
    SEQUENCE = 6  # the same rhythm, and the same ups and downs


class Breath(IntEnum):
    """Whether a phrase of the melody ends in a bar."""

    NONE = 0
    LONG_NOTE = 1
    REST = 2


class Change(IntEnum):
    """What the harmony does at a half bar."""

    HOLD = 0
    TO_NEW = 1
    TO_HEARD = 2
    BACK = 3  # to the chord before last
    SAME_ROOT = 4
    OPEN = 5  # the chord network decides. No plan is read with this


class ChordStyle(NamedTuple):
    """What the chord network is asked for, mostly in percent of the time. At -1 it is free."""

    source: str
    sevenths: int = -1
    power_chords: int = -1
    off_key: int = -1
    changes: int = -1  # in eight bars


class BarPlan(NamedTuple):
    """One part in one bar."""

    relation: int = Relation.SILENT
    lag: int = 0  # how many bars back the earlier one is
    onsets: int = 0
    pitches: int = 0  # different ones
    partner: int = 0  # 1 + a part, written before this one, that has the same rhythm here
    is_doubling: int = 0  # it has the partner's notes too, in any octave
    notes: int = 0
    non_chord_notes: int = 0
    kit: int = 0  # a bit for each of the DRUM_FAMILIES that is played
    kicks: int = 0
    snares: int = 0
    is_late: int = 0  # a melody has no note on the downbeat
    breath: int = Breath.NONE
    height: int = 0  # of a melody's bar over its register, in minor thirds, from -2 to 2
    snare_beats: int = 0  # a bit for each quarter note of the bar on which the snare is struck

    def scaled(self, share: float) -> BarPlan:
        """Return the entry with so many times as much in it."""
        counts = {
            name: getattr(self, name)
            for name in ("onsets", "notes", "non_chord_notes", "kicks", "snares")
        }
        return self._replace(
            **{name: max(round(n * share), min(n, 1)) for name, n in counts.items()}
        )


@dataclass(frozen=True)
class PartPlan:
    role: int
    program: int
    register: int  # the mean pitch
    low: int
    high: int
    density: int  # onsets in a bar that has any
    thickness: int  # notes in an onset, in tenths
    polyphony: int  # the most notes that sound at once
    legato: int  # a usual note's length, in tenths of the time until the next onset
    velocity: int
    off_chord: int  # the percentage of its notes that are outside the chord
    off_key: int
    bars: tuple[BarPlan, ...] = ()
    # How its top line moves, in percent of its notes. These are -1 for a part too short to tell.
    repeats: int = -1  # to the same pitch
    steps: int = -1  # by a semitone or two
    syncopes: int = -1  # off the beat, with nothing struck on the next one

    @classmethod
    def unplayed(cls, role: int, program: int) -> PartPlan:
        """Return the plan of a part with no notes yet: one plain line above middle C."""
        return cls(role, program, 66, 54, 78, 4, 10, 1, 10, 80, 20, 0)

    def moved(self, up: int) -> PartPlan:
        return replace(self, register=self.register + up, low=self.low + up, high=self.high + up)


@dataclass(frozen=True)
class Plan:
    parts: tuple[PartPlan, ...]
    changes: tuple[int, ...]  # a Change for each half bar
    chord_lags: tuple[int, ...]  # for each bar, how far back is one whose chords it must have
    chord_checks: tuple[int, ...]  # for each bar, the `chord_check` of the chords from there on
    off_key: int = 0  # the percentage of the time that the chord has a note outside the key

    @property
    def order(self) -> list[int]:
        """The parts as they are written."""
        return sorted(range(len(self.parts)), key=lambda part: self.parts[part].role)

    def cut(self, first: int, last: int) -> Plan:
        """Keep the bars from `first` up to `last`. What looked further back becomes new."""

        def kept(bars: Sequence[BarPlan]) -> tuple[BarPlan, ...]:
            return tuple(
                bar._replace(relation=Relation.NEW, lag=0) if bar.lag > i else bar
                for i, bar in enumerate(bars[first:last])
            )

        parts = tuple(replace(part, bars=kept(part.bars)) for part in self.parts)
        lags = tuple(lag * (lag <= i) for i, lag in enumerate(self.chord_lags[first:last]))
        return Plan(
            parts,
            self.changes[2 * first : 2 * last],
            lags,
            self.chord_checks[first:last],
            self.off_key,
        )

    def to_text(self) -> str:
        """Pack the plan for a model file, as compressed JSON with a column for each field."""
        parts = [
            vars(part)
            | {"bars": dict(zip(BarPlan._fields, zip(*part.bars, strict=True), strict=True))}
            for part in self.parts
        ]
        data = json.dumps(vars(self) | {"parts": parts}, separators=(",", ":"), default=int)
        return f"{PLAN_FORMAT}:{base64.b85encode(zlib.compress(data.encode(), 9)).decode()}"

    @classmethod
    @lru_cache(1)  # one that has been chosen is wanted again at once
    def from_text(cls, text: str) -> Plan:
        stored, parts = upgrade_plan(text), []
        for part in stored["parts"]:
            bars = map(BarPlan, *(part["bars"][name] for name in BarPlan._fields))
            parts.append(PartPlan(**part | {"bars": tuple(bars)}))
        harmony = (tuple(stored[name]) for name in ("changes", "chord_lags", "chord_checks"))
        changes, lags, checks = harmony
        return cls(tuple(parts), changes, lags, checks, stored["off_key"])


def chord_check(roots: Sequence[int], bar: int) -> int:
    """Return a byte by which eight bars of roots are known again, or 0 if they hardly move."""
    intervals = [(root - roots[2 * bar]) % 12 for root in roots[2 * bar : 2 * bar + 16]]
    return 1 + zlib.crc32(bytes(intervals)) % 255 if len(set(intervals)) > 2 else 0


def first_hearings(lags: Sequence[int]) -> list[int]:
    """Follow each bar's lag back to the bar in which its music is first heard."""
    firsts: list[int] = []
    for bar, lag in enumerate(lags):
        firsts.append(firsts[bar - lag] if lag else bar)
    return firsts
