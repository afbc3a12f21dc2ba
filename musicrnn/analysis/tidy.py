"""From a Recording to a Piece: on the grid, in bars, with a key, and the melody first."""

from __future__ import annotations

import itertools
import warnings
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from musicrnn.analysis.parts import lines as parts
from musicrnn.analysis.parts import repairs
from musicrnn.analysis.parts.lines import Line
from musicrnn.analysis.parts.melody import melody_line
from musicrnn.analysis.parts.repairs import Heard, Origins
from musicrnn.analysis.timing.barlines import Bars, find_bars
from musicrnn.analysis.timing.grid import Grid, fit_grid
from musicrnn.analysis.timing.silences import Cuts, bar_line, find_cuts
from musicrnn.analysis.tonality.key import find_key
from musicrnn.errors import MusicWarning, OptionError, UnreadableError
from musicrnn.formats.limits import check_length
from musicrnn.formats.marks import marked_key
from musicrnn.formats.reading import read_tunes
from musicrnn.piece import (
    MAX_PITCHED_PARTS,
    STEPS_PER_QUARTER,
    Key,
    Note,
    Piece,
    PlayedNote,
    Recording,
    Texture,
)

MAX_LINES = 48  # that are looked at; any more are the emptiest
_STUCK_QUARTERS = 256  # no note is meant to last so long
_PEDAL_QUARTERS = 8  # that the pedal keeps a note alive
_Value = TypeVar("_Value")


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

    def tick_at(self, step: float) -> int:
        """Return the Recording's tick at a step of the Piece. A pickup's bar may start below 0."""
        return self.grid.tick_at(self.cuts.restore(step) - self.shift_steps)

    def step_at(self, tick: float) -> float:
        return self.cuts.shorten(self.grid.step_at(tick) + self.shift_steps)


