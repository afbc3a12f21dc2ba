"""What the network is told before each token, worked out from the frame and the tokens so far.

The same Tracker serves training and sampling. It gives one row of bytes for each token, whose
columns are named below; `inputs.py` turns rows into one-hot inputs and hints.
"""

from __future__ import annotations

from bisect import bisect_right
from functools import cache

import numpy as np

from musicrnn.encoding.interleaved.grammar import Cursor, Frame, Sound
from musicrnn.encoding.interleaved.tokens import encode
from musicrnn.encoding.interleaved.vocabulary import (
    DRUMS,
    KIND_STARTS,
    LENGTH,
    LENGTH_TOKENS,
    LOUD,
    NOTHING,
    REST,
    RING,
    ROLES,
    SCORE_ORDER,
)
from musicrnn.encoding.recall import BARS_AGO, LONGEST_MATCH, Echoes, LongestMatch
from musicrnn.nn.parameters import Array
from musicrnn.piece import CHORD_QUALITIES, MODES, Chord, Meter, Piece, Texture

METERS = tuple(
    Meter(*meter)
    for meter in ((4, 4), (3, 4), (2, 4), (2, 2), (6, 8), (9, 8), (12, 8), (3, 8), (6, 4), (3, 2))
)
MAX_BARS_LEFT = 17
MAX_LEAP = 12
GUESSES = ("match", "shape", "rhythm", *(f"{bars} ago" for bars in BARS_AGO), "echo", "echo 2")
PITCHED_ROLES = range(DRUMS)

LIMIT_COLUMNS = tuple(f"limit {start}" for start in KIND_STARTS)
CHORD_COLUMNS = ("chord", "next chord", "to chord")
_MELODY_COLUMNS = (
    "target", *LIMIT_COLUMNS, "previous", "pitch", "leap", "length",
    "lowest", "highest", "above lowest", "below highest", "used 0", "used 1", "used 2",
    "position", "to bar line", "in beat", "to beat", "bar", "bars left", "meter", "mode", "tonic",
    *CHORD_COLUMNS, *GUESSES, *(f"{guess} trust" for guess in GUESSES),
)  # fmt: skip
_VOICE_COLUMNS = (
    "role", "top", "above", "ring", "loudness", "sounding 0", "sounding 1", "sounding 2",
    *(f"{what} {role}" for role in PITCHED_ROLES for what in ("voice", "holds", "parallel")),
)  # fmt: skip
COLUMNS: dict[Texture, tuple[str, ...]] = {
    "melody": _MELODY_COLUMNS,
    "full": _MELODY_COLUMNS + _VOICE_COLUMNS,
}

QUALITIES = tuple(CHORD_QUALITIES.values())[:14]  # the triads, sixths and sevenths
_QUALITIES = {
    name: min(range(len(QUALITIES)), key=lambda i: len(set(QUALITIES[i]) ^ set(intervals[:4])))
    for name, intervals in CHORD_QUALITIES.items()
}
# A match's length, or a run of right guesses, on a scale of 1 to 10.
_GRADES = [bisect_right((0, 1, 2, 3, 4, 6, 9, 14, 24, 48), run) for run in range(LONGEST_MATCH + 1)]
_ANY_PITCH = 0
_NO_STEP = 64  # the middle of the symbols that stand for moves along the scale


def context_rows(piece: Piece, texture: Texture) -> Array:
    """Return a row (see COLUMNS) for each token of a piece, with the token in the first column."""
    tracker, rows = Tracker(Frame.of(piece, texture)), bytearray()
    for token in encode(piece, texture):
        row = tracker.row()
        row[0] = token
        rows += row
        tracker.advance(token)
    return np.frombuffer(rows, np.uint8).reshape(-1, len(COLUMNS[texture]))


class _Line:
    """What one part has played."""

    def __init__(self) -> None:
        self.match, self.shape, self.rhythm = LongestMatch(), LongestMatch(), LongestMatch()
        self.runs = [0] * len(BARS_AGO)  # how long each of those guesses has been right
        self.top = self.top_before = self.pitch = self.length = NOTHING
        self.leap = self.classes = 0  # a bit for each pitch class used
        self.lowest, self.highest = NOTHING, 0
        self.compass: tuple[int, ...] = (NOTHING, NOTHING, 255, 255, 0, 0, 0)
        self.onset = -1
        self.silent_at = 0


