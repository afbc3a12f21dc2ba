"""The line that one player plays, and how lines are named, ordered, joined and divided."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from musicrnn.analysis.parts.melody import choose_part
from musicrnn.analysis.parts.repairs import Heard, end_restruck, merge_doubled
from musicrnn.errors import UnreadableError, quoted
from musicrnn.formats.channels import Address
from musicrnn.parsing.choices import squeeze
from musicrnn.parsing.instruments import INSTRUMENTS
from musicrnn.piece import STEPS_PER_QUARTER, Note, Part

_KEYBOARDS = (*range(8), *range(16, 22), 46)  # pianos, organs and the harp
_FIRST_EFFECT = 113  # from here on, General MIDI has mostly percussion and noises
_VOICES = ("soprano", "alto", "tenor", "bass")


@dataclass(frozen=True)
class Line:
    """One player's notes, in order. `number` is the one that `--track` takes."""

    notes: Sequence[Heard]
    part: Part
    number: int = 1
    channels: tuple[Address, ...] = ()  # whose pedal it may follow

    @cached_property
    def height(self) -> float:
        return sum(note.pitch for note in self.notes) / len(self.notes)

    @cached_property
    def presence(self) -> int:
        """In how many half notes the line plays something, once it is on the grid."""
        if self.part.program >= _FIRST_EFFECT:
            return 0
        return len({note.start // (2 * STEPS_PER_QUARTER) for note in self.notes})

    @property
    def name(self) -> str:
        sound = "Drums" if self.part.is_drum else INSTRUMENTS[self.part.program]
        return self.part.name or sound

    def __str__(self) -> str:
        return f"{self.number} {self.name}"


def named(lines: Sequence[Line], track: str) -> list[Line]:
    """Return the pitched lines that `--track` could mean: by name, number or part of a name."""
    wanted = squeeze(track)
    tests = (
        lambda line: squeeze(line.name) == wanted and not wanted.isdigit(),
        lambda line: str(line.number) == track.strip().lstrip("0"),
        lambda line: wanted in squeeze(line.name),
        lambda line: wanted in squeeze(INSTRUMENTS[line.part.program]) and not wanted.isdigit(),
    )
    pitched = [line for line in lines if not line.part.is_drum]
    for test in tests:
        if wanted and (matches := list(filter(test, pitched))):
            return matches
    listed = ", ".join(map(str, pitched[:16])) + ", ..." * (len(pitched) > 16)
    raise UnreadableError(f"no such pitched part. Choose from: {listed}.", track=quoted(track))


def as_notes(lines: Sequence[Line]) -> list[Note]:
    return [
        Note(note.start, note.end - note.start, note.pitch, part, note.velocity)
        for part, line in enumerate(lines)
        for note in line.notes
    ]


def spans(lines: Sequence[Line]) -> list[tuple[int, int]]:
    """Return the start and end of every note."""
    return [(note.start, note.end) for line in lines for note in line.notes]


def high_to_low(lines: Sequence[Line]) -> list[Line]:
    """Sort by what is played, so that the order of a file's tracks does not matter."""
    voices = [next((v for v in _VOICES if squeeze(line.name).startswith(v)), "") for line in lines]
    if all(voices) and len(set(voices)) == len(voices):  # a tenor may lie above the alto
        return [lines[voices.index(voice)] for voice in _VOICES if voice in voices]
    return sorted(
        lines, key=lambda line: (-line.height, -len(line.notes), line.part.program, line.name)
    )


def is_choir(lines: Sequence[Line]) -> bool:
    """Say whether these are single lines that move together, alike in name and instrument."""
    kinds = {(line.part.name.rstrip("0123456789"), line.part.program) for line in lines}
    counts = [len(line.notes) for line in lines]
    is_even = len(lines) >= len(_VOICES) and len(kinds) == 1 and max(counts) <= 3 * min(counts)
    return is_even and all(thickness([line]) < 1.2 for line in lines)


def name_voices(lines: Sequence[Line]) -> list[Line]:
    """Give a choir of four nameless parts the names of their voices."""
    if len(lines) != len(_VOICES) or lines[0].part.name or not is_choir(lines):
        return list(lines)
    return [
        replace(line, part=replace(line.part, name=voice.title()))
        for line, voice in zip(lines, _VOICES, strict=True)
    ]


def lead(lines: Sequence[Line]) -> Line:
    """Return the line that carries the melody, of some that are in order from high to low."""
    if len(lines) == 1 or is_choir(lines):
        return lines[0]
    return lines[choose_part(as_notes(lines), [line.part.name for line in lines])]


def joined(line: Line, other: Line) -> Line:
    return replace(line, notes=end_restruck(merge_doubled([*line.notes, *other.notes])))


def merge_copies(lines: Sequence[Line]) -> list[Line]:
    """Join each line to an earlier one that plays all but the same notes."""
    kept: list[tuple[Line, set[tuple[int, int]]]] = []
    for line in lines:
        struck = {(note.start, note.pitch) for note in line.notes}
        for i, (other, theirs) in enumerate(kept):
            if len(struck & theirs) >= 0.95 * max(len(struck), len(theirs)):
                kept[i] = (joined(other, line), theirs)
                break
        else:
            kept.append((line, struck))
    return [line for line, _ in kept]


def drop_surplus(others: Sequence[Line], most_parts: int) -> tuple[list[Line], list[str]]:
    """Return few enough lines to go with the melody, and what became of the rest.

    The least present line goes first: into the nearest with its instrument, or else away. The
    bass always stays.
    """
    if len(others) < most_parts:
        return list(others), []
    fullest = max(line.presence for line in others)
    bass = high_to_low([line for line in others if 4 * line.presence >= fullest])[-1]
    inner = [line for line in others if line is not bass]
    merged: list[Line] = []
    dropped: list[Line] = []
    while len(inner) + 2 > most_parts:
        inner.sort(key=lambda line: (line.presence, len(line.notes)), reverse=True)
        least = inner.pop()
        alike = [i for i, line in enumerate(inner) if line.part.program == least.part.program]
        if alike:
            nearest = min(alike, key=lambda i: abs(inner[i].height - least.height))
            inner[nearest] = joined(inner[nearest], least)
        (merged if alike else dropped).append(least)
    told = (("merged", merged), ("dropped", dropped))
    return [*inner, bass], [surplus_words(what, lines) for what, lines in told if lines]


def surplus_words(what: str, lines: Sequence[Line]) -> str:
    names = ", ".join(map(str, lines[:4])) + ", ..." * (len(lines) > 4)
    return f"{len(lines)} surplus part{'s' * (len(lines) > 1)} {what} ({names})"


def thickness(lines: Sequence[Line]) -> float:
    """How many notes sound at once, on average, while any does."""
    starts, ends = np.array(sorted(spans(lines))).T
    covered = np.maximum(starts, np.append(starts[0], np.maximum.accumulate(ends)[:-1]))
    return float(np.sum(ends - starts) / np.sum(np.maximum(0, ends - covered)))


def is_two_handed(line: Line) -> bool:
    """Say whether a line is a keyboard played with both hands."""
    low, high = np.percentile([note.pitch for note in line.notes], (5, 95))
    return line.part.program in _KEYBOARDS and high - low >= 19 and thickness([line]) > 1.3


def split_hands(line: Line) -> list[Line]:
    """Divide a keyboard at a pitch that moves with the music, midway between its outer lines."""
    starts, pitches = np.array([(note.start, note.pitch) for note in line.notes]).T
    beats, beat = np.unique(starts // STEPS_PER_QUARTER, return_inverse=True)
    tops, bottoms = np.zeros(len(beats)), np.full(len(beats), 127.0)
    np.maximum.at(tops, beat, pitches)
    np.minimum.at(bottoms, beat, pitches)
    around = (np.arange(len(beats))[:, None] + np.arange(-1, 2)).clip(0, len(beats) - 1)
    middles = (tops[around].max(axis=1) + bottoms[around].min(axis=1)) / 2
    is_upper = pitches >= middles[around].mean(axis=1)[beat]
    hands = {
        hand: [note for note, upper in zip(line.notes, is_upper, strict=True) if upper == wanted]
        for hand, wanted in (("upper", True), ("lower", False))
    }
    return [
        replace(line, notes=notes, part=replace(line.part, name=f"{line.name} {hand}"))
        for hand, notes in hands.items()
        if notes
    ]