def read(
    path: Path | str,
    *,
    texture: Texture = "melody",
    track: str | None = None,
    keep_bars: bool = False,
) -> list[Piece]:
    """Return each tune of a MIDI, MusicXML, ABC or kern file. A bad one among others is skipped."""
    pieces = []
    problems: list[str] = []
    for tune in read_tunes(Path(path)):
        try:
            if isinstance(tune, UnreadableError):
                raise tune
            tidied = tidy(replace(tune, keep_bars=keep_bars), texture=texture, track=track)
            pieces.append(tidied.piece)
            problems += tidied.warnings
        except UnreadableError as error:
            problems.append(str(error))
    if not pieces:
        raise UnreadableError(f"{path}: {problems[0]}")
    for problem in problems:
        warnings.warn(f"{path}: {problem}", MusicWarning, stacklevel=2)
    return pieces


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
    keeps its key and its parts as they are.
    """
    if texture not in ("melody", "full"):
        raise OptionError(f'--texture "{texture}": not a texture. Try melody or full.')
    mended = list(recording.mended)
    own_key = marked_key(recording)
    lines, wanted = _lines(recording, None if track is None else str(track), mended)
    if all(line.part.is_drum for line in lines):
        if texture == "melody":
            raise UnreadableError(
                "has only drums. Add a part with a melody, or use --texture full."
            )
        return _drums_alone(recording, lines, mended, keep_silences)
    grid = fit_grid(recording, _played([n for x in lines if not x.part.is_drum for n in x.notes]))
    pitched = [_snapped(line, grid) for line in lines if not line.part.is_drum]
    is_own = own_key is not None and _fits_a_piece(lines, most_parts)
    if not is_own:
        pitched = _distinct(pitched, wanted, mended)
    notes = parts.as_notes(pitched)
    bars = _bars(recording, grid, notes)
    asked = [line for line in pitched if line.number in wanted]
    melody = parts.lead(asked or (pitched[:1] if is_own else pitched))
    if texture == "melody":
        kept = [_melody(melody, lines, mended)]
    elif is_own:
        kept = [melody, *(_snapped(line, grid) for line in lines if line.number != melody.number)]
    else:
        kept = _ensemble(melody, _pedalled(pitched, recording, grid, mended), most_parts, mended)
        kept += _drums(lines, grid)
    cuts = _cuts(kept, bars, grid, keep_silences=keep_silences, shrink=not is_own)
    piece, played = _piece(kept, bars, cuts, recording, grid)
    piece = replace(piece, key=own_key or find_key(notes, _signature(recording)))
    piece = _with_timeline(piece, recording, grid, bars.shift_steps, cuts, keep_silences)
    mended += ["long silences shortened"] * bool(cuts.spans)
    return Tidied(
        piece,
        recording,
        mended=tuple(dict.fromkeys((*mended, *grid.mended, *bars.mended))),
        warnings=grid.warnings,
        source=str(melody),
        is_polyphonic=parts.thickness(pitched) > 1.3,
        played=played,
        grid=grid,
        shift_steps=bars.shift_steps,
        cuts=cuts,
    )


def _drums_alone(
    recording: Recording, lines: Sequence[Line], mended: list[str], keep_silences: bool
) -> Tidied:
    grid = fit_grid(recording, _played([note for line in lines for note in line.notes]))
    kept = _drums(lines, grid)
    bars = _bars(replace(recording, keep_bars=True), grid, parts.as_notes(kept))
    cuts = _cuts(kept, bars, grid, keep_silences=keep_silences, shrink=True)
    piece, played = _piece(kept, bars, cuts, recording, grid)
    piece = _with_timeline(piece, recording, grid, bars.shift_steps, cuts, keep_silences)
    mended = list(dict.fromkeys((*mended, *grid.mended, *bars.mended)))
    return Tidied(
        piece, recording, tuple(mended), grid.warnings, str(kept[0]), False, played, grid,
        bars.shift_steps, cuts,
    )  # fmt: skip


def _with_timeline(
    piece: Piece, recording: Recording, grid: Grid, shift: int, cuts: Cuts, keep_silences: bool
) -> Piece:
    """Give a piece the file's changes of key and tempo and, if silences are kept, its length."""

    def changes(ticks: Sequence[tuple[int, _Value]]) -> list[tuple[int, _Value]]:
        moved = cuts.move(((round(grid.step_at(t)) + shift, v) for t, v in ticks), piece.end_steps)
        runs = [next(run) for _, run in itertools.groupby(moved, lambda pair: pair[1])]
        return runs if len(runs) > 1 else []

    if keep_silences:
        end = max(note.end_tick for track in recording.tracks for note in track.notes)
        if recording.from_score or recording.loop:
            end = max(end, recording.end_tick)
        overhang = 0 if recording.from_score else STEPS_PER_QUARTER // 2  # of a played note
        length = round(cuts.shorten(grid.step_at(end) + shift)) - overhang
        check_length(length / STEPS_PER_QUARTER)
        piece = replace(piece, length_steps=length)
        piece = replace(piece, length_steps=piece.end_steps).tightened()
    signatures, keys = changes(recording.keys), []
    pitched = [note for note in piece.notes if not piece.parts[note.part].is_drum]
    for (start, hint), (stop, _) in itertools.pairwise([*signatures, (piece.end_steps, Key())]):
        first, last = (bisect_left(pitched, t, key=lambda n: n.onset_steps) for t in (start, stop))
        keys.append((start, find_key(pitched[first:last], hint)))
    tempos = changes([(t, round(60e6 / us, 2)) for t, us in recording.tempos if us > 0])
    return replace(
        piece, key_changes=tuple(keys), tempo_changes=tuple(tempos) if grid.follows_file else ()
    )


