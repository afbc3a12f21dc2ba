"""What the encodings share about keys and meters. Every piece is learned with its tonic on C."""

from __future__ import annotations

from functools import cache

from musicrnn.piece import Key, Meter

METERS = tuple(
    Meter(*meter)
    for meter in ((4, 4), (3, 4), (2, 4), (2, 2), (6, 8), (9, 8), (12, 8), (3, 8), (6, 4), (3, 2))
)


@cache
def meter_number(meter: Meter) -> int:
    """Number the common meters. All the others share the next number."""
    return (*METERS, meter).index(meter)


def shift_to_c(key: Key) -> int:
    """Return the semitones, -6 to 5, that move a key's tonic to C."""
    return (6 - key.tonic) % 12 - 6
