"""What the readers of scores share: keys, meters, tempos and chords from their written signs."""

from __future__ import annotations

import re
from fractions import Fraction

from musicrnn.formats.performing import TICKS_PER_QUARTER
from musicrnn.piece import MODE_SHARPS, Key, Meter

VELOCITIES = {
    "pppp": 20, "ppp": 26, "pp": 36, "p": 49, "fp": 49, "mp": 64, "mf": 80, "f": 96, "ff": 112,
    "fff": 124, "ffff": 127,
}  # fmt: skip
_TEMPOS_BPM = {
    "grave": 40, "largo": 46, "lento": 52, "adagio": 56, "larghetto": 60, "slow": 60, "slowly": 60,
    "andante": 72, "andantino": 80, "moderato": 92, "moderate": 92, "moderately": 92,
    "allegretto": 108, "allegro": 132, "fast": 132, "lively": 132, "vivace": 160, "presto": 184,
}  # fmt: skip


def ticks_of(quarters: float | Fraction) -> int:
    return round(float(quarters) * TICKS_PER_QUARTER)


def key_of(sharps: int, mode: str | None) -> Key:
    mode = "minor" if mode == "aeolian" else mode if mode in MODE_SHARPS else "major"
    return Key((sharps - MODE_SHARPS[mode]) * 7 % 12, mode, flats=sharps < 0)


def meter_of(numerator: int, denominator: int) -> Meter | None:
    """Return None for a time signature that MIDI could not hold."""
    is_usable = denominator in (1, 2, 4, 8, 16, 32) and 0 < numerator < 256
    return Meter(numerator, denominator) if is_usable else None


def tempo_in_words(text: str) -> float | None:
    words = re.findall("[a-z]+", text.lower())
    return next((_TEMPOS_BPM[word] for word in words if word in _TEMPOS_BPM), None)