def _lines(
    recording: Recording, track: str | None, mended: list[str]
) -> tuple[list[Line], set[int]]:
    """Return the lines, mended but still in ticks, and the numbers of those that `track` names."""
    lines = parts.gather(recording)
    if not lines:
        raise UnreadableError("has no notes. Add a part with a melody, or leave the file out.")
    wanted = {line.number for line in parts.named(lines, track)} if track is not None else set()
    if len(lines) > MAX_LINES:
        lines.sort(key=lambda x: (x.number not in wanted, x.part.is_drum, -len(x.notes), -x.height))
        mended.append(parts.surplus_words("left out", lines[MAX_LINES:]))
    quarter = recording.ticks_per_quarter
    lines = [replace(x, notes=_mend(x, quarter, mended)) for x in lines[:MAX_LINES]]
    return lines, wanted


def _fits_a_piece(lines: Sequence[Line], most_parts: int) -> bool:
    pitched = lines[:-1] if lines[-1].part.is_drum else lines
    return len(pitched) <= most_parts and not any(line.part.is_drum for line in pitched)


def _mend(line: Line, quarter: int, mended: list[str]) -> list[Heard]:
    single = repairs.merge_doubled(line.notes, slack=quarter / STEPS_PER_QUARTER / 2)
    apart = repairs.end_restruck(single)
    is_stuck = [note.end - note.start > _STUCK_QUARTERS * quarter for note in apart]
    if not line.part.is_drum:
        mended += ["doubled notes merged"] * (len(single) < len(line.notes))
        mended += ["overlapping notes of one pitch parted"] * (apart != single)
        mended += ["stuck notes ended"] * any(is_stuck)
    return [
        note._replace(end=note.start + 4 * quarter) if stuck else note
        for note, stuck in zip(apart, is_stuck, strict=True)
    ]


def _played(notes: Sequence[Heard]) -> list[PlayedNote]:
    return [PlayedNote(note.start, note.end, note.pitch, note.velocity) for note in notes]


def _snapped(line: Line, grid: Grid) -> Line:
    notes = (
        Heard(onset, note.pitch, onset + length, note.velocity, note.origins)
        for note, (onset, length) in zip(line.notes, grid.snap(_played(line.notes)), strict=True)
    )
    return replace(line, notes=repairs.end_restruck(repairs.merge_doubled(notes)))


def _distinct(lines: Sequence[Line], wanted: set[int], mended: list[str]) -> list[Line]:
    """Merge doubled tracks, and put the rest in an order that does not depend on the file's."""
    ordered = sorted(parts.high_to_low(lines), key=lambda line: line.number not in wanted)
    distinct = parts.merge_copies(ordered)
    mended += ["doubled tracks merged"] * (len(distinct) < len(lines))
    return parts.high_to_low(distinct)


def _bars(recording: Recording, grid: Grid, notes: Sequence[Note]) -> Bars:
    stated = recording.meters if grid.follows_file else ()
    meters = {round(grid.step_at(tick) / 3) * 3 if tick else 0: meter for tick, meter in stated}
    return find_bars(
        notes, list(meters.items()), trusted=recording.from_score or recording.keep_bars
    )


def _signature(recording: Recording) -> Key | None:
    """Return the key signature that holds when the music begins."""
    first = min(track.notes[0].start_tick for track in recording.tracks if track.notes)
    begun = [key for tick, key in recording.keys if tick <= first]
    return begun[-1] if begun else next((key for _, key in recording.keys), None)


def _melody(line: Line, lines: Sequence[Line], mended: list[str]) -> Line:
    notes = [line.notes[i] for i in sorted(melody_line(parts.as_notes([line])))]
    mended += ["melody drawn out of chords"] * (len(notes) < len(line.notes))
    mended += ["drums set aside"] * any(other.part.is_drum for other in lines)
    part = replace(line.part, name=line.part.name or "Melody")
    return replace(line, notes=repairs.one_at_a_time(notes), part=part)


