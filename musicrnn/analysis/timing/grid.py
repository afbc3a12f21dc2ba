"""Where the steps lie among a file's ticks.

Three readings are tried in turn: the file's own grid, a click that was played to loosely or at a
constant offset, and a beat tracked from the notes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from musicrnn.analysis.timing.beats import find_click, track_beats
from musicrnn.analysis.timing.quantising import (
    Floats,
    distance_to,
    find_swing,
    is_written,
    written_lengths,
    written_onsets,
)
from musicrnn.piece import STEPS_PER_QUARTER, Recording

Spans = Sequence[tuple[int, int]]  # the start and end of each note

_DEFAULT_QUARTER_US = 500_000
_CHORD_S = 0.04  # onsets closer than this are heard as one
_FEWEST_STROKES = 32  # that show whether a beat is kept
_CURE = "; a take with a metronome reads better"
_FREE_TIME = f"played in free time, so its rhythm is a guess{_CURE}"
_NO_CLICK = f"not played to the file's beat, so a beat may be gained or lost{_CURE}"
_OFF_THE_BEAT = "the notes stray from the file's beat, which was kept, so their rhythm is a guess"


@dataclass(frozen=True, eq=False)
class Grid:
    """Pairs of a tick and its step, joined by straight lines that run on past both ends."""

    ticks: Floats
    steps: Floats
    tempo_bpm: float = 120.0
    follows_file: bool = True  # if not, the file's meters and bar lines mean nothing
    from_score: bool = False
    lag_steps: float = 0.0  # how far behind the beat the notes are played, where the beat must stay
    swing: tuple[Floats, Floats] | None = None
    mended: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def step_at(self, tick: float) -> float:
        return float(_along(np.array(tick, dtype=float), self.ticks, self.steps))

    def tick_at(self, step: float) -> int:
        return round(float(_along(np.array(step, dtype=float), self.steps, self.ticks)))

    def snap(self, notes: Spans, *, is_drum: bool = False) -> list[tuple[int, int]]:
        """The written onset and length in steps of each note of one part."""
        if not notes:
            return []
        ticks = np.array(notes, dtype=float)
        order = np.argsort(ticks[:, 0], kind="stable")
        steps = _along(ticks[order].T, self.ticks, self.steps) - self.lag_steps
        if self.swing:
            within = steps % self.swing[0][-1]
            steps += np.interp(within, *self.swing) - within
        starts, ends = steps
        slack_steps = _slack_steps(self)
        if self.from_score or is_written(starts, slack_steps):
            onsets = np.rint(starts).astype(np.int64)
        else:
            onsets = written_onsets(starts, ends, is_drum=is_drum)
        if self.from_score:
            lengths = np.maximum(1, np.rint(ends).astype(np.int64) - onsets)
        else:
            lengths = written_lengths(onsets, ends - starts, slack_steps)
        back = np.argsort(order)
        return list(zip(onsets[back].tolist(), lengths[back].tolist(), strict=True))


def _along(x: Floats, xs: Floats, ys: Floats) -> Floats:
    beyond = x - x.clip(xs[0], xs[-1])
    return np.asarray(np.interp(x, xs, ys) + beyond * (ys[-1] - ys[0]) / (xs[-1] - xs[0]))


def _slack_steps(grid: Grid) -> float:
    """How far off a typed note may be: writers round triplets, and part notes by a tick."""
    return min(0.4, max(0.11, 1.05 * float(np.ptp(grid.steps) / np.ptp(grid.ticks))))


def fit_grid(recording: Recording, notes: Spans, drums: Spans = ()) -> Grid:
    """Keep the file's own beat if the notes do; else shift it, or find the one that they keep.

    It stays in any case if the drums keep it, or the Recording has `keep_bars`.
    """
    quarter = max(1, recording.ticks_per_quarter)
    ticks = np.array(notes or drums, dtype=float)
    starts, ends = ticks.reshape(-1, 2).T
    onsets = np.unique(starts)
    grid = Grid(
        np.array([0.0, quarter]),
        np.array([0.0, STEPS_PER_QUARTER]),
        _usual_tempo_bpm(recording, onsets),
        from_score=recording.from_score,
    )
    if recording.from_score:
        return grid
    if not _is_typed(onsets * STEPS_PER_QUARTER / quarter, _slack_steps(grid)):
        clock = _clock(recording, ends.max())
        must_stay = recording.keep_bars or _keeps_time(drums, grid)
        grid = _played(grid, starts, ends, clock, must_stay=must_stay)
    if swing := find_swing(_along(onsets, grid.ticks, grid.steps) - grid.lag_steps):
        return replace(grid, swing=swing, mended=(*grid.mended, "swing made even"))
    return grid


def _played(
    grid: Grid, starts: Floats, ends: Floats, clock: tuple[Floats, Floats], *, must_stay: bool
) -> Grid:
    """Move the file's own grid to the click that was played to, or track the beat."""
    onsets, chord = np.unique(starts, return_inverse=True)
    onsets_s = _along(onsets, *clock)
    heard = np.cumsum(np.diff(onsets_s, prepend=-np.inf) > _CHORD_S) - 1
    sizes = np.bincount(heard)
    quarters = np.clip((ends - starts) / np.ptp(grid.ticks), 0.25, 2)
    steps = np.bincount(heard, _along(onsets, grid.ticks, grid.steps)) / sizes
    offset = find_click(steps, np.sqrt(np.bincount(heard[chord], quarters)))
    if must_stay:
        if offset is None and len(steps) >= _FEWEST_STROKES:
            return replace(grid, warnings=(_OFF_THE_BEAT,))
        lag = float(distance_to(np.array(offset or 0.0), STEPS_PER_QUARTER / 2))
        # Any more would be another rhythm, and no mere lateness.
        return replace(grid, lag_steps=lag if abs(lag) <= 2.5 else 0)
    if offset is None:
        return _tracked(np.bincount(heard, onsets_s) / sizes, clock) or grid
    mended = ("beat found off the file's own",) if abs(offset) > 1.5 else ()
    return replace(grid, steps=grid.steps - offset, mended=mended)


