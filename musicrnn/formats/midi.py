"""MIDI bytes to a Recording, keeping every note and every other event."""

from __future__ import annotations

import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from musicrnn.errors import UnreadableError
from musicrnn.formats import messages
from musicrnn.formats.channels import with_sounds
from musicrnn.formats.charsets import charset_of
from musicrnn.formats.container import open_container
from musicrnn.formats.graces import with_graces_as_marks
from musicrnn.formats.limits import check_notes
from musicrnn.formats.maps import MAP_NAMES, read_maps
from musicrnn.formats.marks import read_marks
from musicrnn.formats.messages import END_OF_TRACK, TRACK_NAME, meta_type, program_change
from musicrnn.formats.midi_writing import midi_bytes
from musicrnn.piece import DRUM_CHANNEL, Event, PlayedNote, Recording, Track

__all__ = ["DEFAULT_TEMPO", "midi_bytes", "program_change", "read_midi"]

DEFAULT_TEMPO = 500_000  # microseconds a quarter note


def read_midi(data: bytes) -> Recording:
    """Read a MIDI file, mending what can be mended. The tracks of type 2 follow one another."""
    container = open_container(data)
    sources, mended = container.tracks, container.mended
    if container.midi_type == 2:
        sources = _in_turn(sources)
    maps = read_maps(event for source in sources for event in source)
    tempos = maps.tempos if container.division > 0 else tuple((0, t) for _, t in maps.tempos[:1])
    quarter = _ticks_per_quarter(container.division, tempos[0][1] if tempos else DEFAULT_TEMPO)
    texts = (messages.meta_data(e) for s in sources for e in s if meta_type(e) == TRACK_NAME)
    charset = charset_of(b"\n".join(texts))
    tracks = [_read_track(source, quarter, charset, mended) for source in sources]
    check_notes(sum(len(track.notes) for track in tracks))
    tracks = [with_graces_as_marks(track, quarter) for track in tracks]
    ends = [note.end_tick for track in tracks for note in track.notes]
    recording = Recording(
        with_sounds(tracks),
        quarter,
        tempos,
        maps.meters,
        maps.keys,
        end_tick=max([0, *ends, *(source[-1].tick for source in sources if source)]),
        title=tracks[0].name if len(tracks) == 1 or not tracks[0].notes else "",
        mended=tuple(dict.fromkeys([*mended, *maps.mended])),
        charset=charset,
    )
    recording = read_marks(recording)
    first, *others = recording.tracks
    if first.notes or first.events:
        return recording
    return replace(recording, tracks=tuple(others), conductor=first)


def _in_turn(sources: Sequence[list[Event]]) -> list[list[Event]]:
    moved, start = [], 0
    for source in sources:
        moved.append([Event(start + event.tick, event.data) for event in source])
        start += source[-1].tick if source else 0
    return moved


def _ticks_per_quarter(division: int, first_tempo: int) -> int:
    if division < 0:  # ticks are fractions of a second, so the first tempo sizes the quarter
        frames = -(division >> 8)
        ticks_per_s = (29.97 if frames == 29 else frames) * (division & 0xFF)
        division = round(ticks_per_s * first_tempo / 1e6)
    if not 0 < division < 0x8000:
        raise UnreadableError("its header gives no usable unit of time. Export it again.")
    return division


def _read_track(source: Sequence[Event], quarter: int, charset: str, mended: list[str]) -> Track:
    presses: dict[tuple[int, int], list[Event]] = defaultdict(list)
    releases: dict[tuple[int, int], list[int]] = defaultdict(list)
    events = []
    for event in source:
        if messages.is_press(event):
            presses[event.data[0] & 0x0F, event.data[1]].append(event)
        elif messages.is_release(event):
            releases[event.data[0] & 0x0F, event.data[1]].append(event.tick)
        elif meta_type(event) not in MAP_NAMES and event.data[:2] != END_OF_TRACK[:2]:
            events.append(event)
    notes = []
    for channel, pitch in sorted({*presses, *releases}):
        struck, released = presses[channel, pitch], releases[channel, pitch]
        ends = _ends([press.tick for press in struck], released)
        for press, end in zip(struck, ends, strict=True):
            notes.append(PlayedNote(press.tick, end, pitch, press.data[2], channel))
        if ends is not released:
            spare = (Counter(released) - Counter(ends)).elements()
            events += [messages.release(tick, channel, pitch) for tick in spare]
    if any(note.end_tick < 0 and note.channel != DRUM_CHANNEL for note in notes):
        mended.append("unended notes closed")
    notes = _close(notes, source[-1].tick if source else 0, quarter)
    names = [text for e in events if (text := messages.text_of(e, TRACK_NAME, charset))]
    name = names[0] if names else ""
    # A name in another encoding, at a later tick or given twice stays as an event too.
    if names.count(name) == 1 and (named := messages.text_event(0, TRACK_NAME, name)) in events:
        events.remove(named)
    events.sort(key=lambda event: event.tick)
    return Track(name, tuple(notes), tuple(events), tuple(source))


def _ends(starts: list[int], releases: list[int]) -> list[int]:
    """Pair the presses of one key with its releases. An unended note gets -1."""
    if len(starts) == len(releases) and all(map(int.__le__, starts, releases)):
        return releases
    # One is missing or spare, and pairing in order would lengthen every note after it.
    following = (bisect.bisect_right(releases, start) for start in starts)
    return [releases[i] if i < len(releases) else -1 for i in following]


def _close(notes: list[PlayedNote], end_tick: int, ticks_per_quarter: int) -> list[PlayedNote]:
    """End each unended note where the next begins, or else with the track."""
    if any(note.end_tick < 0 for note in notes):
        ticks = sorted({end_tick, *(note.start_tick for note in notes)})
        later = dict(zip(ticks, [*ticks[1:], end_tick + ticks_per_quarter], strict=True))
        notes = [n if n.end_tick >= 0 else replace(n, end_tick=later[n.start_tick]) for n in notes]
    return sorted(notes, key=attrgetter("start_tick", "end_tick", "pitch", "velocity", "channel"))