class Tracker:
    """Call `row`, then `advance`, for each token."""

    def __init__(self, frame: Frame) -> None:
        self.cursor, self.frame = Cursor(frame), frame
        self.lines = [_Line() for _ in self.cursor.clocks]
        self.echoes = Echoes()
        self.degree_of, self.pitch_of = _scale_tables(frame.key.mode)
        self.key = list(MODES).index(frame.key.mode), frame.key.tonic
        self.chord_onsets = [onset for onset, _ in frame.chords]
        self.ringing: list[list[Sound]] = [[] for _ in self.lines]  # what may still sound
        self.is_pickup = True  # until a note starts at time zero
        self.in_turn = 0
        self.place_time = -1
        self.place: tuple[int, ...] = ()

    def row(self) -> bytearray:
        cursor = self.cursor
        line = self.lines[cursor.role]
        if self.place_time != cursor.now:
            self.place_time, self.place = cursor.now, self._place() + self._chords()
        return bytearray((
            0, *cursor.limits(), cursor.previous, line.pitch, line.leap + MAX_LEAP, line.length,
            *line.compass, *self.place, *self._recall(line),
            *(self._voices(line) if cursor.is_full else ()),
        ))  # fmt: skip

    def _place(self) -> tuple[int, ...]:
        cursor, frame = self.cursor, self.frame
        onset, meter = frame.measures[cursor.bar]
        position, (bar_steps, beat_steps, kind) = cursor.now - onset, _meter_facts(meter)
        in_beat = position % beat_steps
        left = frame.bars_left[cursor.bar] if frame.bars_left else len(frame.measures) - cursor.bar
        return (
            position % 192,
            min(bar_steps - position, 193),
            in_beat % 48 + 48 * (beat_steps % 9 == 0),
            LENGTH_TOKENS.get(beat_steps - in_beat, NOTHING),
            (cursor.bar - self.is_pickup) % 16 if cursor.bar or not self.is_pickup else 16,
            min(left, MAX_BARS_LEFT),
            kind,
            *self.key,
        )

    def _chords(self) -> tuple[int, int, int]:
        after = bisect_right(self.chord_onsets, self.cursor.now)
        if not after:
            return 0, 0, 0
        chord = self._chord_number(self.frame.chords[after - 1][1])
        if after == len(self.chord_onsets):
            return chord, 0, 0
        onset, following = self.frame.chords[after]
        return chord, self._chord_number(following), min((onset - self.cursor.now + 11) // 12, 9)

    def _chord_number(self, chord: Chord) -> int:
        return 1 + _QUALITIES[chord.quality] * 12 + (chord.root - self.frame.key.tonic) % 12

    def _recall(self, line: _Line) -> list[int]:
        """Return the GUESSES, then for each its record and whether it agrees with the first."""
        cursor = self.cursor
        position = cursor.now - self.frame.bar_lines[cursor.bar]
        place = (position * ROLES + cursor.role) * 64 + self.in_turn % 64
        by_bar, share, second_share = self.echoes.guesses(place, cursor.bar)
        match, shape, rhythm = line.match.guess, line.shape.guess, line.rhythm.guess
        if shape < LENGTH:
            shape = self.pitch_of.get(self.degree_of[line.pitch] + shape - _NO_STEP, NOTHING)
        self.by_bar = by_bar
        row = [match, shape, NOTHING if rhythm == _ANY_PITCH else rhythm, *by_bar]
        runs = line.match.length, line.shape.length, line.rhythm.length, *line.runs
        grades = (
            *map(_GRADES.__getitem__, runs),
            1 + int(share * 9.99),
            1 + int(second_share * 9.99),
        )
        for i, grade in enumerate(grades):
            row.append(0 if row[i] == NOTHING else grade * 2 - (row[i] == match))
        return row

    def _voices(self, line: _Line) -> list[int]:
        """Return what the other parts are doing, as the part whose turn it is hears them."""
        cursor = self.cursor
        now, role, classes, ring = cursor.now, cursor.role, 0, NOTHING
        for sounds in self.ringing[:DRUMS]:
            for onset, length, pitch, _, _ in sounds:
                classes |= (onset + length > now) << pitch % 12
        if line.silent_at > now:
            ring = LENGTH_TOKENS.get(line.silent_at - now, NOTHING)
        higher = SCORE_ORDER[: SCORE_ORDER.index(role)] if role != DRUMS else ()
        above = [self.lines[r].pitch for r in higher if self.lines[r].pitch != NOTHING]
        row = [
            role * 8 + (7 if cursor.is_rest else min(len(cursor.pitches), 6)),
            line.top, above[-1] if above else NOTHING, ring, cursor.velocities[role] // 16,
            *_nibbles(classes),
        ]  # fmt: skip
        for other in self.lines[:DRUMS]:
            holds = other.silent_at - now
            if other is line or other.pitch == NOTHING or holds < 0 or role == DRUMS:
                row += NOTHING, 0, NOTHING
            else:
                row += other.pitch, 1 + min(holds, 97), _parallel(line, other, now)
        return row

    def advance(self, token: int) -> None:
        cursor = self.cursor
        line, role, now, sounded = (
            self.lines[cursor.role],
            cursor.role,
            cursor.now,
            len(cursor.sounds),
        )
        if not LOUD <= token < REST:  # a repeat at another loudness is still a repeat
            self._remember(line, token)
        if token < LENGTH:
            self._hear_pitch(line, token)
        cursor.advance(token)
        if LENGTH <= token < RING:
            line.length = token
        if cursor.is_opening:
            self.in_turn = 0
        if cursor.is_full and len(cursor.sounds) > sounded:
            held = [sound for sound in self.ringing[role] if sound.onset + sound.length > now]
            self.ringing[role] = held + cursor.sounds[sounded:]
            line.silent_at = max(line.silent_at, now + cursor.sounds[-1].length)

    def _remember(self, line: _Line, token: int) -> None:
        line.match.add(token)
        if token < LENGTH:
            move = self.degree_of[token] - self.degree_of[line.pitch]
            line.shape.add(move + _NO_STEP if -_NO_STEP <= move < _NO_STEP else 0)
            line.rhythm.add(_ANY_PITCH)
        else:
            line.shape.add(token)
            line.rhythm.add(token)
        for i, run in enumerate(line.runs):
            line.runs[i] = run + (run < LONGEST_MATCH) if self.by_bar[i] == token else 0
        self.echoes.add(token, self.cursor.bar)
        self.in_turn += 1

    def _hear_pitch(self, line: _Line, token: int) -> None:
        if line.pitch != NOTHING:
            line.leap = max(-MAX_LEAP, min(token - line.pitch, MAX_LEAP))
        if not self.cursor.pitches:
            line.top_before, line.top, line.onset = line.top, token, self.cursor.now
        line.pitch, line.classes = token, line.classes | 1 << token % 12
        low, high = line.lowest, line.highest = min(line.lowest, token), max(line.highest, token)
        line.compass = low, high, token - low, high - token, *_nibbles(line.classes)
        if self.cursor.now == 0:
            self.is_pickup, self.place_time = False, -1


def _nibbles(classes: int) -> tuple[int, int, int]:
    """Split twelve bits, one for each pitch class, into three columns."""
    return classes & 15, classes >> 4 & 15, classes >> 8


def _parallel(line: _Line, other: _Line, now: int) -> int:
    """Return the pitch with which `line` would follow `other` in parallel fifths or octaves."""
    if other.onset != now or line.onset == now or NOTHING in (line.top, other.top_before):
        return NOTHING
    move = other.top - other.top_before
    is_perfect = abs(line.top - other.top_before) % 12 in (0, 7)
    return (line.top + move) % 128 if move and is_perfect else NOTHING


@cache
def _meter_facts(meter: Meter) -> tuple[int, int, int]:
    return meter.bar_steps, meter.beat_steps, (*METERS, meter).index(meter)


@cache
def _scale_tables(mode: str) -> tuple[list[int], dict[int, int]]:
    """Return each pitch's step along the scale of C in that mode, and each step's pitch."""
    pitches = [pitch for pitch in range(128) if pitch % 12 in MODES[mode]]
    degrees = [bisect_right(pitches, pitch) - 1 for pitch in range(NOTHING + 1)]
    return degrees, dict(enumerate(pitches))
