"""Follow the chords half bar by half bar. Each is a place in PLAN_CHORDS, with the tonic on C."""

from __future__ import annotations

from collections.abc import Sequence

from musicrnn.analysis.style.plan import Change, first_hearings
from musicrnn.analysis.tonality.half_bars import QUALITIES, nearest_quality
from musicrnn.encoding.planned.context import PieceContext
from musicrnn.encoding.planned.vocabulary import CHORD, NOTHING
from musicrnn.piece import Chord

RECENT_CHORDS = 6


def chord_number(chord: Chord, shift: int) -> int:
    return nearest_quality(chord.quality) * 12 + (chord.root + shift) % 12


def numbered_chord(number: int, shift: int) -> Chord:
    return Chord((number - shift) % 12, QUALITIES[number // 12])


class ChordTracker:
    """Call `advance` with a chord for as long as `is_open`.

    `given` has the chords that are settled beforehand, and None for the rest. Of the rest, those
    that the plan holds or repeats are filled in here.
    """

    def __init__(self, context: PieceContext, given: Sequence[int | None]) -> None:
        self.context, self.changes = context, context.plan.changes
        firsts = first_hearings(context.plan.chord_lags)
        self.origins = [2 * firsts[half // 2] + half % 2 for half in range(len(given))]
        self.given = list(given)
        self.chords: list[int] = []
        self.recent: list[int] = []  # different chords, the latest first
        self.roots = 0
        self.again = 2 * context.bars.at(context.piece.loop_start_steps)  # where a loop goes to
        self.is_first = True
        self._fill()

    @property
    def is_open(self) -> bool:
        return len(self.chords) < len(self.given)

    @property
    def previous(self) -> int:
        """The token that the network has just read."""
        return NOTHING if self.is_first else CHORD + self.chords[-1]

    def advance(self, chord: int) -> None:
        self.is_first = False
        self._add(chord)
        self._fill()

    def _add(self, chord: int) -> None:
        self.chords.append(chord)
        self.recent = list(dict.fromkeys((chord, *self.recent)))
        self.roots |= 1 << chord % 12

    def settled(self, half: int) -> int | None:
        origin = self.origins[half]
        if self.given[half] is None and origin < len(self.chords):
            return self.chords[origin]
        return self.given[half]

    def _fill(self) -> None:
        while self.is_open:
            half = self.half = len(self.chords)
            chord = self.settled(half)
            if chord is None and (self.changes[half] != Change.HOLD or not half):
                later = range(half + 1, len(self.given))
                stops = (h for h in later if self.changes[h] or self.settled(h) is not None)
                stop = next(stops, len(self.given))
                self.halves = stop - half  # for which the open chord will last
                self.following = self.settled(stop) if stop < len(self.given) else None
                if stop == len(self.given) and self.context.piece.loop and half > self.again:
                    self.following = self.chords[self.again]
                if self.following is None or self.changes[stop : stop + 1] != (Change.HOLD,):
                    return
                chord = self.following
            self._add(self.chords[-1] if chord is None else chord)

    def ago(self, bars: int) -> int | None:
        return self.chords[-2 * bars] if 2 * bars <= len(self.chords) else None
