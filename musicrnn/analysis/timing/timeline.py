"""Where a Piece's steps lie in the file: its grid, its bars and the silences that were cut."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from musicrnn.analysis.timing.barlines import Bars, find_bars, stated_bars
from musicrnn.analysis.timing.grid import Grid, Spans
from musicrnn.analysis.timing.silences import Cuts, bar_line, find_cuts
from musicrnn.formats.limits import check_length
from musicrnn.piece import STEPS_PER_QUARTER, Key, Meter, Note, Recording, without_repeats

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Timeline:
    grid: Grid
    bars: Bars
    cuts: Cuts

    def place(self, grid_step: float) -> int:
        """Return the Piece's step for one of the grid."""
        return round(self.cuts.shorten(grid_step + self.bars.shift_steps))

    def meters(self, end: int) -> list[tuple[int, Meter]]:
        stated = [(self.cuts.zero, self.bars.meter), *self.bars.changes]
        return without_repeats(self.cuts.move(stated, end))

    def moved(self, changes: Iterable[tuple[int, _Value]], end: int) -> list[tuple[int, _Value]]:
        """Return one of the Recording's maps in the Piece's steps, as far as its end."""
        shift = self.bars.shift_steps
        return self.cuts.move(((round(self.grid.step_at(t)) + shift, v) for t, v in changes), end)


def _stated_step(recording: Recording, grid: Grid, tick: int) -> int:
    """Where the beat is off the file's own, a meter on the file's beat moves along with it."""
    file_step = tick * STEPS_PER_QUARTER / recording.ticks_per_quarter
    return (
        round((file_step if file_step % (STEPS_PER_QUARTER // 2) == 0 else grid.step_at(tick)) / 3)
        * 3
    )


def lay_bars(recording: Recording, grid: Grid, notes: Sequence[Note], *, is_band: bool) -> Bars:
    """Lay bars over notes that are on the grid, weighing what the file says by how it was made."""
    if not grid.follows_file:
        stated = recording.meters[0][1] if recording.meters else None
        return find_bars(notes, (), trusted=False, likely_meter=stated, is_played=True)
    steps = {_stated_step(recording, grid, tick): meter for tick, meter in recording.meters}
    meters = list(steps.items())
    if recording.keep_bars:
        return stated_bars(notes, meters)
    return find_bars(
        notes,
        meters,
        trusted=recording.from_score or recording.loop,
        is_sequenced=is_band and abs(grid.step_at(0)) < 3,
        has_key=any(key != Key() for _, key in recording.keys),
        end_steps=round(grid.step_at(recording.end_tick)),
    )


def cut_silences(
    spans: Spans, grid: Grid, bars: Bars, *, keep_silences: bool, shrink: bool
) -> Timeline:
    meters, shift = [(0, bars.meter), *bars.changes], bars.shift_steps
    spans = [(start + shift, end + shift) for start, end in spans]
    cuts = find_cuts(spans, meters)
    if keep_silences:  # half a beat's grace, for a file whose beat is a little off its zero
        start = round(grid.step_at(0)) + shift + STEPS_PER_QUARTER // 2
        cuts = Cuts(min(cuts.zero, bar_line(meters, start)))
    elif not shrink:
        cuts = Cuts(cuts.zero)
    check_length(cuts.shorten(max(end for _, end in spans)) / STEPS_PER_QUARTER)
    return Timeline(grid, bars, cuts)
