"""Choose each note's letter. A spelling is a place on the line of fifths: F is -1, C 0 and G 1."""

from __future__ import annotations

import bisect
import itertools
import statistics
from collections import defaultdict
from dataclasses import dataclass

from musicrnn.piece import MODE_SHARPS, MODES, STEPS_PER_QUARTER, Key, Note, Piece

_LETTERS = "FCGDAEB"
_RESOLUTION = {1: 5, -1: 3}  # how much a semitone up favours the sharp, and one down the flat
_DOUBLE_COST = 3


@dataclass(frozen=True)
class Spelled:
    letter: str
    sharps: int
    octave: int


def spelled(pitch: int, fifths: int) -> Spelled:
    sharps, place = divmod(fifths + 1, 7)
    return Spelled(_LETTERS[place], sharps, (pitch - sharps) // 12 - 1)


def signature_sharps(key: Key, letter: str) -> int:
    """What the key signature does to a letter: 1, 0 or -1."""
    return (key.sharps + 6 - _LETTERS.index(letter)) // 7


def usual_fifths(key: Key, pitch: int) -> int:
    name = key.spell(pitch)
    return _LETTERS.index(name[0]) - 1 + 7 * (name.count("#") - name.count("b"))


def spell(piece: Piece) -> dict[Note, Spelled]:
    """Spell the key's own notes by the key, and others by what sounds with them and comes next."""
    notes = [note for note in piece.notes if not piece.parts[note.part].is_drum]
    fixed = _fixed_spellings(piece.key)
    fifths = {n: fixed.get(n.pitch % 12, usual_fifths(piece.key, n.pitch)) for n in notes}
    beats: dict[int, list[Note]] = defaultdict(list)
    for note in notes:
        first = note.onset_steps // STEPS_PER_QUARTER
        for beat in range(first, min(first + 4, (note.end_steps - 1) // STEPS_PER_QUARTER) + 1):
            beats[beat].append(note)
    moves = _semitone_moves(notes)
    chromatic = [note for note in notes if note.pitch % 12 not in fixed]
    for note in chromatic * 2:  # the second time, its neighbours have been chosen too
        near = beats[note.onset_steps // STEPS_PER_QUARTER]
        others = [fifths[other] for other in near if (other.pitch - note.pitch) % 12]
        if chord := bisect.bisect(piece.chords, note.onset_steps, key=lambda change: change[0]):
            _, current = piece.chords[chord - 1]
            if note.pitch % 12 in current.pitch_classes:
                others += [usual_fifths(piece.key, current.root) + 1] * 3
        fifths[note] = _choose(piece.key, note.pitch, others, moves.get(note, 0))
    return {note: spelled(note.pitch, fifths[note]) for note in notes}


def _fixed_spellings(key: Key) -> dict[int, int]:
    """The scale, and over a minor third the raised sixth and seventh too."""
    tonic = key.sharps - MODE_SHARPS[key.mode]
    raised = (tonic + 3, tonic + 5) if 3 in MODES[key.mode] else ()
    return {fifths * 7 % 12: fifths for fifths in (*raised, *range(key.sharps - 1, key.sharps + 6))}


def _semitone_moves(notes: list[Note]) -> dict[Note, int]:
    """Return 1 or -1 for each note that its part follows with one a semitone up or down."""
    moves = {}
    ordered = sorted(notes, key=lambda note: (note.part, note.onset_steps))
    chords = [list(c) for _, c in itertools.groupby(ordered, lambda n: (n.part, n.onset_steps))]
    later: dict[int, int] = {}
    for chord, following in reversed(list(itertools.pairwise(chords))):
        pitches = {note.pitch for note in following if note.part == chord[0].part}
        for note in chord:
            move = (note.pitch + 1 in pitches) - (note.pitch - 1 in pitches)
            moves[note] = later.get(note.pitch, 0) if note.pitch in pitches else move
        later = {note.pitch: moves[note] for note in chord}  # a repeated note goes the same way
    return moves


def _choose(key: Key, pitch: int, others: list[int], move: int) -> int:
    centre = key.sharps + (3 if key.mode == "minor" else 2)
    flat = centre - 12 + (pitch * 7 - centre) % 12

    def cost(fifths: int) -> float:
        distance = statistics.fmean(abs(fifths - other) for other in (centre, *others))
        resolves = move == (-1 if fifths == flat else 1)
        is_double = abs(spelled(pitch, fifths).sharps) > 1
        is_usual = fifths == usual_fifths(key, pitch)
        bonus = resolves * _RESOLUTION.get(move, 0) + is_usual / 2
        return distance - bonus + is_double * _DOUBLE_COST

    return min(flat, flat + 12, key=cost)