def _pedalled(
    lines: Sequence[Line], recording: Recording, grid: Grid, mended: list[str]
) -> list[Line]:
    """Turn the sustain pedal into note length."""
    pedals = repairs.pedal_changes(recording)
    starts = sorted({note.start for line in lines for note in line.notes})
    held = []
    for line in lines:
        steps = [grid.step_at(tick) for tick in pedals.get(line.channel, ())]
        pedal = repairs.pedal_on_grid(steps, starts)
        notes = repairs.sustain(line.notes, pedal, _PEDAL_QUARTERS * STEPS_PER_QUARTER)
        mended += ["pedal turned into note length"] * (notes != line.notes)
        held.append(replace(line, notes=notes))
    return held


def _ensemble(
    melody: Line, lines: Sequence[Line], most_parts: int, mended: list[str]
) -> list[Line]:
    """Return the pitched parts of the full texture: the melody, then from high to low."""
    melody = next(line for line in lines if line.number == melody.number)
    others, surplus = parts.drop_surplus([line for line in lines if line is not melody], most_parts)
    mended += surplus
    if not others and parts.is_two_handed(melody):
        melody, *others = parts.split_hands(melody)
        mended.append("keyboard split into two hands")
    lines = parts.name_voices([melody, *parts.high_to_low(others)])
    thinned = [replace(line, notes=repairs.thin_clusters(line.notes)) for line in lines]
    is_thinned = any(len(a.notes) < len(b.notes) for a, b in zip(thinned, lines, strict=True))
    mended += ["clusters thinned"] * is_thinned
    return thinned


def _drums(lines: Sequence[Line], grid: Grid) -> list[Line]:
    """Return all the drums as one line, if there are any."""
    drums = [line for line in lines if line.part.is_drum]
    if not drums:
        return []
    kit = max(drums, key=lambda line: (len(line.notes), line.part.program))
    strokes = sorted(note for line in drums for note in line.notes)
    notes = repairs.thin_clusters(_snapped(replace(kit, notes=strokes), grid).notes)
    return [replace(kit, notes=repairs.drum_lengths(notes), part=replace(kit.part, name="Drums"))]


def _cuts(
    lines: Sequence[Line], bars: Bars, grid: Grid, *, keep_silences: bool, shrink: bool
) -> Cuts:
    meters, shift = [(0, bars.meter), *bars.changes], bars.shift_steps
    spans = [(note.start + shift, note.end + shift) for line in lines for note in line.notes]
    cuts = find_cuts(spans, meters)
    if keep_silences:  # half a beat's grace, for a file whose beat is a little off its zero
        start = round(grid.step_at(0)) + shift + STEPS_PER_QUARTER // 2
        cuts = Cuts(min(cuts.zero, bar_line(meters, start)))
    elif not shrink:
        cuts = Cuts(cuts.zero)
    check_length(cuts.shorten(max(end for _, end in spans)) / STEPS_PER_QUARTER)
    return cuts


def _piece(
    lines: Sequence[Line], bars: Bars, cuts: Cuts, recording: Recording, grid: Grid
) -> tuple[Piece, tuple[Origins, ...]]:
    """Put the lines in bars, and say where each note came from."""
    shift = bars.shift_steps
    heard = sorted((n.start, i, n.pitch, n) for i, line in enumerate(lines) for n in line.notes)
    notes = tuple(
        Note(round(cuts.shorten(start + shift)), note.end - start, pitch, part, note.velocity)
        for start, part, pitch, note in heard
    )
    end = max(note.end_steps for note in notes)
    moved = cuts.move([(cuts.zero, bars.meter), *bars.changes], end)
    first, *changes = (next(run) for _, run in itertools.groupby(moved, lambda pair: pair[1]))
    chords = ((round(grid.step_at(tick)) + shift, chord) for tick, chord in recording.chords)
    piece = Piece(
        notes,
        meter=first[1],
        tempo_bpm=grid.tempo_bpm,
        parts=tuple(replace(line.part, name=line.name) for line in lines),
        meter_changes=tuple(changes),
        chords=tuple(cuts.move(chords, end)),
        title=recording.title,
        loop=recording.loop,
    )
    return piece, tuple(note.origins for *_, note in heard)
