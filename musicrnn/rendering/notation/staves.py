"""Lay a piece out: which parts share a staff, which need two, and in which clefs."""

from __future__ import annotations

import bisect
import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

from musicrnn.analysis.style.profile import HANDS
from musicrnn.parsing.instruments import BASSES, GUITARS, INSTRUMENTS, KEYBOARDS
from musicrnn.piece import Note, Part, Piece
from musicrnn.rendering.notation.voices import Stem, one_voice, two_voices

MIDDLE_C = 60
_VIOLA = 41
_HAND = 12  # semitones within easy reach
_FEET = (35, 36, 44)  # bass drums and the hi-hat's pedal


@dataclass(frozen=True)
class Staff:
    """`clef` is a name that music21 knows. Two `singers` each have their own rests."""

    clef: str
    voices: tuple[list[Stem], ...]
    singers: bool = False


@dataclass(frozen=True)
class Player:
    """One staff, or two that are joined."""

    part: Part
    staves: tuple[Staff, ...]


def without_accompaniment(piece: Piece) -> Piece:
    """Leave out a melody's generated accompaniment, for which the chord symbols stand."""
    others = {part.name for part in piece.parts[1:]}
    if not piece.chords or others - {"Bass"} != {"Chords"}:
        return piece
    notes = tuple(n for n in piece.notes if piece.parts[n.part].name not in ("Chords", "Bass"))
    return replace(piece, notes=notes) if notes else piece


def lay_out(piece: Piece) -> list[Player]:
    """Return the players from the top of the score down."""
    bar_lines = [onset for onset, _ in piece.measures] + [piece.end_steps]
    parts = [(p, [n for n in piece.notes if n.part == i]) for i, p in enumerate(piece.parts)]
    pitched = [(part, notes) for part, notes in parts if notes and not part.is_drum]
    drums = [
        Player(part, (_drums(notes, piece),)) for part, notes in parts if notes and part.is_drum
    ]
    if _is_hymn(pitched):
        soprano, alto, tenor, bass = (one_voice(notes) for _, notes in pitched)
        staves = (Staff("treble", (soprano, alto), True), Staff("bass", (tenor, bass), True))
        return [Player(replace(pitched[0][0], name="Voices"), staves), *drums]
    keyboard = []
    if _are_hands(pitched[-2:]):
        *pitched, (part, right), (_, left) = pitched
        named = replace(part, name="Piano" if part.program < 4 else INSTRUMENTS[part.program])
        keyboard = [Player(named, _grand_staff(right, left, bar_lines))]
    return [*(_player(part, notes, bar_lines) for part, notes in pitched), *keyboard, *drums]


def _is_hymn(parts: list[tuple[Part, list[Note]]]) -> bool:
    if len(parts) != 4 or len({part.program for part, _ in parts}) > 1:
        return False
    soprano, alto, tenor, bass = (_middle(notes) for _, notes in parts)
    is_sung = all(_chord_share(notes) < 0.25 for _, notes in parts)
    return is_sung and soprano >= alto >= MIDDLE_C - 1 and MIDDLE_C + 4 >= tenor >= bass


def _are_hands(parts: list[tuple[Part, list[Note]]]) -> bool:
    if len(parts) < 2:
        return False
    (upper, right), (lower, left) = parts
    if (upper.name, lower.name) == HANDS and upper.program == lower.program:
        return True
    is_keyboard = upper.program == lower.program and upper.program in KEYBOARDS
    reaches_up = sum(note.pitch > MIDDLE_C + 7 for note in left) > len(left) / 10
    if reaches_up and _chord_share(right) < 0.02 < _chord_share(left):
        return False  # a tune, over an accompaniment that needs both hands
    return is_keyboard and _middle(left) < min(_middle(right), MIDDLE_C + 4)


def _middle(notes: Sequence[Note]) -> float:
    return statistics.median(note.pitch for note in notes)


def _chord_share(notes: Sequence[Note]) -> float:
    """The share of notes that begin while the one before still sounds."""
    return sum(b.onset_steps < a.end_steps for a, b in itertools.pairwise(notes)) / len(notes)


