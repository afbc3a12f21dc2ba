"""From a Recording to a Piece: on the grid, in bars, with a key, and the melody first."""

from __future__ import annotations

from dataclasses import dataclass, replace

from musicrnn.analysis.assembly import assemble
from musicrnn.analysis.draft import Draft, draft_of
from musicrnn.analysis.parts import ensemble
from musicrnn.analysis.parts.lines import Line, spans
from musicrnn.analysis.parts.repairs import Origins, Pedals, pedal_changes
from musicrnn.analysis.timing.barlines import Bars
from musicrnn.analysis.timing.grid import Grid, fit_grid
from musicrnn.analysis.timing.silences import Cuts
from musicrnn.analysis.timing.swung_pairs import Swing
from musicrnn.analysis.timing.timeline import Timeline, cut_silences
from musicrnn.errors import UnreadableError, cure
from musicrnn.parsing.implied import best_key, implied_key
from musicrnn.piece import MAX_PITCHED_PARTS, Key, Meter, Piece, Recording, Texture


@dataclass(frozen=True)
class Tidied:
    """A Piece, and how it maps to the Recording that it came from."""

    piece: Piece
    recording: Recording
    mended: tuple[str, ...]
    warnings: tuple[str, ...]
    source: str  # the part that the melody came from, in words
    is_polyphonic: bool  # the Recording, whichever texture was asked for
    played: tuple[Origins, ...]  # for each of piece.notes
    grid: Grid
    shift_steps: int
    cuts: Cuts
    pitched_lines: int = 0  # that the Recording has, whether or not they were all kept
    swing: Swing | None = None  # with which the Piece's even notes are played

    def tick_at(self, step: float) -> int:
        """Return the Recording's tick at a step of the Piece. A pickup's bar may start below 0."""
        step = self.swing.played(step) if self.swing else step
        return self.grid.tick_at(self.cuts.restore(step) - self.shift_steps)

    def step_at(self, tick: float) -> float:
        step = self.cuts.shorten(self.grid.step_at(tick) + self.shift_steps)
        return self.swing.written(step) if self.swing else step

    def with_even_notes(self) -> Tidied:
        """Write any swing evenly, so that new notes can be even too and be played with it."""
        if not (swing := Swing.heard(self.piece, self.grid)):
            return self
        piece, order = swing.evened(self.piece)
        return replace(self, piece=piece, played=tuple(self.played[i] for i in order), swing=swing)


@dataclass(frozen=True)
class Reading:
    """How the files of a folder are to be tidied."""

    texture: Texture = "melody"
    track: str | None = None
    keep_bars: bool = False
    most_parts: int = MAX_PITCHED_PARTS
    is_detailed: bool = True  # as `read_plan` has it; a model of release 2 learned plainer plans

    def tidy(self, recording: Recording) -> Tidied:
        recording = replace(recording, keep_bars=self.keep_bars)
        return tidy(recording, texture=self.texture, track=self.track, most_parts=self.most_parts)


def tidy(
    recording: Recording,
    *,
    texture: Texture = "melody",
    track: str | None = None,
    keep_silences: bool = False,
    pedal: bool = True,
    most_parts: int = MAX_PITCHED_PARTS,
) -> Tidied:
    """Reduce a Recording to a Piece, or raise UnreadableError if nothing can be had from it.

    `track` names or numbers the part with the melody. `keep_silences` keeps every bar from the
    start of the file to its last note in any part, and a score's closing rests. With `pedal`, notes
    last while it holds them. `most_parts` counts the pitched ones; drums alone are a full texture
    too. A piece that musicrnn wrote keeps its key and its parts as they are. A chord chart gives a
    Piece with no parts.
    """
    if recording.is_chart:
        return _chart(recording)
    draft = draft_of(recording, track, most_parts)
    grid, bars, mended = draft.grid, draft.bars, list(draft.mended)
    pedals = pedal_changes(recording) if pedal and texture == "full" else {}
    kept = _kept_lines(draft, pedals, texture, most_parts, mended)
    timeline = cut_silences(
        spans(kept), grid, bars, keep_silences=keep_silences, shrink=not draft.is_ours
    )
    piece, origins = assemble(kept, timeline, recording, keep_silences=keep_silences)
    mended += ["long silences shortened"] * bool(timeline.cuts.spans)
    return Tidied(
        replace(piece, key=draft.key) if draft.key else piece,
        recording,
        mended=tuple(dict.fromkeys((*mended, *grid.mended, *bars.mended))),
        warnings=draft.warnings,
        source=str(draft.melody),
        is_polyphonic=draft.is_polyphonic,
        played=origins,
        grid=grid,
        shift_steps=bars.shift_steps,
        cuts=timeline.cuts,
        pitched_lines=len(draft.pitched),
    )


def _kept_lines(
    draft: Draft, pedals: Pedals, texture: Texture, most_parts: int, mended: list[str]
) -> list[Line]:
    """Return the lines of a texture: the melody first, and any drums last."""
    melody, grid = draft.melody, draft.grid
    if not draft.pitched:
        if texture == "melody":
            cures = "add a part with a melody", cure("use {}", texture="full")
            raise UnreadableError("has only drums.", *cures)
        return [ensemble.within_last_bar(melody, draft.bars)]
    if texture == "melody":
        return [ensemble.melody_alone(melody, draft.drums, mended)]
    if draft.is_ours:
        others = (line for line in draft.pitched if line is not melody)
        return [melody, *others, *(ensemble.snapped(line, grid) for line in draft.drums)]
    held = ensemble.pedalled(draft.pitched, pedals, grid, mended)
    drums = (ensemble.within_last_bar(x, draft.bars) for x in ensemble.drum_part(draft.drums, grid))
    return [*ensemble.pitched_parts(melody, held, most_parts, mended), *drums]


def _chart(recording: Recording) -> Tidied:
    end_tick = max(recording.end_tick, recording.chords[-1][0] + 1)
    recording = replace(recording, from_score=True, end_tick=end_tick)
    grid = fit_grid(recording, ())
    meters = {0: Meter()} | {round(grid.step_at(tick)): meter for tick, meter in recording.meters}
    bars = Bars(0, meters.pop(0), tuple(meters.items()))
    piece, _ = assemble((), Timeline(grid, bars, Cuts()), recording, keep_silences=True)
    chords = [chord for _, chord in piece.chords]
    if not recording.keys:
        key = implied_key((tuple(chords),))
    elif (key := recording.keys[0][1]).mode == "major":  # a signature does not tell the mode
        relative = Key((key.tonic + 9) % 12, "minor", key.flats)
        key = key if key.tonic in {c.root for c in chords} else best_key(chords, [key, relative])
    piece = replace(piece, key=key)
    return Tidied(piece, recording, (), recording.warnings, "", False, (), grid, 0, Cuts())
