"""The first half of tidying, which every texture shares: a file's lines, its beat, bars and key."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from musicrnn.analysis.assembly import prevailing_key
from musicrnn.analysis.parts import ensemble
from musicrnn.analysis.parts.lines import Line, as_notes, lead, spans, thickness
from musicrnn.analysis.parts.melody import is_named_melody
from musicrnn.analysis.parts.players import sung
from musicrnn.analysis.timing.barlines import Bars
from musicrnn.analysis.timing.grid import Grid, fit_grid
from musicrnn.analysis.timing.timeline import lay_bars
from musicrnn.formats.marks import marked_key
from musicrnn.piece import Key, Recording

_BAND_PROGRAMS = 4  # so many instruments are not put together without heed to the bar lines


@dataclass(frozen=True)
class Draft:
    pitched: Sequence[Line]  # on the grid
    drums: Sequence[Line]  # still in ticks
    melody: Line  # one of `pitched`, or else all the drums on the grid
    grid: Grid
    bars: Bars
    key: Key | None
    is_ours: bool  # musicrnn wrote the file, so its parts stay as they are
    is_polyphonic: bool
    mended: tuple[str, ...]
    warnings: tuple[str, ...]


def draft_of(recording: Recording, track: str | None, most_parts: int) -> Draft:
    """Work the draft out once, however many ways a Recording is then tidied."""
    marked = marked_key(recording)
    asked = track, marked and most_parts
    if asked not in recording.drafts:
        recording.drafts[asked] = _draft(recording, track, most_parts, marked)
    draft: Draft = recording.drafts[asked]
    return draft


def _draft(recording: Recording, track: str | None, most_parts: int, marked: Key | None) -> Draft:
    mended, doubts = list(recording.mended), list(recording.warnings)
    lines, wanted = ensemble.mended_lines(recording, track, mended, doubts)
    played = [line for line in lines if not line.part.is_drum]
    drums = [line for line in lines if line.part.is_drum]
    # Drums alone have no harmony or tune to move a bar line by.
    timed = recording if played else replace(recording, keep_bars=True)
    grid = fit_grid(timed, spans(played), spans(drums))
    pitched = [ensemble.snapped(line, grid) for line in played]
    is_ours = marked is not None and _fits_a_piece(lines, most_parts)
    if pitched:
        wanted = wanted or ({played[0].number} if is_ours else _singers(played, recording))
        pitched = pitched if is_ours else ensemble.distinct(pitched, wanted, mended)
        melody = lead([line for line in pitched if line.number in wanted] or pitched)
    else:
        [melody] = ensemble.drum_part(drums, grid)
    notes = as_notes(pitched or [melody])
    is_band = bool(drums) or len({line.part.program for line in played}) >= _BAND_PROGRAMS
    return Draft(
        pitched,
        drums,
        melody,
        grid,
        lay_bars(timed, grid, notes, is_band=is_band),
        marked or (prevailing_key(notes, recording) if pitched else None),
        is_ours,
        is_polyphonic=bool(pitched) and thickness(pitched) > 1.3,
        mended=tuple(mended),
        warnings=(*doubts, *grid.warnings),
    )


def _fits_a_piece(lines: Sequence[Line], most_parts: int) -> bool:
    pitched = lines[:-1] if lines[-1].part.is_drum else lines
    return len(pitched) <= most_parts and not any(line.part.is_drum for line in pitched)


def _singers(lines: Sequence[Line], recording: Recording) -> set[int]:
    """Return the lines that the lyrics point to, unless the file names its melody."""
    return set() if any(is_named_melody(line.name) for line in lines) else sung(lines, recording)