def _player(part: Part, notes: list[Note], bar_lines: list[int]) -> Player:
    pitches = sorted(note.pitch for note in notes)
    low, high = pitches[len(pitches) // 20], pitches[-1 - len(pitches) // 20]
    is_wide = low < MIDDLE_C - 5 and high > MIDDLE_C + 5
    needs_two = high - low > 30 or _chord_share(notes) > 0.1
    if is_wide and needs_two and part.program not in GUITARS:
        return Player(part, _grand_staff(*_hands(notes, bar_lines), bar_lines))
    return Player(part, (Staff(_clef(part, notes), two_voices(notes, bar_lines)),))


def _grand_staff(right: list[Note], left: list[Note], bar_lines: list[int]) -> tuple[Staff, Staff]:
    return Staff("treble", two_voices(right, bar_lines)), Staff("bass", two_voices(left, bar_lines))


def _clef(part: Part, notes: list[Note]) -> str:
    middle = _middle(notes)
    if middle < 40 or (part.program in BASSES and middle < 48):
        return "bass8vb"
    if (part.program in GUITARS or "tenor" in part.name.lower()) and 50 <= middle < 67:
        return "treble8vb"
    if part.program == _VIOLA and 53 <= middle < 72:
        return "alto"
    return "bass" if middle < MIDDLE_C else "treble8va" if middle > 86 else "treble"


def _hands(notes: list[Note], bar_lines: list[int]) -> tuple[list[Note], list[Note]]:
    """Divide each bar at the pitch near middle C that best suits two hands."""
    right: list[Note] = []
    left: list[Note] = []
    for _, in_bar in itertools.groupby(notes, lambda n: bisect.bisect(bar_lines, n.onset_steps)):
        bar = list(in_bar)
        chords = [[note.pitch for note in stem.notes] for stem in one_voice(bar)]
        split = min(range(MIDDLE_C - 7, MIDDLE_C + 9), key=lambda at: _awkwardness(chords, at))
        for note in bar:
            (right if note.pitch >= split else left).append(note)
    return right, left


def _awkwardness(chords: list[list[int]], split: int) -> float:
    """Count stretches, close notes that are parted, and notes on the far side of middle C."""
    cost = 0.01 * abs(split - MIDDLE_C)
    for chord, following in zip(chords, [*chords[1:], []], strict=True):
        for hand in ([p for p in chord if p < split], [p for p in chord if p >= split]):
            cost += max(hand[-1] - hand[0] - _HAND, 0) if hand else 0
        cost += 0.1 * sum(abs(p - MIDDLE_C) for p in chord if (p < split) != (p < MIDDLE_C))
        pairs = itertools.product(chord, chord + following)
        cost += sum(abs(a - b) <= 4 and (a < split) != (b < split) for a, b in pairs)
    return cost


def clef_for_bar(pitches: Sequence[int], clef: str, home: str) -> str:
    """Move between treble and bass when a bar lies far off the staff, and home when it can."""
    if not pitches or home not in ("treble", "bass"):
        return clef
    ledgers = {
        "treble": statistics.fmean(max(MIDDLE_C - pitch, 0) for pitch in pitches),
        "bass": statistics.fmean(max(pitch - MIDDLE_C, 0) for pitch in pitches),
    }
    other = "bass" if clef == "treble" else "treble"
    return other if ledgers[clef] - ledgers[other] > (0 if other == home else 6) else clef


def _drums(notes: list[Note], piece: Piece) -> Staff:
    """Hands above and feet below. A stroke has no length, so it is written up to its beat's end."""
    strokes = []
    for note in notes:
        bar = bisect.bisect(piece.measures, note.onset_steps, key=lambda measure: measure[0]) - 1
        onset, meter = piece.measures[bar]
        length = meter.beat_steps - (note.onset_steps - onset) % meter.beat_steps
        strokes.append(replace(note, length_steps=length))
    hands = one_voice(note for note in strokes if note.pitch not in _FEET)
    return Staff("percussion", (hands, one_voice(n for n in strokes if n.pitch in _FEET)))
