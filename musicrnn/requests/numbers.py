"""Numbers and durations, in digits or in words."""

from __future__ import annotations

import re
from collections.abc import Sequence

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = (
    {word: number for number, word in enumerate(_SMALL.split())}
    | {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
    | {"single": 1, "couple": 2, "pair": 2, "few": 3, "several": 4, "handful": 5, "bunch": 5}
    | {"dozen": 12, "hundred": 100, "thousand": 1000}
)
_MULTIPLIERS = ("dozen", "hundred", "thousand")
UNITS_S = (
    dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1)
    | dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60)
    | dict.fromkeys(("h", "hr", "hour", "hours"), 3600)
)


def value(word: str) -> float | None:
    """Read one word, such as `24`, `1.5`, `1,5`, `1,000` or `ninety`."""
    digits = re.sub(r",(?=[0-9]{3})", "", word).replace(",", ".")
    return (
        float(digits) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", digits) else NUMBER_WORDS.get(word)
    )


def numbers(words: Sequence[str]) -> list[float]:
    """Read every number: `thirty two` and `one twenty` are one each, and `six eight` is two."""
    found: list[float] = []
    room = 0  # a word for less than this adds to the last number
    for word in words:
        number = value(word)
        if word == "half":
            found.append(0.5)
        elif number is None:
            room = room if word in ("and", "a") else 0
        elif word in _MULTIPLIERS and found:
            found[-1] *= number
            room = int(number)
        elif word in NUMBER_WORDS and number < room:
            found[-1] += number
            room = 10 if number >= 20 else 0
        elif word in NUMBER_WORDS and number >= 10 and found[-1:] in ([1], [2]):
            found[-1] = 100 * found[-1] + number
            room = 10
        else:
            found.append(number)
            room = 100 if word == "hundred" else 10 if word in _TENS.split() else 0
    return found


def duration_s(words: Sequence[str]) -> float | None:
    """Read `1:30`, `90 s`, `1 min 30`, `half a minute` or `a minute and a half`."""
    total_s, unit_s = 0.0, 0
    pending: list[str] = []
    for word in words:
        if clock := re.fullmatch(r"([0-9]{1,3}):([0-9]{2})", word):
            return 60 * int(clock[1]) + int(clock[2])
        if word in UNITS_S:
            unit_s = UNITS_S[word]
            total_s += unit_s * _amount(pending, default=1)
            pending = []
        else:
            pending.append("half" if word == "1/2" else word)
    if not unit_s:
        return None
    rest = _amount(pending, default=0)
    return total_s + rest * (unit_s if rest == 0.5 else unit_s / 60)


def _amount(words: Sequence[str], default: float) -> float:
    found = numbers(words) or [default]
    return sum(found[-2:]) if found[-1] == 0.5 else found[-1]
