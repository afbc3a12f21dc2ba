"""Chord and bass parts that play a piece's chords in a pattern."""

from __future__ import annotations

import bisect
import itertools
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from musicrnn.analysis.tonality.chords import Chords
from musicrnn.analysis.tonality.chroma import DOWN, STRONG, bar_beats
from musicrnn.errors import MusicError
from musicrnn.harmony import PATTERNS
from musicrnn.harmony.breaks import outside_breaks
from musicrnn.harmony.voicing import voice
from musicrnn.parsing.instruments import instrument_range
from musicrnn.piece import STEPS_PER_QUARTER, Meter, Note, Part, Piece

_CHORDS, _BASS = range(2)
_LOUDNESS = (0.64, 0.78)  # of the chords and of the bass, as shares of the melody's velocity
_ALONE_VELOCITY = 100  # stands for the melody's, where there is none
_OFF_BEAT_LOUDNESS = 0.88
_SHORTEST_PULSE_S = 0.17  # beats are not halved into anything quicker


class Stroke(NamedTuple):
    """A note of the accompaniment, in steps. `part` is _CHORDS or _BASS."""

    start: int
    end: int
    pitch: int
    part: int


# A pattern plays one stretch under one chord. It is given the chord's pitches, the bass, and the
# steps at which the stretch's pulses begin, followed by its end.
Pattern = Callable[[Sequence[int], int, Sequence[int]], list[Stroke]]


def _strike(pitches: Sequence[int], start: int, end: int) -> list[Stroke]:
    return [Stroke(start, end, pitch, _CHORDS) for pitch in pitches]


def _block(pitches: Sequence[int], bass: int, edges: Sequence[int]) -> list[Stroke]:
    return [Stroke(edges[0], edges[-1], bass, _BASS), *_strike(pitches, edges[0], edges[-1])]


def _broken(
    order: Sequence[int], pitches: Sequence[int], bass: int, edges: Sequence[int]
) -> list[Stroke]:
    """The bass is held, and the chord's notes, counted from the lowest, come in `order`."""
    line = [pitches[i] for i in order] if len(pitches) == 3 else pitches
    strokes = [Stroke(edges[0], edges[-1], bass, _BASS)]
    for (start, end), pitch in zip(itertools.pairwise(edges), itertools.cycle(line)):
        strokes.append(Stroke(start, end, pitch, _CHORDS))
    return strokes


