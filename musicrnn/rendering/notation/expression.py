"""The tempo word and the dynamics of a piece for two hands, read off how it is played."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from statistics import fmean

from musicrnn.analysis.style.plan_reading import PHRASE_BARS
from musicrnn.formats.signs import VELOCITIES
from musicrnn.piece import Piece

_TEMPO_WORDS = (
    (54, "Largo"), (69, "Adagio"), (86, "Andante"), (104, "Moderato"), (120, "Allegretto"),
    (160, "Allegro"),
)  # fmt: skip
_MARKS = "pp", "p", "mp", "mf", "f", "ff"
_NOTICED_VELOCITY = 12


def tempo_word(beats_a_minute: float) -> str:
    return next((word for below, word in _TEMPO_WORDS if beats_a_minute < below), "Presto")


def dynamics(piece: Piece) -> Iterator[tuple[int, str]]:
    """Yield a mark for the first phrase, and for each that is clearly louder or softer."""
    phrase, start = PHRASE_BARS * piece.meter.bar_steps, piece.bar_lines[piece.has_pickup]
    last = -_NOTICED_VELOCITY
    for _, group in groupby(piece.top_line(), lambda n: max(n.onset_steps - start, 0) // phrase):
        notes = list(group)
        if abs((level := fmean(note.velocity for note in notes)) - last) >= _NOTICED_VELOCITY:
            mark = min(_MARKS, key=lambda name: abs(VELOCITIES[name] - level))
            if VELOCITIES[mark] != last:
                yield notes[0].onset_steps, mark
            last = VELOCITIES[mark]
