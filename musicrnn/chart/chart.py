"""The Chart: what a piece is before anyone has decided who plays what."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

from musicrnn.analysis.style.bars import has_short_pickup, music_start
from musicrnn.chart.sections import Section
from musicrnn.chart.theme import Theme
from musicrnn.parsing.forms import CHORUS, VERSE
from musicrnn.piece import NO_CHORD, STEPS_PER_QUARTER, Chord, Key, Meter, Note, Part, Piece

# Each chord holds from its step until the next, and the first reaches back. None leaves it open.
ChartChords = tuple[tuple[int, Chord | None], ...]


@dataclass(frozen=True)
class Chart:
    """Time is in steps from the first bar line. What is open, the network fills in."""

    key: Key
    tempo_bpm: float
    meters: tuple[Meter, ...]  # of each bar
    has_pickup: bool = False  # the first bar holds only a pickup
    chords: ChartChords = ()
    no_chords: tuple[int, ...] = ()  # where the accompaniment stops, until the next chord
    is_strict: bool = False  # the user asked for these chords, so every part is held to them
    sections: tuple[Section, ...] = ()  # of the form, if one was asked for
    choruses: int = 1  # how often it goes through its form
    loop_start: int | None = None  # the step to which the end leads back
    theme: Theme | None = None
    # The music that is there already: a primer, or the user's file.
    parts: tuple[Part, ...] = ()
    notes: tuple[Note, ...] = ()
    tempo_changes: tuple[tuple[int, float], ...] = ()
    start: int = 0  # of the first full bar that the result keeps

    @classmethod
    def of(cls, piece: Piece) -> Chart:
        """Return the chart of music that exists. Bars past its notes and chords are open."""
        chords: ChartChords = piece.chords
        pitched = [n.end_steps - 1 for n in piece.notes if not piece.parts[n.part].is_drum]
        last = max([*pitched, *(step for step, _ in chords)], default=0)
        if chords and pitched and (later := [line for line in piece.bar_lines[:-1] if line > last]):
            chords += ((later[0], None),)
        has_pickup = has_short_pickup(piece)
        return cls(
            piece.key,
            piece.tempo_bpm,
            tuple(meter for _, meter in piece.measures),
            has_pickup,
            chords,
            piece.no_chords,
            loop_start=piece.loop_start_steps if piece.loop else None,
            parts=piece.parts,
            notes=piece.notes,
            start=music_start(piece),
        )

    @cached_property
    def bar_lines(self) -> tuple[int, ...]:
        """Every bar's onset, and the end."""
        return tuple(accumulate((meter.bar_steps for meter in self.meters), initial=0))

    @property
    def is_loop(self) -> bool:
        return self.loop_start is not None

    @property
    def is_song(self) -> bool:
        """Whether its sections have names, such as verse and chorus, and not only letters."""
        return any(section.heading.is_named for section in self.sections)

    @property
    def is_sung(self) -> bool:
        """Whether it has a verse and a chorus, and so a melody that one person can sing."""
        return {VERSE, CHORUS} <= {section.kind for section in self.sections}

    def bar_s(self, meter: Meter) -> float:
        """Return how long a bar of some meter lasts at this tempo."""
        return meter.bar_steps / STEPS_PER_QUARTER * 60 / self.tempo_bpm

    def with_chords(self, chords: ChartChords) -> Chart:
        """Return the chart with chords that the user asked for, if there are any."""
        stated = tuple(change for change in chords if change[1] != NO_CHORD)
        breaks = tuple(step for step, chord in chords if chord == NO_CHORD)
        return replace(self, chords=stated, no_chords=breaks, is_strict=True) if chords else self

    def chorus_at(self, bar: int) -> int:
        """Return which time through the form it is, from 0. A closing bar belongs to the last."""
        first = self.bar_lines.index(self.start)
        length = max((len(self.meters) - first) // self.choruses, 1)
        return min(max(bar - first, 0) // length, self.choruses - 1)

    def as_piece(self, parts: tuple[Part, ...]) -> Piece:
        """Return a Piece with these bars and the given notes, for those parts."""
        changes = zip(self.bar_lines[1:], pairwise(self.meters), strict=False)
        return Piece(
            self.notes,
            self.key,
            self.meters[0],
            self.tempo_bpm,
            parts,
            meter_changes=tuple((line, meter) for line, (last, meter) in changes if meter != last),
            chords=tuple((step, chord) for step, chord in self.chords if chord),
            loop=self.is_loop,
            loop_start_steps=self.loop_start or 0,
            tempo_changes=self.tempo_changes,
            length_steps=self.bar_lines[-1],
            no_chords=self.no_chords,
        )
