"""What `fill` is asked to do."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from musicrnn.analysis.style.plan import PartPlan, Plan, Role
from musicrnn.analysis.style.profile import Profile
from musicrnn.composing.controls import Controls
from musicrnn.composing.spans import Section, Span, origin
from musicrnn.nn.parameters import Array
from musicrnn.piece import Note, Piece


@dataclass(frozen=True)
class Task:
    """The notes that start in `spans` are written anew, and all the others stay."""

    piece: Piece  # every bar and part, with the notes and chords that there are so far
    spans: Mapping[int, tuple[Span, ...]]  # by part, in order
    controls: Controls
    template: Profile | None = None  # the training piece that a new one takes after
    # For a planned model: the template's plan, the plans that new parts take after, and any roles.
    skeleton: Plan | None = None
    donors: Mapping[int, PartPlan] = field(default_factory=dict)
    roles: Mapping[int, Role] = field(default_factory=dict)
    is_new_piece: bool = False
    goes_on: bool = False  # the spans continue each part from its last note
    is_variation: bool = False  # so that every note should differ, and the ending is left alone
    sections: tuple[Section, ...] = ()  # of the form, if one was asked for
    downbeat: int | None = None  # where the new music must open with a note
    has_pickup: bool = False  # which is still to be written
    # By pitch, when notes of the user's file that the piece lacks hold the melody's channel.
    occupied: Mapping[int, list[tuple[int, int]]] = field(default_factory=dict)
    # The network's state, by part. `fill` starts from what is here, and leaves here where it ends.
    states: dict[int, Array] = field(default_factory=dict)

    def span_at(self, part: int, step: int) -> Span | None:
        spans = self.spans.get(part, ())
        after = bisect_right(spans, step, key=lambda span: span.start)
        return spans[after - 1] if after and step < spans[after - 1].end else None

    def is_held_to_chords(self, part: int) -> bool:
        """Say whether a part must obey the chords: they are the user's, or those of their music."""
        return bool(self.controls.chords) or (part in self.donors and not self.is_new_piece)

    def is_supplied(self, part: int, step: int) -> bool:
        """Say whether a note there is the user's own, or a repeat of one."""
        return not self.span_at(part, origin(self.spans.get(part, ()), step))

    @cached_property
    def lead(self) -> int:
        """The part that `--range` is for: the melody, or else the first that is written."""
        return min(self.spans, key=lambda part: (self.roles.get(part) != Role.MELODY, part))

    @cached_property
    def kept(self) -> list[Note]:
        return [n for n in self.piece.notes if not self.span_at(n.part, n.onset_steps)]

    @cached_property
    def start(self) -> int:
        return min(spans[0].start for spans in self.spans.values())

    @cached_property
    def end(self) -> int:
        return max(spans[-1].end for spans in self.spans.values())

    @cached_property
    def closing_bar(self) -> int | None:
        """The onset of the bar in which the last one is first heard, if that is to be written."""
        if self.is_variation or self.end < self.piece.end_steps:
            return None
        return origin(self.spans[self.lead], self.piece.bar_lines[-2])

    @cached_property
    def harmony_end(self) -> int:
        """How far the piece's chords hold: new bars after the last note have none, unless given."""
        if self.controls.chords:
            return self.piece.end_steps
        return replace(self.piece, length_steps=0).end_steps

    def filled(self, notes: Iterable[Note]) -> Piece:
        return self.piece.with_notes((*self.kept, *notes))
