"""Humdrum kern, read through music21."""

from __future__ import annotations

import contextlib
import io
import re
import warnings
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from musicrnn.errors import UnreadableError
from musicrnn.formats.layout import finish_bars, lay_out
from musicrnn.formats.limits import check_counts, check_notes
from musicrnn.formats.repeats import Bar, WrittenNote
from musicrnn.formats.signs import VELOCITIES, key_of, meter_of, ticks_of
from musicrnn.piece import Part, Recording

_SECTION_ORDER = "the order of sections (*>[...]) is not followed"


def split_kern(text: str) -> list[str]:
    """Cut before each line that opens spines, but for the first."""
    text = text.replace("\ufeff", "")
    starts = [match.start() for match in re.finditer(r"(?m)^\*\*", text)][1:]
    return [text[a:b] for a, b in zip([0, *starts], [*starts, len(text)], strict=True)]


def read_kern(text: str) -> Recording:
    if "**kern" not in text:
        raise UnreadableError("has no **kern spine. Save it as Humdrum kern.")
    check_notes(len(re.findall(r"\d\.*[a-gA-G]", text)))
    check_counts(re.findall(r"\*M(\d[\d+]*)", text))
    from music21 import converter  # slow to import

    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    with warnings.catch_warnings(), contextlib.redirect_stderr(io.StringIO()):
        warnings.simplefilter("ignore")  # music21's remarks are about engraving
        score: Any = converter.parseData("\n".join(_with_staves(lines)), format="humdrum")
    staves = list(score.parts)
    measures = [list(staff.getElementsByClass("Measure")) or [staff] for staff in staves]
    bars = [Bar() for _ in range(max(map(len, measures), default=0))]
    dynamics = [_dynamics(line) for line in measures]
    for track, line in enumerate(measures):
        marks = dynamics[track] or max(dynamics, key=len)
        for number, (bar, measure) in enumerate(zip(bars, line, strict=False)):
            _read_marks(bar, measure)
            graces: list[int] = []
            for element in (flat := measure.flatten()).notes:
                if element.duration.isGrace:
                    graces += (round(pitch.ps) for pitch in element.pitches[-1:])
                    continue
                start = ticks_of(flat.elementOffset(element))
                place = bisect_right(marks, (number, start, 128))
                _read_note(bar, element, start, track, marks[place - 1][2] if place else 80)
                if bar.notes and (graces or element.lyrics):
                    sung = tuple(map(_syllable, element.lyrics))
                    bar.notes[-1] = bar.notes[-1]._replace(syllables=sung, graces=tuple(graces))
                graces = []
    names = _names(lines)
    parts = [
        _part(staff, names[i] if len(names) == len(staves) else "")
        for i, staff in enumerate(staves)
    ]
    skipped = [_SECTION_ORDER] * bool(re.search(r"(?m)^\*>\[", text))
    title = score.metadata and (score.metadata.movementName or score.metadata.bestTitle)
    return lay_out(finish_bars(bars), parts, str(title or ""), skipped)


def _with_staves(lines: Sequence[str]) -> Sequence[str]:
    """music21 attaches words and dynamics only by `*staff`. They go with the notes to the left."""
    if any("*staff" in line for line in lines):
        return lines
    at = next((number for number, line in enumerate(lines) if line.startswith("**")), 0)
    staves = accumulate(int(kind == "**kern") for kind in lines[at].split("\t"))
    return [*lines[: at + 1], "\t".join(f"*staff{max(n, 1)}" for n in staves), *lines[at + 1 :]]


def _syllable(lyric: Any) -> str:
    return str(lyric.text or "") + "-" * (lyric.syllabic in ("begin", "middle"))


def _names(lines: Sequence[str]) -> list[str]:
    """Return the name that `*I"` gives each kern spine, from the right as music21 has them."""
    kinds, *rows = (line.split("\t") for line in lines if line.startswith("*"))
    names = [""] * len(kinds)
    for row in rows:
        if len(row) != len(kinds):  # a spine has split
            break
        names = [
            cell[3:] if cell[:3] == '*I"' else name for cell, name in zip(row, names, strict=True)
        ]
    return [name for name, kind in zip(names, kinds, strict=True) if kind == "**kern"][::-1]


def _part(staff: Any, name: str) -> Part:
    """A spine may give a class of instrument and then the instrument, which says more."""
    players = [p for p in staff.recurse().getElementsByClass("Instrument") if p.instrumentName]
    if not players:
        return Part(name)
    player = next((p for p in players if p.instrumentName != "Voice"), players[0])
    return Part(name or player.instrumentName, (player.midiProgram or 0) % 128)


def _dynamics(measures: Sequence[Any]) -> list[tuple[int, int, int]]:
    """Return the bar, tick and velocity of each mark."""
    return sorted(
        (number, ticks_of(mark.offset), VELOCITIES[mark.value])
        for number, measure in enumerate(measures)
        for mark in measure.recurse().getElementsByClass("Dynamic")
        if mark.value in VELOCITIES
    )


def _read_note(bar: Bar, element: Any, start: int, track: int, velocity: int) -> None:
    end = start + ticks_of(element.quarterLength)
    for note in getattr(element, "notes", [element]) if end > start else ():
        if note.isNote:
            is_tied = note.tie is not None and note.tie.type in ("start", "continue")
            bar.notes.append(
                WrittenNote(start, end, round(note.pitch.ps), track, is_tied, velocity)
            )


def _read_marks(bar: Bar, measure: Any) -> None:
    bar.ticks = max(bar.ticks, ticks_of(measure.highestTime))
    for mark in measure.recurse().getElementsNotOfClass("GeneralNote"):
        if "Repeat" in mark.classes and mark.direction == "start":
            bar.opens_repeat = True
        elif "Repeat" in mark.classes:
            bar.times = max(mark.times or 2, 2)
        elif "Barline" in mark.classes:
            bar.ends_section |= mark.type != "regular" and mark is not measure.leftBarline
        elif "TimeSignature" in mark.classes:
            bar.meter = bar.meter or meter_of(mark.numerator, mark.denominator)
        elif "KeySignature" in mark.classes and mark.sharps is not None:
            bar.key = key_of(mark.sharps, getattr(mark, "mode", None))
        elif "MetronomeMark" in mark.classes and (mark.number or mark.numberSounding):
            bar.tempos.append((ticks_of(mark.offset), mark.getQuarterBPM()))
