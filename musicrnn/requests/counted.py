"""Numbers that count something other than the whole piece, and lists of sections.

They are found by rule, and hidden from the tagger, which knows only the piece's length and count.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from musicrnn.parsing.forms import BRIDGE, CHORUS, INTRO, OUTRO, VERSE, section_kind
from musicrnn.requests.lexicon import Meaning, Value
from musicrnn.requests.numbers import NUMBER_WORDS, value

_NUMBER = rf"[0-9]{{1,4}}|{'|'.join(NUMBER_WORDS)}"
_BARS = r"[ -]?(?:bars?|measures?)"
_SECTION = re.compile(
    rf"""\b(?:(?P<before>{_NUMBER}){_BARS}(?:[ -]long)?(?:\ of|\ for\ the|\ per)?\ )?
    (?P<name>intro(?:duction)?|verse|pre[ -]?chorus|chorus|refrain|bridge|outro|coda)(?:e?s)?\b
    (?:\ (?:of|is|lasting|\()\ ?(?P<after>{_NUMBER}){_BARS}\b)?""",
    re.VERBOSE | re.IGNORECASE,
)
_TIMES = re.compile(
    rf"\b(?:(?:({_NUMBER}) times|twice) (?:through|a?round|over)|(?:repeat(?:ed)?|played) "
    rf"(?:it )?(?:({_NUMBER}) times|twice)|({_NUMBER}) choruses)\b",
    re.IGNORECASE,
)
_READING = re.compile(r"\bsight[ -]?read(?:ing)?\b", re.IGNORECASE)
_LEVELS = {"easy": 1, "simple": 1, "beginner": 1, "intermediate": 3, "hard": 5, "advanced": 5}
_GRADE = re.compile(rf"\bgrade[ -]?({_NUMBER})\b|\b({'|'.join(_LEVELS)})s?\b", re.IGNORECASE)
_SONG = INTRO, VERSE, "prechorus", CHORUS, VERSE, "prechorus", CHORUS, BRIDGE, CHORUS, OUTRO

Found = Iterator[tuple[int, int, Meaning]]  # where in the text, and what it means


def counted_things(text: str) -> Found:
    times = list(_TIMES.finditer(text))
    for match in times:
        yield *match.span(), Meaning({"repeat": _whole(match[match.lastindex or 0]) or 2})
    sections = [m for m in _SECTION.finditer(text) if all(m.end() != t.end() for t in times)]
    yield from _sections(sections)
    yield from _grade(text)


def _whole(word: str | None) -> int:
    return int(value(word.lower()) or 0) if word else 0


def _sections(matches: list[re.Match[str]]) -> Found:
    """An intro alone needs its length. Any others need a verse or a chorus: a bridge is a place."""
    lengths = {section_kind(m["name"]): _whole(m["before"] or m["after"]) for m in matches}
    settings: dict[str, Value] = {}
    if lengths.keys() == {INTRO} and lengths[INTRO]:
        settings["intro"] = lengths[INTRO]
    elif lengths.keys() == {VERSE, CHORUS} and not any(lengths.values()):
        settings["form"] = "song"
    elif lengths.keys() & {VERSE, CHORUS} and (len(lengths) > 1 or any(lengths.values())):
        lengths = {VERSE: 0, CHORUS: 0} | lengths
        kinds = [kind for kind in _SONG if kind in lengths]
        kinds = [kind for i, kind in enumerate(kinds) if kinds[i - 1 : i] != [kind]]
        settings["form"] = " ".join(f"{k}:{lengths[k]}" if lengths[k] else k for k in kinds)
    yield from ((*match.span(), Meaning(settings)) for match in matches if settings)


def _grade(text: str) -> Found:
    """A word such as "easy" is a grade only for sight-reading, which is otherwise at grade 2."""
    reading = _READING.search(text)
    for match in sorted(_GRADE.finditer(text), key=lambda match: not match[1]):
        if 1 <= _whole(match[1]) <= 5 or (reading and match[2]):
            yield *match.span(), Meaning({"grade": _whole(match[1]) or _LEVELS[match[2].lower()]})
    if reading:
        yield *reading.span(), Meaning({"is_reading": True}, {"grade": 2})
