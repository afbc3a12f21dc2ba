"""Put new notes into the user's file, which is otherwise untouched."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low

from musicrnn.analysis.tidy import Tidied
from musicrnn.arrangement.arrangement import Arrangement, Job
from musicrnn.errors import MusicError, counted
from musicrnn.formats.graces import without_lost_graces
from musicrnn.formats.midi import program_change
from musicrnn.formats.mixing import balanced
from musicrnn.formats.strums import strummed
from musicrnn.piece import DRUM_CHANNEL, Event, Piece, PlayedNote, Recording, Track

_CONTROL, _BEND = 0xB0, 0xE0
_LEVELS, _PEDAL = (7, 11), 64  # controllers: volume and expression, and the sustain pedal
_RESTING = {bytes((_CONTROL, _PEDAL)): b"\0", bytes((_BEND,)): b"\0\x40"}
_CLOSING_BARS = 2  # in which a slower tempo is a last ritardando


def splice(tidied: Tidied, arrangement: Arrangement, written: Piece) -> Recording:
    """Take the old notes out of the user's tracks, and put the new ones where they were."""
    recording = tidied.recording
    gone: set[tuple[int, int]] = set()
    # Where each part's notes came from, under the part, and for drums under the drum too.
    sources: dict[object, list[tuple[int, Sequence[tuple[int, int]]]]] = defaultdict(list)
    for note, origins in zip(tidied.piece.notes, tidied.played, strict=True):
        sources[note.part].append((note.onset_steps, origins))
        if written.parts[note.part].is_drum:
            sources[note.part, note.pitch].append((note.onset_steps, origins))
        if arrangement.span_at(note.part, note.onset_steps):
            gone.update(origins)
    tracks = [
        [note for index, note in enumerate(track.notes) if (number, index) not in gone]
        for number, track in enumerate(recording.tracks)
    ]
    added: list[tuple[int, PlayedNote]] = []
    for note in (
        note for note in written.notes if arrangement.span_at(note.part, note.onset_steps)
    ):
        found = sources.get((note.part, note.pitch)) or sources[note.part]
        near = max(bisect_right(found, note.onset_steps, key=lambda source: source[0]) - 1, 0)
        start, end = max(tidied.tick_at(note.onset_steps), 0), tidied.tick_at(note.end_steps)
        for track, index in dict(found[near][1]).items():  # several, where tracks double each other
            like = recording.tracks[track].notes[index]
            pitch = min(max(note.pitch - like.sounding_pitch + like.pitch, 0), 127)
            new = replace(like, start_tick=start, end_tick=end, pitch=pitch)
            added.append((track, replace(new, velocity=note.velocity)))
    for track, played in _clear_of(tracks, added):
        tracks[track].append(played)
    changed = zip(recording.tracks, tracks, strict=True)
    if arrangement.chart.is_strict and recording.chords and arrangement.job is not Job.EXTEND:
        recording = with_chords(tidied, written, arrangement.start, arrangement.end)
    spliced = (without_lost_graces(replace(t, notes=tuple(sorted(n))), t) for t, n in changed)
    return replace(recording, tracks=tuple(spliced))


def with_chords(tidied: Tidied, piece: Piece, start: int, end: int) -> Recording:
    """Return the Recording with the chords that a piece has between two steps."""
    first, last = tidied.tick_at(start), tidied.tick_at(end)
    before = {tick: chord for tick, chord in tidied.recording.chords if tick < first}
    after = {max(tick, last): chord for tick, chord in tidied.recording.chords}
    new = {max(tidied.tick_at(at), first, 0): chord for at, chord in piece.symbols if at < end}
    chords = before | new | (after if end < piece.end_steps else {})
    return replace(tidied.recording, chords=tuple(chords.items()))


