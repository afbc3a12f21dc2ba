"""What a model remembers of a training piece: its outline, from which new ones take theirs."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from musicrnn.analysis.style.traits import circling, traits
from musicrnn.piece import Key, Meter, Note, Part, Piece

CHOIR = ("Soprano", "Alto", "Tenor", "Bass")
HANDS = ("Right hand", "Left hand")
_part = cache(Part)  # a model has thousands, and few different ones


@dataclass(frozen=True)
class PartProfile:
    """How a part is played."""

    part: Part
    low: int
    high: int
    polyphony: int  # the most notes that sound at once
    longest_rest_bars: int

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2


@dataclass(frozen=True)
class Profile:
    key: Key
    meter: Meter
    tempo_bpm: float
    bars: int
    has_pickup: bool
    voices: tuple[PartProfile, ...]
    traits: tuple[float, ...]
    circling: tuple[int, ...]
    plan: str = ""  # as `Plan.to_text` packs it, from the first full bar; for the planned encoding
    source: int = 0  # the network's input for the folder that the piece came from

    @classmethod
    def of(cls, piece: Piece) -> Profile:
        """Leave out the parts' names, which may be anything, unless they are voices or hands."""
        is_known = tuple(part.name for part in piece.parts) in (CHOIR, HANDS)
        voices = [
            _voice(piece, part if is_known else replace(part, name=""), notes)
            for index, part in enumerate(piece.parts)
            if (notes := [note for note in piece.notes if note.part == index])
        ]
        return cls(
            piece.key, piece.meter, round(piece.tempo_bpm, 1), piece.bars, piece.has_pickup,
            tuple(voices), traits(piece), circling(piece.top_line()),
        )  # fmt: skip

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(voice.part.name for voice in self.voices)

    @property
    def has_drums(self) -> bool:
        return self.voices[-1].part.is_drum

    @property
    def pitched_voices(self) -> list[PartProfile]:
        return [voice for voice in self.voices if not voice.part.is_drum]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Profile:
        voices = (PartProfile(**v | {"part": _part(**v["part"])}) for v in stored["voices"])
        typed: dict[str, Any] = {
            "key": Key(**stored["key"]),
            "meter": Meter(**stored["meter"]),
            "voices": tuple(voices),
            "traits": tuple(stored["traits"]),
            "circling": tuple(stored["circling"]),
        }
        return cls(**stored | typed)


def _voice(piece: Piece, part: Part, notes: list[Note]) -> PartProfile:
    onsets = np.array([note.onset_steps for note in notes])
    ends = np.sort([note.end_steps for note in notes])
    sounding = np.arange(1, len(notes) + 1) - np.searchsorted(ends, onsets, side="right")
    silences = np.r_[onsets, piece.end_steps] - np.r_[0, ends]
    pitches = [note.pitch for note in notes]
    rest_bars = int(silences.max()) // piece.meter.bar_steps
    return PartProfile(part, min(pitches), max(pitches), int(sounding.max()), rest_bars)


def is_in_voices(piece: Piece) -> bool:
    """Say whether three to five parts each have about one note at a time, and about as many."""
    counts = [len(piece.top_line(part)) for part in range(len(piece.parts))]
    return (
        3 <= len(counts) <= 5
        and not any(part.is_drum for part in piece.parts)
        and len(piece.notes) < 1.1 * sum(counts)
        and max(counts) < 2 * min(counts)
    )
