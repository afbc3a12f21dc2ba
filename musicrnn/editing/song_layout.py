"""Lay the user's bars out as the sections of a song, with empty bars for those that are new."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeVar

from musicrnn.analysis import selection
from musicrnn.analysis.excerpts import moved_pitch
from musicrnn.analysis.style.bars import music_start
from musicrnn.analysis.tidy import Tidied
from musicrnn.chart.modulation import key_of
from musicrnn.chart.sections import Section, inherited, usual_lengths
from musicrnn.errors import OptionError, cure, warn
from musicrnn.formats.limits import check_length, check_notes
from musicrnn.formats.marks import key_mark
from musicrnn.formats.messages import MARKER, SYSEX, belongs_to_a_note, text_event
from musicrnn.parsing.forms import BLUES, CHORUS, INTRO, USUAL_BARS, VERSE, Form, section_kind
from musicrnn.piece import STEPS_PER_QUARTER, Chord, Event, Meter, Recording, Track, without_repeats

_EARLY_STEPS = 3  # by which a played note may come before the bar that it belongs to
_Value = TypeVar("_Value")


class Placed(NamedTuple):
    """A section of the song, and the stretch of the file that it is, if any."""

    section: Section
    meters: tuple[Meter, ...]
    stretch: selection.Stretch | None


def settled_form(tidied: Tidied, form: Form) -> Form:
    """Return a form that says which of its sections are the file's, once it is seen to fit."""
    if form[0].kind == BLUES:
        raise OptionError("name the sections.", cure("use {}", genre=BLUES), form=True)
    form = inherited(form if any(h.source for h in form) else _with_sources(tidied, form))
    place_sections(tidied, form)
    return form


def place_sections(tidied: Tidied, form: Form) -> list[Placed]:
    piece = selection.whole_bars(tidied)
    placed, start = [], 0
    for heading, bars in zip(form, usual_lengths(form, {}), strict=True):
        stretch = _stretch(tidied, heading.source) if heading.source else None
        meters = (piece.measures[-1][1],) * bars
        if stretch:
            meters = tuple(meter for line, meter in piece.measures if line in range(*stretch))
        if heading.bars not in (None, len(meters)):
            cause = f"{heading.label} is {len(meters)} bars of the file, and not {heading.bars}."
            raise OptionError(cause, form=True)
        if key_of(heading, piece.key).mode != piece.key.mode:
            cause = f"the music is in {piece.key}, and {heading.label} must keep that mode."
            raise OptionError(cause, form=True)
        lines = tuple(accumulate((meter.bar_steps for meter in meters), initial=start))
        placed.append(Placed(Section(heading, lines), meters, stretch))
        start = lines[-1]
    check_length(start / STEPS_PER_QUARTER)
    return placed


def _stretch(tidied: Tidied, bars: tuple[int, int]) -> selection.Stretch:
    """Return the piece's whole bars that are nearest to those of the file."""
    try:
        edges = selection.stretch_of_bars(tidied, bars)
    except OptionError as error:
        raise OptionError(error.cause, form=True) from None
    lines = selection.whole_bars(tidied).bar_lines
    start, end = (min(lines, key=lambda line: abs(line - edge)) for edge in edges)
    if start == end:
        raise OptionError(f"bars {bars[0]}-{bars[1]} hold less than a bar of music.", form=True)
    return start, end


def _with_sources(tidied: Tidied, form: Form) -> Form:
    """Go by the file's markers. Without those, it is a verse or, if long, a verse and a chorus."""
    piece = selection.whole_bars(tidied)
    lines = piece.bar_lines
    first, end = lines.index(music_start(piece)), len(piece.measures)
    marks = [(sum(line < step for line in lines), name) for step, name in piece.sections]
    marked = pairwise([*marks, (end, "")])
    found = {section_kind(name): (a, b) for (a, name), (b, _) in reversed(list(marked)) if a < b}
    kinds = [*dict.fromkeys(heading.kind for heading in form if heading.kind != INTRO), INTRO]
    if not found.keys() & kinds:
        kinds.sort(key=lambda kind: kind not in (VERSE, CHORUS))
        is_long = end - first >= 2 * USUAL_BARS[VERSE] and len(kinds) > 2
        middle = first + round((end - first) / 8) * 4 if is_long else end
        found = dict(zip(kinds, ((first, middle), (middle, end))[: 1 + is_long], strict=False))
    file_lines = selection.file_bar_lines(tidied.recording)
    numbers = [bisect_right(file_lines, tidied.tick_at(line + _EARLY_STEPS)) for line in lines]
    sources = {k: (numbers[a], numbers[b] - 1) for k, (a, b) in found.items() if k in kinds}
    taken = " ".join(
        f"{kind}={a}-{b}" for kind, (a, b) in sorted(sources.items(), key=lambda s: s[1])
    )
    warn(f"names no bars of the file, so they are taken as {taken}.", form=True)
    return tuple(heading._replace(source=sources.get(heading.label)) for heading in form)


