"""The user's own file: which steps its bars cover, and putting new notes into its tracks."""

from __future__ import annotations

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

from musicrnn.analysis.tidy import Tidied
from musicrnn.composing.accents import accented
from musicrnn.composing.around import Stretch
from musicrnn.composing.plan import Plan
from musicrnn.errors import OptionError
from musicrnn.parsing.choices import plain
from musicrnn.piece import Meter, Note, PlayedNote, Recording


def parse_bars(bars: str | int | tuple[int, int]) -> tuple[int, int]:
    """Read `5-8`, `5:8`, `5 to 8` or `5`."""
    text = "-".join(map(str, bars)) if isinstance(bars, tuple) else plain(str(bars))
    match = re.fullmatch(r"([0-9]{1,6})(?: ?(?:-|:|\.\.|to) ?([0-9]{1,6}))?", text)
    if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
        raise OptionError(f'--bars "{text}": give a first and a last bar from 1 on, as in 5-8.')
    return int(match[1]), int(match[2] or match[1])


def file_bar_lines(recording: Recording) -> list[int]:
    """Return the ticks of the bar lines that a sequencer shows, up to the last note's end."""
    end = max(note.end_tick for track in recording.tracks for note in track.notes)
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


def stretch_of_bars(tidied: Tidied, bars: str | int | tuple[int, int]) -> Stretch:
    """Return the steps that the file's own bars cover."""
    (first, last), lines = parse_bars(bars), file_bar_lines(tidied.recording)
    if last >= len(lines):
        raise OptionError(f"--bars {first}-{last}: the file has only {len(lines) - 1} bars.")
    edges: list[int] = []
    for tick in lines[first - 1], lines[last]:
        step = tidied.step_at(tick)
        # Where the beat is off the file's bar lines, stay inside them, on a sixteenth note.
        on_grid = round(step) if abs(step - round(step / 3) * 3) < 0.5 else None
        edges.append(on_grid if on_grid is not None else int(step // 6 + (not edges)) * 6)
    start, end = max(edges[0], 0), edges[1]
    if end <= start:
        raise OptionError(f"--bars {first}-{last}: these lie before the music begins.")
    return start, end


def occupied_pitches(tidied: Tidied) -> dict[int, list[Stretch]]:
    """Return the steps at which other notes of the melody's own track and channel sound."""
    pairs = zip(tidied.piece.notes, tidied.played, strict=True)
    own = {origin for note, origins in pairs if note.part == 0 for origin in origins}
    number, index = min(own)
    notes, occupied = tidied.recording.tracks[number].notes, defaultdict(list)
    for i, note in enumerate(notes):
        if (number, i) not in own and note.channel == notes[index].channel:
            start, end = tidied.step_at(note.start_tick), tidied.step_at(note.end_tick)
            occupied[note.pitch].append((math.floor(start) - 1, math.ceil(end)))
    return dict(occupied)


def _is_new(plan: Plan, note: Note) -> bool:
    spans = plan.spans[plan.players[note.part].role]
    span = spans[bisect_right(spans, note.onset_steps, key=lambda span: span.start) - 1]
    return not span.is_supplied and note.onset_steps < span.end


def splice(tidied: Tidied, plan: Plan, notes: Sequence[Note]) -> Recording:
    """Take the old notes out of the user's tracks, and put a take's new ones where they were."""
    recording = tidied.recording
    gone: set[tuple[int, int]] = set()
    sources: dict[int, list[tuple[int, int, PlayedNote]]] = defaultdict(list)
    for note, origins in zip(tidied.piece.notes, tidied.played, strict=True):
        track, index = origins[0]
        sources[note.part].append((note.onset_steps, track, recording.tracks[track].notes[index]))
        if _is_new(plan, note):
            gone.update(origins)
    tracks = [
        [note for index, note in enumerate(track.notes) if (number, index) not in gone]
        for number, track in enumerate(recording.tracks)
    ]
    added: list[tuple[int, PlayedNote]] = []
    for note in (note for note in notes if _is_new(plan, note)):
        own = sources[note.part]
        near = max(bisect_right(own, note.onset_steps, key=lambda source: source[0]) - 1, 0)
        loudness = fmean(played.velocity for *_, played in own[max(near - 4, 0) : near + 5])
        [stressed] = accented([replace(note, velocity=round(loudness), part=-1)], plan.frame)
        start, end = max(tidied.tick_at(note.onset_steps), 0), tidied.tick_at(note.end_steps)
        _, track, like = own[near]
        added.append(
            (
                track,
                PlayedNote(start, end, note.pitch, stressed.velocity, like.channel, like.program),
            )
        )
    for track, played in _clear_of(tracks, added):
        tracks[track].append(played)
    changed = zip(recording.tracks, tracks, strict=True)
    return replace(recording, tracks=tuple(replace(t, notes=tuple(sorted(n))) for t, n in changed))


def _clear_of(
    tracks: Sequence[Sequence[PlayedNote]], added: Sequence[tuple[int, PlayedNote]]
) -> list[tuple[int, PlayedNote]]:
    """Shorten or drop new notes that would cut off a kept one of the same pitch and channel."""
    kept = defaultdict(list)
    for number, notes in enumerate(tracks):
        for note in notes:
            kept[number, note.channel, note.pitch].append(note)
    cleared = []
    for track, note in added:
        rivals = kept[track, note.channel, note.pitch]
        after = bisect_right(rivals, note.start_tick, key=lambda rival: rival.start_tick)
        start = max(note.start_tick, rivals[after - 1].end_tick if after else 0)
        end = min(note.end_tick, rivals[after].start_tick if after < len(rivals) else note.end_tick)
        if end > start:
            cleared.append((track, replace(note, start_tick=start, end_tick=end)))
    return cleared