def _waltz(pitches: Sequence[int], bass: int, edges: Sequence[int]) -> list[Stroke]:
    """The bass on the first pulse, and the chord, short, on each of the others."""
    strokes = [Stroke(edges[0], edges[-1], bass, _BASS)]
    for start, end in itertools.pairwise(edges[1:] if len(edges) > 2 else edges):
        is_long = end - start >= STEPS_PER_QUARTER
        strokes += _strike(pitches, start, (start + end) // 2 if is_long else end)
    return strokes


def _oom_pah(pitches: Sequence[int], bass: int, edges: Sequence[int]) -> list[Stroke]:
    """Bass, then chord. Three quick pulses are played long and short, as in a jig."""
    if len(edges) == 4 and edges[1] - edges[0] < STEPS_PER_QUARTER:
        edges = (edges[0], *edges[2:])
    low, *chord = _waltz(pitches, bass, edges)
    return [low._replace(end=edges[1]), *chord]


_PLAYERS: Sequence[Pattern] = (
    _block, partial(_broken, (0, 1, 2, 1)), partial(_broken, (0, 2, 1, 2)), _waltz, _oom_pah,
)  # fmt: skip
_PATTERNS = dict(zip(PATTERNS, _PLAYERS, strict=True))
_DANCES = (_waltz, _oom_pah)  # their bass goes to the fifth while a chord lasts


def default_pattern(meter: Meter) -> str:
    if meter.numerator == 3:
        return "waltz"
    return "oom-pah" if meter.numerator == 2 else "block" if meter.numerator == 4 else "arpeggio"


def accompany(piece: Piece, pattern: str | None = None, program: int = 0) -> Piece:
    """Add parts named Chords and Bass, finding chords first if the piece has none.

    `pattern` is one of PATTERNS, or else each bar's meter chooses. Both parts play `program`.
    """
    from musicrnn.harmony.harmoniser import find_chords  # which composing does not wait for

    melody = [n for n in piece.notes if n.part == 0 and not piece.parts[0].is_drum]
    if not (melody or piece.chords):
        raise MusicError("The piece has no melody to accompany. Choose one with pitched notes.")
    piece = replace(piece, chords=piece.chords or find_chords(piece))
    place = sum(not part.is_drum for part in piece.parts)  # drums stay last
    added = _notes(_strokes(piece, melody, pattern), piece, melody, place)
    if not piece.loop:  # a long pickup stays a pickup
        start = _first_onset(piece)
        added = (note for note in added if note.onset_steps >= start)
    added = iter(_within_range(added, *instrument_range(program)))
    kept = (replace(n, part=n.part + 2) if n.part >= place else n for n in piece.notes)
    parts = (Part("Chords", program), Part("Bass", program))
    return replace(
        piece,
        notes=(*kept, *outside_breaks(added, piece)),
        parts=(*piece.parts[:place], *parts, *piece.parts[place:]),
    )


def _within_range(notes: Iterable[Note], low: int, high: int) -> Iterable[Note]:
    """Move notes by octaves to where the instrument has them. Of two that then meet, one stays."""
    moved = {}
    for note in notes:
        pitch = note.pitch + 12 * (max(low - note.pitch + 11, 0) // 12)
        pitch -= 12 * (max(pitch - high + 11, 0) // 12)
        moved[note.onset_steps, pitch] = replace(note, pitch=pitch)
    return moved.values()


def _first_onset(piece: Piece) -> int:
    """Return the first note's step, or the first chord's if that is a bar or more before it."""
    chord = piece.chords[0][0] if piece.chords else 0
    note = piece.notes[0].onset_steps if piece.notes else chord
    return chord if note - chord >= piece.meter.bar_steps else note


def _played_chords(piece: Piece) -> Chords:
    """The chords that sound within the piece. In a loop, the last one also carries the pickup."""
    chords = {max(onset, 0): chord for onset, chord in piece.chords if onset < piece.end_steps}
    if piece.loop and chords:
        chords.setdefault(0, chords[max(chords)])
    return tuple(sorted(chords.items()))


def _strokes(piece: Piece, melody: list[Note], pattern: str | None) -> Iterator[Stroke]:
    chords = _played_chords(piece)
    if not chords:
        return
    onsets, voicings = [onset for onset, _ in chords], voice(chords, melody, piece.end_steps)
    hold = piece.end_steps if piece.loop else max(onsets[-1], _last_strong_beat(piece, melody))
    on_root = False
    for bar_start, meter in piece.measures:
        play = _PATTERNS.get(pattern or "") or _PATTERNS[default_pattern(meter)]
        groups, pulses = _rhythm(meter, piece.tempo_bpm, is_dance=play in _DANCES)
        on_root &= len(groups) == 1  # a bar with one bass note carries on from the bar before
        for edges in _stretches(bar_start, groups, pulses, onsets):
            if onsets[0] <= edges[0] < hold:
                chord = bisect.bisect_right(onsets, edges[0]) - 1
                on_root = not on_root or onsets[chord] == edges[0] or play not in _DANCES
                pitches, root, other = voicings[chord]
                yield from play(pitches, root if on_root else other, edges)
    if hold < piece.end_steps:
        start = max(hold, _first_onset(piece))  # nothing sounds before the first note
        yield from _block(voicings[-1].pitches, voicings[-1].bass, (start, piece.end_steps))


def _strong_beats(meter: Meter) -> list[int]:
    return [offset for offset, accent in bar_beats(meter) if accent in (DOWN, STRONG)]


def _last_strong_beat(piece: Piece, melody: list[Note]) -> int:
    """The strong beat on which the melody's last note falls, or the one before it.

    Chords that go on for a bar or more without the melody end on the last bar line.
    """
    last = max([piece.bar_lines[-2], *(note.onset_steps for note in melody[-1:])])
    if melody and melody[-1].end_steps > piece.bar_lines[-2]:
        last = melody[-1].onset_steps
    strong = (start + offset for start, meter in piece.measures for offset in _strong_beats(meter))
    return max(beat for beat in strong if beat <= last)


def _rhythm(meter: Meter, tempo_bpm: float, *, is_dance: bool) -> tuple[list[int], list[int]]:
    """Return where in a bar the pattern starts afresh, and the bar's pulses followed by its end."""
    beats = [offset for offset, _ in bar_beats(meter)]
    unit = meter.bar_steps // meter.numerator
    half = unit if meter.denominator >= 8 else unit // 2
    has_time = meter.is_compound or half / STEPS_PER_QUARTER * 60 / tempo_bpm >= _SHORTEST_PULSE_S
    is_divided = has_time and (not is_dance or meter.is_compound or len(beats) <= 2)
    pulses = range(0, meter.bar_steps, half) if is_divided else beats
    return beats if is_dance and is_divided else _strong_beats(meter), [*pulses, meter.bar_steps]


def _stretches(
    bar_start: int, groups: list[int], pulses: list[int], onsets: list[int]
) -> Iterator[list[int]]:
    """Cut a bar where a group begins or the chord changes, and yield the edges of each cut."""
    steps = [bar_start + pulse for pulse in pulses]
    changes = onsets[bisect.bisect(onsets, bar_start) : bisect.bisect(onsets, steps[-1])]
    cuts = sorted({*(bar_start + offset for offset in groups), *changes, steps[-1]})
    for start, end in itertools.pairwise(cuts):
        yield [start, *(step for step in steps if start < step < end), end]


def _notes(
    strokes: Iterator[Stroke], piece: Piece, melody: list[Note], first_part: int
) -> Iterator[Note]:
    """Give each stroke a velocity that follows the melody's, and stays under it."""
    onsets, bar_lines = [note.onset_steps for note in melody], dict(piece.measures)
    for start, end, pitch, part in strokes:
        now = max(bisect.bisect_right(onsets, start) - 1, 0)
        around = [note.velocity for note in melody[max(now - 3, 0) : now + 4]] or [_ALONE_VELOCITY]
        here = melody[now].velocity if melody else _ALONE_VELOCITY
        velocity = min(statistics.median_low(around), here) * _LOUDNESS[part]
        velocity *= 1 if start in bar_lines else _OFF_BEAT_LOUDNESS
        yield Note(start, end - start, pitch, first_part + part, max(1, int(velocity)))
