"""Where the bar lines fall."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from musicrnn.piece import Meter, Note


@dataclass(frozen=True)
class Bars:
    """Add `shift_steps` to every onset, and zero is the bar line before the first note."""

    shift_steps: int = 0
    meter: Meter = Meter()
    changes: tuple[tuple[int, Meter], ...] = ()
    mended: tuple[str, ...] = ()


def find_bars(notes: Sequence[Note], meters: Sequence[tuple[int, Meter]], *, trusted: bool) -> Bars:
    """Lay bars over the notes."""
    meter = meters[0][1] if meters else Meter()
    first = min((note.onset_steps for note in notes), default=0)
    return Bars(first % meter.bar_steps - first, meter)
