"""Put lines on a timeline as a Piece, with the file's keys, tempos, chords and length."""

from __future__ import annotations

import itertools
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from musicrnn.analysis.parts.lines import Line
from musicrnn.analysis.parts.repairs import Origins
from musicrnn.analysis.timing.timeline import Timeline
from musicrnn.analysis.tonality.key import find_key
from musicrnn.formats.limits import check_length
from musicrnn.formats.marks import section_marks
from musicrnn.piece import NO_CHORD, STEPS_PER_QUARTER, Key, Note, Piece, Recording, without_repeats


def assemble(
    lines: Sequence[Line], timeline: Timeline, recording: Recording, *, keep_silences: bool
) -> tuple[Piece, tuple[Origins, ...]]:
    """Return the Piece, its prevailing key not yet set, and where each note came from."""
    heard = sorted((n.start, i, n.pitch, n) for i, line in enumerate(lines) for n in line.notes)
    notes = tuple(
        Note(timeline.place(start), note.end - start, pitch, part, note.velocity)
        for start, part, pitch, note in heard
    )
    length = _length_steps(recording, timeline) if keep_silences else 0
    end = max([length, *(note.end_steps for note in notes)])
    (_, meter), *meter_changes = timeline.meters(end)
    piece = Piece(
        notes,
        meter=meter,
        tempo_bpm=timeline.grid.tempo_bpm,
        parts=tuple(replace(line.part, name=line.name) for line in lines),
        meter_changes=tuple(meter_changes),
        title=recording.title,
        loop=recording.loop,
        length_steps=length,
        sections=tuple(timeline.moved(section_marks(recording), end)),
        loop_start_steps=max(timeline.place(timeline.grid.step_at(recording.loop_start_tick)), 0)
        if recording.loop_start_tick
        else 0,
    )
    piece = replace(piece, length_steps=piece.end_steps).tightened()
    piece = piece.with_symbols(timeline.moved(recording.chords, end))
    bpm = ((tick, round(60e6 / us, 2)) for tick, us in recording.tempos if us > 0)
    tempos = without_repeats(timeline.moved(bpm, piece.end_steps))
    piece = replace(
        piece,
        key_changes=_key_changes(piece, timeline.moved(recording.keys, piece.end_steps)),
        tempo_changes=tuple(tempos) if len(tempos) > 1 and timeline.grid.follows_file else (),
    )
    return piece, tuple(note.origins for *_, note in heard)


def last_tick(recording: Recording) -> int:
    """Return where the last note ends, or the last bar of a score or a loop.

    A chord that comes later still lasts a beat at least, as far as the file goes.
    """
    ends = [note.end_tick for track in recording.tracks for note in track.notes]
    beat = recording.ticks_per_quarter
    ends += (min(t + beat, recording.end_tick) for t, c in recording.chords[-1:] if c != NO_CHORD)
    return max([*ends, recording.end_tick * (recording.from_score or recording.loop)])


def _length_steps(recording: Recording, timeline: Timeline) -> int:
    """Reach to the last note or chord, and to the end of a score or a loop."""
    end = last_tick(recording)
    overhang = 0 if recording.from_score else STEPS_PER_QUARTER // 2  # of a played note
    length = timeline.place(timeline.grid.step_at(end)) - overhang
    check_length(length / STEPS_PER_QUARTER)
    return length


def _key_changes(piece: Piece, stated: Sequence[tuple[int, Key]]) -> tuple[tuple[int, Key], ...]:
    """Hear a key under each of the file's key signatures, if it has several."""
    signatures, keys = without_repeats(stated), []
    if len(signatures) < 2:
        return ()
    pitched = [note for note in piece.notes if not piece.parts[note.part].is_drum]
    for (start, hint), (stop, _) in itertools.pairwise([*signatures, (piece.end_steps, Key())]):
        first, last = (bisect_left(pitched, t, key=lambda n: n.onset_steps) for t in (start, stop))
        keys.append((start, find_key(pitched[first:last], hint)))
    return tuple(keys)


def prevailing_key(notes: Sequence[Note], recording: Recording) -> Key:
    """Hear the key. A score's own is right if its tonic is heard and no note lies outside it."""
    stated = _opening_signature(recording)
    heard = find_key(notes, stated)
    if stated and recording.from_score and stated.tonic == heard.tonic:
        return stated if {note.pitch % 12 for note in notes} <= set(stated.scale) else heard
    return heard


def _opening_signature(recording: Recording) -> Key | None:
    """Return the key signature that holds when the music begins."""
    first = min(track.notes[0].start_tick for track in recording.tracks if track.notes)
    begun = [key for tick, key in recording.keys if tick <= first]
    return begun[-1] if begun else next((key for _, key in recording.keys), None)
