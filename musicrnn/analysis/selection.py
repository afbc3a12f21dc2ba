"""Bars and parts of a user's file as they name them, and where those lie in the tidied piece."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from musicrnn.analysis.assembly import last_tick
from musicrnn.analysis.parts.lines import Line
from musicrnn.analysis.parts.players import gather
from musicrnn.analysis.tidy import Tidied
from musicrnn.errors import OptionError, quoted
from musicrnn.parsing.choices import squeeze
from musicrnn.piece import STEPS_PER_QUARTER, Meter, Piece, Recording

Stretch = tuple[int, int]  # a start and an end, in steps


def file_bar_lines(recording: Recording) -> list[int]:
    """Return the ticks of the bar lines that a sequencer shows."""
    end = last_tick(recording)
    grain = recording.ticks_per_quarter / 8  # a meter that is a tick late makes no bar of its own
    stated = {round(round(tick / grain) * grain): meter for tick, meter in recording.meters}
    meters = sorted(({0: Meter()} | stated).items())
    lines: list[int] = []
    for (start, meter), (stop, _) in pairwise([*meters, (end, Meter())]):
        bar_ticks = max(1, recording.ticks_per_quarter * 4 * meter.numerator // meter.denominator)
        lines += range(start, min(stop, end), bar_ticks)[: 1_000_000 - len(lines)]
        if stop >= end:
            return [*lines, lines[-1] + bar_ticks]
    return lines


def stretch_of_bars(tidied: Tidied, bars: tuple[int, int]) -> Stretch:
    """Return the steps that the file's own bars cover."""
    (first, last), lines = bars, file_bar_lines(tidied.recording)
    if last >= len(lines):
        raise OptionError(f"the file has only {len(lines) - 1} bars.", bars=f"{first}-{last}")
    edges: list[int] = []
    for tick in lines[first - 1], lines[last]:
        step = tidied.step_at(tick)
        # Where the beat is off the file's bar lines, stay inside them, on a sixteenth note.
        on_grid = round(step) if abs(step - round(step / 3) * 3) < 0.5 else None
        edges.append(on_grid if on_grid is not None else int(step // 6 + (not edges)) * 6)
    start, end = max(edges[0], 0), edges[1]
    if end <= start:
        raise OptionError("these lie before the music begins.", bars=f"{first}-{last}")
    return start, end


def named_lines(tidied: Tidied, name: str) -> list[Line]:
    """Return the lines that `--only` means by a name or number that `inspect` shows."""
    lines, text = gather(tidied.recording), squeeze(name)
    found = (
        [line for line in lines if text in ("drum", "drums") and line.part.is_drum]
        or [line for line in lines if text in (str(line.number), squeeze(line.name))]
        or [line for line in lines if text == "melody" and str(line) == tidied.source]
        or [line for line in lines if text and not text.isdigit() and text in squeeze(line.name)]
    )
    if not found:
        listed = ", ".join(map(str, lines[:16]))
        raise OptionError(f"no such part. Choose from: {listed}.", only=quoted(name))
    return found


def named_parts(tidied: Tidied, names: Sequence[str]) -> list[int]:
    """Return the parts of the piece that hold those lines."""
    parts, pairs = set[int](), list(zip(tidied.piece.notes, tidied.played, strict=True))
    for name in names:
        found = named_lines(tidied, name)
        wanted = {origin for line in found for note in line.notes for origin in note.origins}
        held = {note.part for note, origins in pairs if not wanted.isdisjoint(origins)}
        if not held:
            raise OptionError(
                "this style leaves that part out, so it cannot write it.", only=quoted(name)
            )
        parts |= held
    return sorted(parts)


def changed_parts(before: Recording, after: Recording) -> list[str]:
    """Name the parts whose notes differ."""

    def parts(recording: Recording) -> dict[str, list[tuple[int, ...]]]:
        return {str(line): [note[:3] for note in line.notes] for line in gather(recording)}

    old = parts(before)
    return [name for name, notes in parts(after).items() if notes != old.get(name)]


def occupied_pitches(tidied: Tidied) -> dict[int, list[Stretch]]:
    """Return the steps at which other notes of the melody's own track and channel sound."""
    pairs = zip(tidied.piece.notes, tidied.played, strict=True)
    melody = {origin for note, origins in pairs if note.part == 0 for origin in origins}
    number, index = min(melody)
    notes, occupied = tidied.recording.tracks[number].notes, defaultdict(list)
    for i, note in enumerate(notes):
        if (number, i) not in melody and note.channel == notes[index].channel:
            start, end = tidied.step_at(note.start_tick), tidied.step_at(note.end_tick)
            occupied[note.pitch].append((math.floor(start) - 1, math.ceil(end)))
    return dict(occupied)


def whole_bars(tidied: Tidied) -> Piece:
    """Return the piece up to the bar line at which the file ends. A note may overhang a little."""
    recording, piece = tidied.recording, tidied.piece
    overhang = 0.5 if recording.from_score else STEPS_PER_QUARTER / 2
    last_onset = piece.notes[-1].onset_steps if piece.notes else 0
    end = max(tidied.step_at(last_tick(recording)) - overhang, last_onset + 1)
    end = replace(piece, notes=(), length_steps=math.ceil(end)).end_steps
    notes = (
        n if n.end_steps <= end else replace(n, length_steps=end - n.onset_steps)
        for n in piece.notes
    )
    return replace(piece, notes=tuple(notes), length_steps=end)
