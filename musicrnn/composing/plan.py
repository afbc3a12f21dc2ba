"""A Plan is everything that the sampler needs: each part's notes, and what happens when."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from musicrnn.composing.controls import Controls
from musicrnn.encoding.interleaved.grammar import Frame, Sound
from musicrnn.encoding.interleaved.vocabulary import DRUMS
from musicrnn.nn.parameters import Array
from musicrnn.piece import Note, Part

Keep = Literal["nothing", "rhythm", "pitches", "all"]


@dataclass(frozen=True)
class Span:
    """A stretch of one part, in steps. No note that the sampler makes crosses its end.

    What it keeps comes from `sounds`, or else from the take's own notes `lag` steps before.
    """

    start: int
    end: int
    keep: Keep = "nothing"
    sounds: tuple[Sound, ...] = ()
    lag: int = 0
    unlike: tuple[int, ...] = ()  # lags of earlier sections that it must not follow
    is_supplied: bool = False  # the user's own notes, which no rule applies to
    is_join: bool = False  # how likely its notes are tells how well what came before leads in


@dataclass(frozen=True)
class Player:
    """One part, and the limits within which it is composed."""

    part: Part
    role: int
    pitches: tuple[int, ...]  # the MIDI pitch of each pitch token
    playable: tuple[bool, ...]  # whether each is in the range and the scale
    polyphony: int = 1
    rest_bars: int = 0  # whole bars that it may be silent at a time

    def sound(self, note: Note) -> Sound:
        token = self.pitches.index(note.pitch)
        return Sound(note.onset_steps, note.length_steps, token, self.role, note.velocity)

    @property
    def is_pitched(self) -> bool:
        return self.role != DRUMS


@dataclass(frozen=True)
class Plan:
    wishes: Controls
    frame: Frame  # in the key that the network thinks it is in
    players: tuple[Player, ...]
    spans: dict[int, tuple[Span, ...]]  # by role; sampling stops where they do
    circling: tuple[int, ...]  # how long the melody may circle, as in `traits.circling`
    usual_length_steps: float = 12
    leanings: Array | None = None  # of the melody, from `character.leanings`
    recall_nats: float = 0  # from `character.recall_nats`
    downbeat: int | None = None  # where the melody must have a note
    has_pickup: bool = False  # which the sampler is to write
    closing_bar: int | None = None  # its onset; every part sounds in it, and holds to its end
    home: dict[int, frozenset[int]] = field(default_factory=dict)  # the only pitch classes there
    is_new_meter: bool = False  # the network cannot count it, so no note may cross a bar line
    original: dict[int, Sound] = field(default_factory=dict)  # a melody to depart from, by onset
    # When each pitch is held by a note that stays in the melody's track, and so cannot be struck.
    occupied: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    echo_limit: int = 3  # notes in a row that may equal the original's, or an unlike section's

    @property
    def end(self) -> int:
        return max(spans[-1].end for spans in self.spans.values())

    @cached_property
    def is_choir(self) -> bool:
        """Whether there are several parts, each of one note at a time."""
        return len(self.players) > 1 and all(
            p.polyphony == 1 and p.is_pitched for p in self.players
        )

    def notes(self, sounds: list[Sound]) -> list[Note]:
        parts = {player.role: (i, player.pitches) for i, player in enumerate(self.players)}
        return [
            Note(onset, length, parts[role][1][token], parts[role][0], velocity)
            for onset, length, token, role, velocity in sounds
        ]
