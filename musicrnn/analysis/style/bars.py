"""A piece as a plan sees it: short bars, their halves, and what each part starts in each bar."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from musicrnn.piece import STEPS_PER_QUARTER, Meter, Note, Piece

LONGEST_BAR_STEPS = 144  # 6/4 or 12/8; a longer bar counts as several
_CLICKS = 2  # different drums that a count-in may have, or one fewer if it is over two bars


class Onset(NamedTuple):
    """The notes that one part starts together, from the top down."""

    position: int  # in steps from the bar line
    pitches: tuple[int, ...]
    lengths: tuple[int, ...]
    velocities: tuple[int, ...]


Bar = tuple[Onset, ...]


class Bars(NamedTuple):
    lines: tuple[int, ...]  # each bar's onset, and the end
    meters: tuple[Meter, ...]

    @classmethod
    def of(cls, piece: Piece) -> Bars:
        lines, meters = [], []
        for onset, meter in piece.measures:
            beats = meter.bar_steps // meter.beat_steps
            count = -(-beats // (LONGEST_BAR_STEPS // meter.beat_steps))
            lines += [onset - (-i * beats // count) * meter.beat_steps for i in range(count)]
            meters += [meter] * count
        return cls((*lines, piece.end_steps), tuple(meters))

    def at(self, step: int) -> int:
        return bisect_right(self.lines, step) - 1

    def steps(self, bar: int) -> int:
        return self.lines[bar + 1] - self.lines[bar]

    def beats(self, bar: int) -> int:
        return self.steps(bar) // self.meters[bar].beat_steps

    def halves(self) -> list[int]:
        """Return each half bar's onset, and the end. The first half takes a spare beat."""
        edges: list[int] = []
        for bar, meter in enumerate(self.meters):
            half = min((self.beats(bar) + 1) // 2 * meter.beat_steps, self.steps(bar) - 1)
            edges += self.lines[bar], self.lines[bar] + half
        return [*edges, self.lines[-1]]

    def sort(self, notes: Iterable[Note]) -> list[Bar]:
        """Return what starts in each bar, of one part's notes in order."""
        bars: list[list[Onset]] = [[] for _ in self.meters]
        for step, together in groupby(notes, lambda note: note.onset_steps):
            by_pitch = {n.pitch: (n.pitch, n.length_steps, n.velocity) for n in together}
            bar = self.at(step)
            columns = zip(*sorted(by_pitch.values(), reverse=True), strict=True)
            bars[bar].append(Onset(step - self.lines[bar], *columns))
        return [tuple(bar) for bar in bars]

    def notes(self, bars: Sequence[Bar], part: int) -> list[Note]:
        """Undo `sort`."""
        return [
            Note(line + onset.position, length, pitch, part, velocity)
            for line, bar in zip(self.lines, bars, strict=False)
            for onset in bar
            for pitch, length, velocity in zip(*onset[1:], strict=True)
        ]


def has_short_pickup(piece: Piece) -> bool:
    """Say whether the first bar holds a pickup, and is not simply silent."""
    return piece.has_pickup and piece.notes[0].onset_steps < piece.bar_lines[1]


def music_start(piece: Piece) -> int:
    """Return the first full bar's line. Silence, a count-in and a pickup come before it."""
    pitched = (n for n in piece.notes if not piece.parts[n.part].is_drum)
    first = next(pitched, None) or next(iter(piece.notes), None)
    onset = first.onset_steps if first else piece.end_steps - 1
    bar = bisect_right(piece.bar_lines, onset) - 1
    # A first chord that only reaches back over a pickup does not start the music.
    steps = [step for step, _ in piece.chords]
    line, following = piece.bar_lines[bar : bar + 2]
    is_pickup = bool(first) and 2 * onset >= line + following and following not in steps
    if steps and (steps[0] < line or not is_pickup):
        onset = min(onset, steps[0])
    bar = bisect_right(piece.bar_lines, onset) - 1
    line, meter = piece.measures[bar]
    before = [note for note in piece.notes if note.onset_steps < line]
    is_long = bool(before) and line - before[0].onset_steps > 2 * meter.bar_steps
    is_beat = len({note.pitch for note in before}) > _CLICKS - is_long
    is_late = onset - line >= min(STEPS_PER_QUARTER, meter.bar_steps // 3)
    if is_beat or (piece.loop and not piece.loop_start_steps):
        return piece.bar_lines[piece.has_pickup]
    return piece.bar_lines[min(bar + is_late, len(piece.measures) - 1)]


def by_part(piece: Piece) -> list[list[Note]]:
    parts: list[list[Note]] = [[] for _ in piece.parts]
    for note in piece.notes:
        parts[note.part].append(note)
    return parts


def contour(bar: Bar) -> tuple[tuple[int, int], ...]:
    """Return each onset's position, and whether the top line goes up, down or neither to it."""
    tops = [onset.pitches[0] for onset in bar]
    return tuple(
        (onset.position, (top > last) - (top < last))
        for onset, top, last in zip(bar, tops, tops[:1] + tops, strict=False)
    )


def struck(bar: Bar) -> tuple[tuple[int, tuple[int, ...]], ...]:
    """Return what makes two bars the same: their onsets and pitches."""
    return tuple(onset[:2] for onset in bar)