def append(tidied: Tidied, arrangement: Arrangement, written: Piece) -> Recording:
    """Splice new bars on at the end, and undo there what closed the old ones: a fade, the pedal."""
    recording, join = splice(tidied, arrangement, written), tidied.tick_at(arrangement.start)
    chords = [
        (tidied.tick_at(step), chord)
        for step, chord in written.symbols
        if step >= arrangement.start
    ]
    closing = tidied.tick_at(arrangement.start - _CLOSING_BARS * written.measures[-1][1].bar_steps)
    tempos, earlier = recording.tempos, [us for tick, us in recording.tempos if tick <= closing]
    if earlier and tempos[-1][0] < join and tempos[-1][1] > earlier[-1]:
        tempos += ((join, earlier[-1]),)
    return replace(
        recording, tempos=tempos, tracks=tuple(_resumed(track, join) for track in recording.tracks),
        chords=(*recording.chords, *(chords if recording.chords else ())),
        end_tick=max(recording.end_tick, tidied.tick_at(arrangement.end)),
    )  # fmt: skip


def _resumed(track: Track, join: int) -> Track:
    histories: dict[bytes, list[Event]] = defaultdict(list)
    for event in track.events:
        if event.tick <= join and (kind := event.data[0] & 0xF0) in (_CONTROL, _BEND):
            histories[event.data[: 2 if kind == _CONTROL else 1]].append(event)
    resets, starts = [], [note.start_tick for note in track.notes if note.start_tick < join]
    for head, events in histories.items():
        last = events[-1].data[len(head) :]
        value = _RESTING.get(bytes((head[0] & 0xF0, *head[1:])), last)
        if head[-1] in _LEVELS and starts:  # as most of the track's notes had it
            ticks = [event.tick for event in events]
            usual = median_low(events[max(bisect_right(ticks, t) - 1, 0)].data[2:] for t in starts)
            value = max(usual, last)
        resets += [Event(join, head + value)] * (value != last)
    return replace(track, events=tuple(sorted((*track.events, *resets), key=lambda e: e.tick)))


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


def add_tracks(tidied: Tidied, arranged: Piece) -> Recording:
    """Give the Recording the chords of `arranged`, and a track, mixed in, for each new part."""
    recording, added = tidied.recording, range(len(tidied.piece.parts), len(arranged.parts))
    channels = iter(free_channels(recording, sum(not arranged.parts[i].is_drum for i in added)))
    tracks = [
        _track(tidied, arranged, i, DRUM_CHANNEL if arranged.parts[i].is_drum else next(channels))
        for i in added
    ]
    chords = {max(tidied.tick_at(step), 0): chord for step, chord in arranged.symbols}
    ends = (note.end_tick for track in tracks for note in track.notes)
    whole = replace(
        recording,
        tracks=(*recording.tracks, *tracks),
        chords=tuple(chords.items()),
        end_tick=max([recording.end_tick, *ends]),
    )
    return balanced(whole, given=len(recording.tracks))


def free_channels(recording: Recording, needed: int) -> list[int]:
    """The channels that play no notes; first those on which nothing sets a pedal or a volume."""
    playing = {note.channel for track in recording.tracks for note in track.notes}
    statuses = {event.data[0] for track in recording.tracks for event in track.events}
    addressed = {status & 0x0F for status in statuses if status < 0xF0}
    free = set(range(16)) - playing - {DRUM_CHANNEL}
    if len(free) >= needed:
        return sorted(free, key=lambda channel: (channel in addressed, channel))
    raise MusicError(
        f"The file leaves {counted(len(free), 'MIDI channel')} free, and the new parts need"
        f" {needed}. Remove a part, or add fewer."
    )


def _track(tidied: Tidied, arranged: Piece, index: int, channel: int) -> Track:
    part, notes = arranged.parts[index], []
    for note in arranged.notes:
        if note.part == index:
            start, end = max(tidied.tick_at(note.onset_steps), 0), tidied.tick_at(note.end_steps)
            if start < end:
                notes.append(
                    PlayedNote(start, end, note.pitch, note.velocity, channel, part.program)
                )
    played = strummed(notes, part, tidied.recording.ticks_per_quarter)
    return Track(part.name, played, (program_change(0, channel, part.program),))
