"""Reduce the notes of one staff, overlapping as they may, to one or two voices."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from musicrnn.piece import STEPS_PER_QUARTER, Note

_EIGHTH = STEPS_PER_QUARTER // 2
_BASS_BELOW = 55


@dataclass(frozen=True)
class Stem:
    """Notes that begin and end together in one voice, from the lowest up."""

    onset_steps: int
    end_steps: int
    notes: tuple[Note, ...]


def one_voice(notes: Iterable[Note]) -> list[Stem]:
    """Make a chord of whatever begins together, and end it where the next begins at the latest."""
    return _without_overlaps(_chords(notes))


def two_voices(notes: Iterable[Note], bar_lines: Sequence[int]) -> tuple[list[Stem], list[Stem]]:
    """Return an upper and a lower voice. The lower is used only while some note is held.

    A note stays held while the others move wholly above it or wholly below it. Any other overlap,
    which is mostly the pedal's doing, is cut short.
    """
    chords = _chords(notes)
    voices: tuple[list[Stem], list[Stem]] = ([], [])
    held_until, moving = 0, 0
    for index, chord in enumerate(chords):
        if chord.onset_steps >= held_until:
            above, below = (_held(chords, index, bar_lines, is_top=top) for top in (True, False))
            moving = 0
            if held := above or below:
                held_until, moving = held.end_steps, int(above is not None)
                voices[1 - moving].append(held)
                if not (others := [note for note in chord.notes if note not in held.notes]):
                    continue
                [chord] = _chords(others)
        voices[moving].append(chord)
    return _without_overlaps(voices[0]), _without_overlaps(voices[1])


def _chords(notes: Iterable[Note]) -> list[Stem]:
    ordered = sorted(notes, key=lambda note: (note.onset_steps, note.pitch, note.length_steps))
    chords = []
    for onset, together in itertools.groupby(ordered, key=lambda note: note.onset_steps):
        longest = tuple({note.pitch: note for note in together}.values())
        chords.append(Stem(onset, max(onset + 1, *(note.end_steps for note in longest)), longest))
    return chords


def _held(chords: list[Stem], index: int, bar_lines: Sequence[int], *, is_top: bool) -> Stem | None:
    """Return the top or bottom notes of a chord, if they deserve a voice of their own."""
    chord = chords[index]
    inwards = chord.notes[::-1] if is_top else chord.notes
    end = inwards[0].end_steps
    notes = list(itertools.takewhile(lambda note: note.end_steps == end, inwards))
    into_bar = chord.onset_steps - _bar_line(bar_lines, chord.onset_steps)
    is_alone = len(notes) == len(chord.notes)
    is_on_beat = into_bar % STEPS_PER_QUARTER == 0 or into_bar % (3 * _EIGHTH) == 0
    if (is_alone and not is_on_beat) or _is_in_pedalled_run(chords, index, end):
        return None
    bar_line = _bar_line(bar_lines, end)
    if bar_line > chord.onset_steps and end - bar_line < STEPS_PER_QUARTER:
        end = bar_line
    passing, end = _passing(chords, index + 1, notes[-1].pitch, end, is_top=is_top)
    # A lone note that rings on is only legato, unless it is a bass or a tune over other notes.
    is_bass = not is_top and notes[0].pitch < _BASS_BELOW
    if not passing or (is_alone and not is_bass and not (is_top and len(passing) > 1)):
        return None
    if end - passing[0] < min(_EIGHTH, passing[0] - chord.onset_steps):
        return None
    return Stem(chord.onset_steps, end, tuple(sorted(notes, key=lambda note: note.pitch)))


def _bar_line(bar_lines: Sequence[int], step: int) -> int:
    return bar_lines[bisect.bisect_right(bar_lines, step) - 1]


def _passing(
    chords: list[Stem], first: int, pitch: int, end: int, *, is_top: bool
) -> tuple[list[int], int]:
    """Return the onsets of the chords that pass clear of a held pitch, and where it must end."""
    onsets: list[int] = []
    for chord in (chords[index] for index in range(first, len(chords))):
        is_crossed = chord.notes[-1].pitch >= pitch if is_top else chord.notes[0].pitch <= pitch
        if chord.onset_steps >= end or is_crossed:
            return onsets, min(end, chord.onset_steps)
        onsets.append(chord.onset_steps)
    return onsets, end


def _is_in_pedalled_run(chords: list[Stem], index: int, end_steps: int) -> bool:
    """Under the pedal, one note after another rings on until the same moment."""
    neighbours = chords[max(index - 1, 0) : index + 3]
    return sum(all(n.end_steps == end_steps for n in c.notes) for c in neighbours) >= 3


def _without_overlaps(stems: list[Stem]) -> list[Stem]:
    result = []
    for stem, following in itertools.zip_longest(stems, stems[1:]):
        end = _readable_end(stem)
        if following and (
            following.onset_steps - stem.end_steps < 3 or following.onset_steps < end
        ):
            end = following.onset_steps
        result.append(replace(stem, end_steps=end))
    return result


def _readable_end(stem: Stem) -> int:
    """Round an end that would make a triplet of a plain rhythm, or the other way about."""
    onset, end = stem.onset_steps, stem.end_steps
    if onset % 6 == 0 and end - onset < 4:  # a staccato, which needs no 32nd rest after it
        return onset + 6
    if onset % 3 or (onset % _EIGHTH == 0 and end - onset in (4, 8, 16)):
        unit = 8 if onset % 8 == end % 8 == 0 else 4 if onset % 4 == 0 else 2
    else:
        unit = 3 if end % 3 == 0 else 6
    return -(-end // unit) * unit
