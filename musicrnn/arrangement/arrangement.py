"""The Arrangement: the parts, and for each bar of each whether it is kept, copied or written."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from musicrnn.analysis.style.bars import Bars
from musicrnn.analysis.style.plan import ChordStyle, Plan, Role
from musicrnn.analysis.style.plan_reading import PlannedPiece
from musicrnn.arrangement.spans import Span, Spans, origin
from musicrnn.chart.chart import Chart
from musicrnn.chart.theme import Occurrence
from musicrnn.piece import Note, Piece


class Job(Enum):
    COMPOSE = auto()  # a new piece, which may open with a primer
    ADD = auto()  # new parts beside those of the chart
    EXTEND = auto()  # the chart's parts go on from their last notes
    REWORK = auto()  # some bars are written anew
    VARY = auto()  # some notes are replaced, each by a different one


@dataclass(frozen=True)
class Arrangement:
    """The notes that start in `spans` are to be written, and all the others are kept."""

    job: Job
    chart: Chart
    piece: Piece  # the chart's bars, chords and notes, with every part
    spans: Spans
    heard: PlannedPiece  # what those notes are, bar by bar
    is_solo: bool  # the model writes a melody, and no other part
    source: int | None = None  # the network's input for the folder that the reference came from
    downbeat: int | None = None  # where the new music must open with a note
    # By pitch, when notes of the user's file that the piece lacks hold the melody's channel.
    occupied: Mapping[int, list[tuple[int, int]]] = field(default_factory=dict)
    is_sung: bool = False  # the melody keeps to what one person can sing
    is_study: bool = False  # a right hand for sight-reading, under which plain chords will sound
    # The planner's result: each part's bars (silent, copied or new, and how full), and the rest.
    plan: Plan = Plan((), (), (), ())
    closing_bars: tuple[int, ...] = ()  # the bar of the last chord, after its earlier hearings
    occurrences: tuple[Occurrence, ...] = ()  # of the theme
    chord_style: ChordStyle | None = None  # for the chord network; without it, the model draws them

    @property
    def bars(self) -> Bars:
        """The bars as a plan counts them, in which a very long one is several."""
        return self.heard.bars

    def span_at(self, part: int, step: int) -> Span | None:
        spans = self.spans.get(part, ())
        after = bisect_right(spans, step, key=lambda span: span.start)
        return spans[after - 1] if after and step < spans[after - 1].end else None

    def open_bars(self, part: int) -> list[int]:
        """Return the bars in which any of a part is to be written."""
        at, spans = self.bars.at, self.spans.get(part, ())
        return sorted({bar for s in spans for bar in range(at(s.start), at(s.end - 1) + 1)})

    def is_supplied(self, part: int, step: int) -> bool:
        """Say whether a note there is the user's, or a repeat of one."""
        return not self.span_at(part, origin(self.spans.get(part, ()), step))

    @property
    def is_held_to_chords(self) -> bool:
        """Whether new notes must obey the chords: the user gave them, or their music has them."""
        return self.chart.is_strict or self.job is Job.ADD or self.is_study

    @property
    def writes_pickup(self) -> bool:
        is_open = self.job is Job.REWORK or (self.job is Job.COMPOSE and not self.chart.notes)
        return self.chart.has_pickup and is_open

    @cached_property
    def lead(self) -> int:
        """The part that `--range` is for: a new melody, or else the first that is written."""
        melodies = (p for p in self.spans if self.heard.plan.parts[p].role == Role.MELODY)
        return min(melodies, default=min(self.spans))

    @cached_property
    def repeats(self) -> dict[int, int]:
        """The bars that a form repeats exactly, each with how many bars back it was heard."""
        lines = self.bars.lines
        spans = enumerate(self.span_at(self.lead, line) for line in lines[:-1])
        return {bar: bar - self.bars.at(lines[bar] - s.lag) for bar, s in spans if s and s.lag}

    @cached_property
    def played_bars(self) -> int:
        """How many bars there are up to the last with a given note."""
        return 1 + self.bars.at(self.piece.notes[-1].onset_steps if self.piece.notes else -1)

    @cached_property
    def pitched_bars(self) -> int:
        """The same, without the drums."""
        onsets = (n.onset_steps for n in self.piece.notes if not self.piece.parts[n.part].is_drum)
        return 1 + self.bars.at(max(onsets, default=-1))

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
    def closing_line(self) -> int | None:
        """The onset of the bar in which the last one is first heard, if that is to be written."""
        if self.job is Job.VARY or self.end < self.piece.end_steps:
            return None
        return origin(self.spans[self.lead], self.piece.bar_lines[-2])

    def with_notes(self, notes: Iterable[Note]) -> Piece:
        """Return the piece with the notes that are kept, and these."""
        return self.piece.with_notes((*self.kept, *notes))
