"""The parts that a Piece keeps of a file's lines: mended, on the grid, and the melody first."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from musicrnn.analysis.parts import repairs
from musicrnn.analysis.parts.lines import (
    Line,
    as_notes,
    drop_surplus,
    high_to_low,
    is_two_handed,
    merge_copies,
    name_voices,
    named,
    spans,
    split_hands,
    surplus_words,
)
from musicrnn.analysis.parts.melody import melody_line
from musicrnn.analysis.parts.players import gather, without_key_switches
from musicrnn.analysis.parts.repairs import Heard
from musicrnn.analysis.timing.barlines import Bars
from musicrnn.analysis.timing.grid import Grid
from musicrnn.analysis.timing.silences import next_bar_line
from musicrnn.errors import UnreadableError
from musicrnn.piece import MAX_LINES, STEPS_PER_QUARTER, Recording

_STUCK_QUARTERS = 256  # no note is meant to last so long
_PEDAL_QUARTERS = 8  # that the pedal keeps a note alive


def mended_lines(
    recording: Recording, track: str | None, mended: list[str], warnings: list[str]
) -> tuple[list[Line], set[int]]:
    """Return the lines, mended but still in ticks, and the numbers of those that `track` names."""
    lines = gather(recording)
    if not lines and recording.mended:
        cause = f"is damaged before its first note ({recording.mended[0]})."
        raise UnreadableError(f"{cause} Copy or download it again.")
    if not lines:
        raise UnreadableError("has no notes. Add a part with a melody, or leave the file out.")
    wanted = {line.number for line in named(lines, track)} if track is not None else set()
    if len(lines) > MAX_LINES:
        lines.sort(key=lambda x: (x.number not in wanted, x.part.is_drum, -len(x.notes), -x.height))
        mended.append(surplus_words("left out", lines[MAX_LINES:]))
    quarter = recording.ticks_per_quarter
    lines = [replace(x, notes=_mend(x, quarter, mended)) for x in lines[:MAX_LINES]]
    for i, line in enumerate(lines):
        if not (recording.from_score or line.part.is_drum):
            lines[i] = without_key_switches(line, quarter)
            if count := len(line.notes) - len(lines[i].notes):
                warnings.append(f"notes taken for key switches and left out: {count} of {line}")
    return lines, wanted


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


def snapped(line: Line, grid: Grid) -> Line:
    written = grid.snap(spans([line]), is_drum=line.part.is_drum)
    notes = (
        Heard(onset, note.pitch, onset + length, note.velocity, note.origins)
        for note, (onset, length) in zip(line.notes, written, strict=True)
    )
    return replace(line, notes=repairs.end_restruck(repairs.merge_doubled(notes)))


def distinct(lines: Sequence[Line], wanted: set[int], mended: list[str]) -> list[Line]:
    """Merge doubled tracks, and put the rest in an order that does not depend on the file's."""
    ordered = sorted(high_to_low(lines), key=lambda line: line.number not in wanted)
    unlike = merge_copies(ordered)
    mended += ["doubled tracks merged"] * (len(unlike) < len(lines))
    return high_to_low(unlike)


def melody_alone(line: Line, drums: Sequence[Line], mended: list[str]) -> Line:
    notes = [line.notes[i] for i in sorted(melody_line(as_notes([line])))]
    mended += ["melody drawn out of chords"] * (len(notes) < len(line.notes))
    mended += ["drums set aside"] * bool(drums)
    part = replace(line.part, name=line.part.name or "Melody")
    return replace(line, notes=repairs.one_at_a_time(notes), part=part)


def pedalled(
    lines: Sequence[Line], pedals: repairs.Pedals, grid: Grid, mended: list[str]
) -> list[Line]:
    """Turn the sustain pedal into note length."""
    starts = sorted({note.start for line in lines for note in line.notes})
    held = []
    for line in lines:
        if not (ticks := next((pedals[at] for at in line.channels if at in pedals), ())):
            held.append(line)
            continue
        steps = [grid.step_at(tick) for tick in ticks]
        pedal = repairs.pedal_on_grid(steps, starts)
        notes = repairs.sustain(line.notes, pedal, _PEDAL_QUARTERS * STEPS_PER_QUARTER)
        mended += ["pedal turned into note length"] * (notes != line.notes)
        held.append(replace(line, notes=notes))
    return held


def pitched_parts(
    melody: Line, lines: Sequence[Line], most_parts: int, mended: list[str]
) -> list[Line]:
    """Return the pitched parts of the full texture: the melody, then from high to low."""
    melody = next(line for line in lines if line.number == melody.number)
    others, surplus = drop_surplus([line for line in lines if line is not melody], most_parts)
    mended += surplus
    if not others and is_two_handed(melody):
        melody, *others = split_hands(melody)
        mended.append("keyboard split into two hands")
    lines = name_voices([melody, *high_to_low(others)])
    thinned = [replace(line, notes=repairs.thin_clusters(line.notes)) for line in lines]
    is_thinned = any(len(a.notes) < len(b.notes) for a, b in zip(thinned, lines, strict=True))
    mended += ["clusters thinned"] * is_thinned
    return thinned


def drum_part(drums: Sequence[Line], grid: Grid) -> list[Line]:
    """Return all the drums as one line, if there are any."""
    if not drums:
        return []
    kit = max(drums, key=lambda line: (len(line.notes), line.part.program))
    strokes = sorted(note for line in drums for note in line.notes)
    notes = repairs.thin_clusters(snapped(replace(kit, notes=strokes), grid).notes)
    return [replace(kit, notes=repairs.drum_lengths(notes), part=replace(kit.part, name="Drums"))]


def within_last_bar(drums: Line, bars: Bars) -> Line:
    """End the last strokes by the bar line, so that they add no bar to the piece."""
    shift = bars.shift_steps
    end = next_bar_line([(0, bars.meter), *bars.changes], drums.notes[-1].start + shift) - shift
    return replace(drums, notes=[repairs.ended(note, end) for note in drums.notes])