def song_recording(
    tidied: Tidied, placed: Sequence[Placed], chords: Sequence[tuple[int, Chord]]
) -> Recording:
    """Return the file's tracks in the song's order, on a steady beat. `chords` are the song's."""
    recording, piece, tidied = tidied.recording, tidied.piece, replace(tidied, swing=None)
    ticks = recording.ticks_per_quarter / STEPS_PER_QUARTER
    copies = [(p.stretch, p.section.start - p.stretch[0]) for p in placed if p.stretch]
    for before, this in pairwise(placed):  # a pickup leads in from an intro
        is_first = this.stretch and this.stretch[0] == music_start(piece) and piece.has_pickup
        if is_first and before.section.kind == INTRO and not before.stretch:
            copies.append(((0, music_start(piece)), this.section.start - music_start(piece)))
    check_notes(sum(n.onset_steps in range(*s) for s, _ in copies for n in piece.notes))

    def copied(timed: Iterable[tuple[int, _Value]]) -> Iterator[tuple[int, int, _Value]]:
        """Yield each thing's ticks in the song, each time with that of its section's end."""
        for tick, value in timed:
            step = tidied.step_at(tick)
            for (first, end), shift in copies:
                if first <= step + _EARLY_STEPS < end:
                    yield max(round((step + shift) * ticks), 0), round((end + shift) * ticks), value

    def track(old: Track) -> Track:
        notes = []
        for start, end, note in copied((note.start_tick, note) for note in old.notes):
            length = round(
                (tidied.step_at(note.end_tick) - tidied.step_at(note.start_tick)) * ticks
            )
            notes.append(replace(note, start_tick=start, end_tick=min(start + length, end)))
        first = old.notes[0].start_tick if old.notes else 0
        setup = [Event(0, e.data) for e in old.events if e.tick <= first and e.data[0] <= SYSEX]
        timed = (e for e in old.events if e.data[0] < SYSEX or belongs_to_a_note(e))
        events = [Event(at, data) for at, _, data in copied((e.tick, e.data) for e in timed)]
        events = sorted(dict.fromkeys(setup + events), key=lambda event: event.tick)
        return Track(old.name, tuple(sorted(notes)), tuple(events))

    def in_ticks(changes: Iterable[tuple[int, _Value]]) -> tuple[tuple[int, _Value], ...]:
        return tuple((round(step * ticks), value) for step, value in changes)

    first, *others = map(track, recording.tracks or (Track(),))
    names = in_ticks((p.section.start, p.section.label.capitalize()) for p in placed)
    marks = [*(text_event(at, MARKER, name) for at, name in names), *first.events]
    marks = [key_mark(piece.key)] * recording.is_chart + sorted(marks, key=lambda e: e.tick)
    meters = (bar for p in placed for bar in zip(p.section.lines, p.meters, strict=False))
    tempos = ((p.section.start, p.section.heading.tempo_bpm or piece.tempo_bpm) for p in placed)
    return replace(
        recording, tracks=(replace(first, events=tuple(marks)), *others), conductor=None,
        tempos=in_ticks(without_repeats((step, round(60e6 / bpm)) for step, bpm in tempos)),
        meters=in_ticks(without_repeats(meters)), keys=((0, piece.key),), chords=in_ticks(chords),
        end_tick=round(placed[-1].section.end * ticks), keep_bars=True, loop=False,
        loop_start_tick=0,
    )  # fmt: skip


def in_section_keys(recording: Recording, sections: Sequence[Section]) -> Recording:
    """Move each section of a song that was laid out in one key to the key that it asks for."""
    home, ticks = recording.keys[0][1], recording.ticks_per_quarter / STEPS_PER_QUARTER
    keys = [(round(s.start * ticks), key_of(s.heading, home)) for s in sections]

    def up(tick: int) -> int:
        key = next(key for at, key in reversed(keys) if at <= tick + _EARLY_STEPS * ticks)
        return (key.tonic - home.tonic + 5) % 12 - 5

    def track(old: Track) -> Track:
        notes = (
            n if n.is_drum else replace(n, pitch=moved_pitch(n.pitch, up(n.start_tick)))
            for n in old.notes
        )
        return replace(old, notes=tuple(notes))

    chords = tuple((tick, chord.moved(up(tick))) for tick, chord in recording.chords)
    tracks = tuple(map(track, recording.tracks))
    return replace(recording, tracks=tracks, chords=chords, keys=tuple(without_repeats(keys)))
