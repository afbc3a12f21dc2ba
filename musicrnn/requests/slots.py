"""Turn a run of words that the tagger gave one label into settings, and negate settings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from musicrnn.errors import OptionError
from musicrnn.parsing.theory import parse_key, parse_meter, parse_pitch
from musicrnn.requests import lexicon
from musicrnn.requests.lexicon import Meaning, Value
from musicrnn.requests.numbers import duration_s, numbers

Settings = dict[str, Value]
_NOTE = r"([a-g])(#|b|sharp|flat|natural|)"
_SIGNS = {"sharp": "#", "flat": "b", "natural": ""}
_BEAT_QUARTERS = {"half": 2, "minim": 2, "eighth": 0.5, "quaver": 0.5}
_MODERATE_BPM = 100


def read(slot: str, words: Sequence[str]) -> Iterator[tuple[int, int, Meaning]]:
    """Yield the start, stop and meaning of each part of the run that makes sense as that slot."""
    known = lexicon.phrases().get("instrument" if slot == "backing" else slot, {})
    found = list(lexicon.find(words, known))
    for start, stop in found:
        meaning = known[tuple(words[start:stop])]
        if slot == "backing":
            meaning = Meaning({"backing": meaning.stated["instrument"]})
        yield start, stop, meaning
    if not found and slot in _READERS:
        with suppress(OptionError):
            if settings := _READERS[slot](words):
                yield 0, len(words), Meaning(settings)


def opposite(meaning: Meaning) -> Meaning | None:
    """Return what `not` makes of a meaning, or None if it leaves too much open to act on."""
    settings = meaning.stated or meaning.defaults
    for switch in ("accompany", "loop", "pickup", "drums"):
        if settings.get(switch):
            return Meaning({switch: False}) if settings[switch] in (True, "auto") else None
    match meaning.stated:
        case {"pace": _}:
            return Meaning({"pace": _MODERATE_BPM})
        case {"density": int(density) | float(density)}:
            return Meaning({"density": 0.75 if density > 1 else 1})
        case {"mode": "major" | "minor" as mode} if len(meaning.stated) == 1:
            return Meaning({"mode": "minor" if mode == "major" else "major"})
    return None


def _amount(name: str, number: float | None) -> Settings:
    return {} if number is None else {name: int(number) if number == int(number) else number}


def _whole(name: str, words: Sequence[str]) -> Settings:
    """Of `16 or 32 bars`, the last number is taken."""
    found = numbers(words)
    return {name: int(found[-1])} if found and found[-1] % 1 == 0 else {}


def _tempo(words: Sequence[str]) -> Settings:
    """Read `96`, the middle of `90 to 100`, or `dotted quarter = 64`, in quarter notes."""
    found = numbers([word for word in words if word not in _BEAT_QUARTERS])
    beat = next((_BEAT_QUARTERS[word] for word in words if word in _BEAT_QUARTERS), 1)
    beat *= 1.5 if "dotted" in words else 1
    return _amount("tempo", beat * sum(found) / len(found) if found else None)


def _tonic(words: Sequence[str]) -> Settings:
    """Read `B flat`, or a key in one word such as `f#m`."""
    match = re.fullmatch(_NOTE + "([a-z]*)", "".join(words))
    if not match:
        return {}
    tonic = match[1].upper() + _SIGNS.get(match[2], match[2])
    return {"tonic": tonic} | ({"mode": parse_key(f"C {match[3]}").mode} if match[3] else {})


def _meter(words: Sequence[str]) -> Settings:
    """Read `6/8`, `six eight` or a count of beats."""
    found = [f"{number:g}" for number in numbers(words)]
    if len(found) == 1:
        found.append("8" if found[0] in ("6", "7", "9", "12") else "4")
    written = next((word for word in words if "/" in word[1:]), "/".join(found))
    return {"meter": str(parse_meter(written))}


def _pitch(words: Sequence[str]) -> int:
    text = "".join(words)
    return 60 if text == "middlec" else parse_pitch(text, "range")


def _form(words: Sequence[str]) -> Settings:
    """Sections are lettered in order, which tells `abac` from `ace`."""
    form = "".join(words).replace(",", "").replace("prime", "'").upper()
    letters = form.replace("'", "")
    is_form = len(letters) > 1 and "ABCDEFGH".startswith("".join(dict.fromkeys(letters)))
    return {"form": form} if is_form else {}


_READERS: dict[str, Callable[[Sequence[str]], Settings]] = {
    "bars": lambda words: _whole("bars", words),
    "count": lambda words: _whole("count", words),
    "seconds": lambda words: _amount("seconds", duration_s(words)),
    "tempo": _tempo,
    "tonic": _tonic,
    "meter": _meter,
    "low": lambda words: {"low": _pitch(words)},
    "high": lambda words: {"high": _pitch(words)},
    "form": _form,
}
