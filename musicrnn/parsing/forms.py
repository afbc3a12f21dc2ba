"""A form: letters such as `AABA`, or named sections such as `intro:4 verse chorus:8:+2`."""

from __future__ import annotations

import re
from typing import NamedTuple

from musicrnn.errors import OptionError, quoted
from musicrnn.parsing.choices import plain, squeeze, suggestion
from musicrnn.parsing.theory import parse_key
from musicrnn.piece import MAX_BPM, MIN_BPM, Key

MAX_SECTIONS = 64
BLUES_BARS = 12
INTRO, VERSE, CHORUS, BRIDGE, OUTRO, BLUES = "intro", "verse", "chorus", "bridge", "outro", "blues"
USUAL_BARS = {
    INTRO: 4, VERSE: 8, "prechorus": 4, CHORUS: 8, BRIDGE: 8, "solo": 8, "interlude": 4, OUTRO: 4,
}  # fmt: skip
READY_MADE = {
    "song": "intro verse chorus verse chorus bridge chorus outro",
    "rondo": "ABACA",
    "ternary": "ABA",
    "binary": "AABB",
}
_OTHER_NAMES = {"refrain": CHORUS, "coda": OUTRO, "ending": OUTRO, "introduction": INTRO}
_WORDS = (*USUAL_BARS, *_OTHER_NAMES, *READY_MADE, BLUES)
_NAME = "|".join(sorted((*USUAL_BARS, *_OTHER_NAMES), key=len, reverse=True))
_LIMITS = {"bars": (1, 1024), "shift": (-12, 12), "tempo_bpm": (MIN_BPM, MAX_BPM)}
_EXAMPLES = (
    f'Try AABA, "intro:4 verse:8 chorus verse chorus outro", {", ".join(READY_MADE)} or {BLUES}.'
)


class Heading(NamedTuple):
    """A section as it was asked for. Its key is named, or is so many semitones from the piece's."""

    label: str  # a capital letter or a name, with any primes
    bars: int | None = None
    key: Key | None = None
    shift: int | None = None
    tempo_bpm: float | None = None
    source: tuple[int, int] | None = None  # the first and last of a file's bars that it is

    @property
    def kind(self) -> str:
        return self.label.rstrip("'")

    @property
    def is_named(self) -> bool:
        return self.kind in USUAL_BARS


Form = tuple[Heading, ...]


def parse_form(text: str) -> Form:
    """Read sections, each with any of `:bars`, `:key`, `:+semitones` and `:90bpm` after it.

    `=1-8` takes those bars of a file.
    """
    if squeeze(text) == BLUES:
        return (Heading(BLUES),)
    spelled = re.sub(
        r" ?: ?", ":", _spelled(READY_MADE.get(squeeze(text), text).replace('"', "''"))
    )
    spelled = re.sub(r"(?i)(?<=[a-g#]) (?=(?:major|minor)\b)|(?<=\d) (?=bpm)", "", spelled)
    spelled = re.sub(r"(?i) ?= ?(?:bars? ?)?(\d+)(?: ?(?:-|to|\.\.) ?(\d+))?", r":=\1=\2", spelled)
    headings: list[Heading] = []
    for word in filter(None, re.split(r"[ ,;|/>]+|(?<!:)-", spelled)):
        name, *details = word.split(":")
        headings += map(Heading, _labels(name, text))
        for detail in filter(None, details):
            headings[-1] = _with_detail(headings[-1], detail)
    if not 1 <= len(headings) <= MAX_SECTIONS:
        raise OptionError(
            f"not a form of up to {MAX_SECTIONS} sections. {_EXAMPLES}", form=quoted(text)
        )
    return tuple(headings)


def section_kind(name: str) -> str:
    """Return what a section's name or a marker such as `Verse 2` says that it is."""
    word = _spelled(name).lower().strip().rstrip("'")
    return _OTHER_NAMES.get(word, word)


def split_section_chords(text: str) -> dict[str, str]:
    """Split `verse: Am F; chorus: C G`. Return nothing if the text opens with no label."""
    label = rf"(?i)(?:^|(?<=[ ;,|]))((?:{_NAME})'*|[a-z]'*) ?:(?= ?(?:\|:? ?)?[a-ilnrsv#1-7m])"
    before, *rest = re.split(label, _spelled(text.replace("\n", "|" if "|" in text else ";")))
    if before.strip(" ;|\"'") or not rest:
        return {}
    found = {}
    for name, chords in zip(rest[::2], rest[1::2], strict=True):
        if (section := _labels(name, text)[0]) in found:
            raise OptionError(
                f"gives section {section} twice. A section keeps its chords.", chords=True
            )
        has_bar_lines = "|" in chords.strip(" ;,|")
        found[section] = chords if has_bar_lines else chords.strip(" ;,|")
    return found


def _spelled(text: str) -> str:
    """Verse 1 and verse 2 have the same music, so their numbers are dropped."""
    text = re.sub("[’‘′`]", "'", plain(text.replace("´", "'")))
    text = re.sub(r"(?i)pre[ -]chorus", "prechorus", text)
    return re.sub(rf"(?i)\b({_NAME})(?: ?[1-3]|\d)\b", r"\1", text)


def _labels(word: str, text: str) -> list[str]:
    name = word.rstrip("'").lower()
    if name in (*USUAL_BARS, *_OTHER_NAMES):
        return [_OTHER_NAMES.get(name, name) + word[len(name) :]]
    labels = re.findall(r"[A-Z]'*", word.upper())
    if labels and "".join(labels) == word.upper() and not _is_a_word(word):
        return labels
    hint = suggestion(word, _WORDS) * (name not in _WORDS)
    raise OptionError(
        f'"{word[:20]}" is not a section.{hint} Sections are letters, or'
        f" {', '.join(USUAL_BARS)}. {_EXAMPLES}",
        form=quoted(text),
    )


def _is_a_word(word: str) -> bool:
    """Tell `fugue` and `CHORSU` from `abaca`, `xyx` and `IVCVC`."""
    letters = sorted(set(word.lower()) - {"'"})
    is_a_run = ord(letters[-1]) - ord(letters[0]) < len(letters)
    if is_a_run or letters[-1] <= "h" or len(word) < 3 or not set(letters) & set("aeiou"):
        return False
    return not word.isupper() or bool(suggestion(word, _WORDS))


def _with_detail(heading: Heading, detail: str) -> Heading:
    value: float
    if match := re.fullmatch(r"=([0-9]{1,9})=([0-9]{0,9})", detail):
        first, last = int(match[1]), int(match[2] or match[1])
        if not 1 <= first <= last < first + _LIMITS["bars"][1]:
            cause = f"{heading.label}={first}-{last} is not a stretch of bars, such as 1-8."
            raise OptionError(cause, form=True)
        return heading._replace(source=(first, last))
    if re.fullmatch(r"[+-]?[0-9]{1,9}", detail):
        name, value = "bars" if detail.isdigit() else "shift", int(detail)
    elif match := re.fullmatch(r"(?i)([0-9]{1,9}(\.[0-9]+)?)bpm", detail):
        name, value = "tempo_bpm", float(match[1])
    else:
        try:
            return heading._replace(key=parse_key(detail))
        except OptionError:
            name, value = "bars", 0
    if not _LIMITS[name][0] <= value <= _LIMITS[name][1]:
        raise OptionError(
            f'"{detail[:20]}" after {heading.label} is not 1 to 1,024 bars, a key such as'
            " Em, -12 to +12 semitones, or 20bpm to 400bpm.",
            form=True,
        )
    return heading._replace(**{name: value})  # type: ignore[arg-type]
