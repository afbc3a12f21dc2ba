"""From a Recording to a Piece: on the grid, in bars, with a key, and the melody first."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from musicrnn.analysis.assembly import assemble, prevailing_key
from musicrnn.analysis.parts import ensemble
from musicrnn.analysis.parts.lines import Line, as_notes, lead, thickness
from musicrnn.analysis.parts.melody import is_named_melody
from musicrnn.analysis.parts.players import sung
from musicrnn.analysis.parts.repairs import Origins
from musicrnn.analysis.timing.barlines import Bars
from musicrnn.analysis.timing.grid import Grid, fit_grid
from musicrnn.analysis.timing.silences import Cuts
from musicrnn.analysis.timing.swung_pairs import Swing
from musicrnn.analysis.timing.timeline import Timeline, cut_silences, lay_bars
from musicrnn.errors import (
    UnreadableError,
    cure,
)
from musicrnn.formats.marks import marked_key
from musicrnn.parsing.implied import best_key, implied_key
from musicrnn.piece import MAX_PITCHED_PARTS, Key, Meter, Piece, Recording, Texture

_BAND_PROGRAMS = 4  # so many instruments are not put together without heed to the bar lines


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
    has_motifs: bool = True  # in their plans; a model of release 2 was never told of those

    def tidy(self, recording: Recording) -> Tidied:
        recording = replace(recording, keep_bars=self.keep_bars)
        return tidy(recording, texture=self.texture, track=self.track, most_parts=self.most_parts)


def tidy(
    recording: Recording,
    *,
    texture: Texture = "melody",
    track: str | None = None,
    keep_silences: bool = False,
    most_parts: int = MAX_PITCHED_PARTS,
) -> Tidied:
    """Reduce a Recording to a Piece, or raise UnreadableError if nothing can be had from it.

    `track` names or numbers the part with the melody. `keep_silences` keeps every bar from the
    start of the file to its last note in any part, and a score's closing rests. `most_parts`
    counts the pitched ones; drums alone are a full texture too. A piece that musicrnn wrote
    keeps its key and its parts as they are. A chord chart gives a Piece with no parts.
    """
    if recording.is_chart:
        return _chart(recording)
    mended, doubts = list(recording.mended), list(recording.warnings)
    lines, wanted = ensemble.mended_lines(recording, track, mended, doubts)
    played = [line for line in lines if not line.part.is_drum]
    drums = [line for line in lines if line.part.is_drum]
    if not played and texture == "melody":
        raise UnreadableError(
            "has only drums.", "add a part with a melody", cure("use {}", texture="full")
        )
    # Drums alone have no harmony or tune to move a bar line by.
    timed = recording if played else replace(recording, keep_bars=True)
    grid = fit_grid(timed, *(ensemble.as_played(*group) for group in (played, drums)))
    pitched = [ensemble.snapped(line, grid) for line in played]
    marked = marked_key(recording)
    is_ours = marked is not None and _fits_a_piece(lines, most_parts)
    if pitched:
        wanted = wanted or ({played[0].number} if is_ours else _singers(played, recording))
    if pitched and not is_ours:
        pitched = ensemble.distinct(pitched, wanted, mended)

    if not pitched:
        melody, *_ = kept = ensemble.drum_part(drums, grid)
    else:
        melody = lead([line for line in pitched if line.number in wanted] or pitched)
        if texture == "melody":
            kept = [ensemble.melody_alone(melody, lines, mended)]
        elif is_ours:
            others = (ensemble.snapped(x, grid) for x in lines if x.number != melody.number)
            kept = [melody, *others]
        else:
            held = ensemble.pedalled(pitched, recording, grid, mended)
            kept = ensemble.pitched_parts(melody, held, most_parts, mended)
            kept += ensemble.drum_part(drums, grid)

    notes = as_notes(pitched or kept)
    is_band = bool(drums) or len({line.part.program for line in played}) >= _BAND_PROGRAMS
    bars = lay_bars(timed, grid, notes, is_band=is_band)
    if kept[-1].part.is_drum and not (is_ours and pitched):
        kept[-1] = ensemble.within_last_bar(kept[-1], bars)
    timeline = cut_silences(
        as_notes(kept), grid, bars, keep_silences=keep_silences, shrink=not is_ours
    )
    piece, origins = assemble(kept, timeline, recording, keep_silences=keep_silences)
    if marked or pitched:
        piece = replace(piece, key=marked or prevailing_key(notes, recording))
    mended += ["long silences shortened"] * bool(timeline.cuts.spans)
    return Tidied(
        piece,
        recording,
        mended=tuple(dict.fromkeys((*mended, *grid.mended, *bars.mended))),
        warnings=(*doubts, *grid.warnings),
        source=str(melody),
        is_polyphonic=bool(pitched) and thickness(pitched) > 1.3,
        played=origins,
        grid=grid,
        shift_steps=bars.shift_steps,
        cuts=timeline.cuts,
    )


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


def _fits_a_piece(lines: Sequence[Line], most_parts: int) -> bool:
    pitched = lines[:-1] if lines[-1].part.is_drum else lines
    return len(pitched) <= most_parts and not any(line.part.is_drum for line in pitched)


def _singers(lines: Sequence[Line], recording: Recording) -> set[int]:
    """Return the lines that the lyrics point to, unless the file names its melody."""
    return set() if any(is_named_melody(line.name) for line in lines) else sung(lines, recording)