def _keeps_time(drums: Spans, grid: Grid) -> bool:
    """Whether there are drums, and most strokes are close to the file's sixteenths or triplets."""
    steps = _along(np.unique([float(start) for start, _ in drums]), grid.ticks, grid.steps)
    if len(steps) < _FEWEST_STROKES:
        return False
    on_sixteenth, on_triplet, on_beat = (np.abs(distance_to(steps, u)) < 1 for u in (6, 8, 24))
    return bool(max(on_sixteenth.mean(), on_triplet.mean()) > 0.7 and on_beat.mean() > 0.15)


def _is_typed(steps: Floats, slack_steps: float) -> bool:
    on_step = np.abs(distance_to(steps, 1)) <= slack_steps
    on_sixteenth, on_beat = (np.abs(distance_to(steps, unit)) <= slack_steps for unit in (6, 24))
    enough = on_sixteenth.sum() >= 0.35 * len(steps) or on_beat.sum() >= 0.12 * len(steps)
    return bool(enough and on_step.sum() >= 0.7 * len(steps))


def _tempo_map(recording: Recording) -> tuple[Floats, Floats]:
    """The ticks at which the tempo is set, from zero, and the seconds a quarter from each on."""
    tempos = {0: _DEFAULT_QUARTER_US} | {tick: us for tick, us in recording.tempos if us > 0}
    ticks, quarter_us = np.array(sorted(tempos.items()), dtype=float).T
    return ticks, quarter_us / 1e6


def _clock(recording: Recording, end_tick: float) -> tuple[Floats, Floats]:
    """Ticks and their times in seconds, up to the end at least."""
    ticks, quarter_s = _tempo_map(recording)
    ticks = np.append(ticks, max(ticks[-1], end_tick) + 1)
    spans_s = np.diff(ticks) * quarter_s / max(1, recording.ticks_per_quarter)
    return ticks, np.append(0, np.cumsum(spans_s))


def _usual_tempo_bpm(recording: Recording, onsets: Floats) -> float:
    """The tempo at the median onset, which a count-in or a closing ritardando does not sway."""
    ticks, quarter_s = _tempo_map(recording)
    in_force = np.searchsorted(ticks, onsets if len(onsets) else [0], side="right") - 1
    return round(60 / float(np.sort(quarter_s[in_force])[len(in_force) // 2]), 2)


def _tracked(onsets_s: Floats, clock: tuple[Floats, Floats]) -> Grid | None:
    beats = track_beats(onsets_s)
    if len(beats.steps) < 2:
        return None
    steps = beats.steps + 2 * STEPS_PER_QUARTER  # clear of zero, which is no bar line here
    bpm = 60 / STEPS_PER_QUARTER / float(np.median(np.diff(beats.times_s) / np.diff(steps)))
    if bpm > 190 and np.mean(steps % 6 == 0) > 0.9:  # the same rhythm, in shorter values
        steps, bpm = steps / 2, bpm / 2
    return Grid(
        _along(beats.times_s, clock[1], clock[0]),
        steps,
        round(bpm),
        follows_file=False,
        mended=("beat found from the playing",),
        warnings=(_NO_CLICK if beats.is_steady else _FREE_TIME,),
    )
