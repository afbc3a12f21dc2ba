"""From a request in words to the options of `compose`: label, read each slot, negate, combine."""

from __future__ import annotations

import itertools
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from musicrnn.errors import OptionError
from musicrnn.requests import features, lexicon, negation, slots
from musicrnn.requests.counted import counted_things
from musicrnn.requests.labeller import Labeller
from musicrnn.requests.lexicon import Meaning
from musicrnn.requests.meanings import combine
from musicrnn.requests.spelled_notes import note_runs
from musicrnn.requests.words import Word, split, tidy

TAGGER_PATH = Path(__file__).parents[1] / "styles" / "words.safetensors"
MAX_CHARACTERS = 1000

_EXAMPLES = (
    'Try "a slow waltz in D minor for flute, 24 bars", "three lively jigs" or'
    ' "30 seconds of calm harp that loops".'
)
# A denial of the first slot covers the second, as in "not in D minor" and "no guitar chords".
_DENIED_TOGETHER = {("tonic", "mode"), ("backing", "accompany"), ("instrument", "accompany")}


@dataclass(frozen=True)
class Understanding:
    """Keyword arguments of `compose`, and what they leave out, in the request's own words."""

    options: dict[str, str | int | float | bool]
    unused: tuple[str, ...]


@dataclass(frozen=True)
class _Phrase:
    slot: str
    start: int
    stop: int
    meaning: Meaning


def understand(text: str, *, is_timed: bool = False) -> Understanding:
    """Read a request in English. One of which nothing can be used is an OptionError.

    `is_timed` says that a length in seconds is given beside it.
    """
    _check(text)
    text = tidy(text)
    words = split(text)
    meant = features.corrected(words)
    openings, spelled = _by_rule(text, words)
    phrases = [*openings, *_phrases(meant, _label_around(words, spelled))]
    phrases += _lacking_styles(meant, phrases)
    phrases = _apply_denials(sorted(phrases, key=lambda phrase: phrase.start), meant)
    options, had_effect = combine([phrase.meaning for phrase in phrases], is_timed=is_timed)
    used = {i for p in itertools.compress(phrases, had_effect) for i in range(p.start, p.stop)}
    if not used:
        raise OptionError(f'"{_excerpt(text)}": nothing here that can be set. {_EXAMPLES}')
    unused = _unused(text, words, meant, used, spelled)
    return Understanding(options, tuple(dict.fromkeys(unused)))


def label(words: Sequence[Word]) -> list[str]:
    """Return the slot of each word, or an empty string for one that fills none."""
    if not words:
        return []
    best = _labeller().log_probabilities(features.describe(words)).argmax(axis=1)
    return [_labeller().labels[index] for index in best]


@cache
def _labeller() -> Labeller:
    return Labeller.load(TAGGER_PATH)


def _check(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise OptionError(
            f"The request has {len(text):,} characters, and {MAX_CHARACTERS:,} is the most."
            f" {_EXAMPLES}"
        )
    is_latin = ["LATIN" in unicodedata.name(sign, "") for sign in text if sign.isalpha()]
    if sum(is_latin) < len(is_latin) / 2:
        raise OptionError(
            f'"{_excerpt(text)}": requests are read in English, in the Latin script. {_EXAMPLES}'
        )


def _excerpt(text: str) -> str:
    line = "".join(filter(str.isprintable, " ".join(text.split())))
    return line if len(line) <= 60 else f"{line[:57]}..."


def _by_rule(text: str, words: Sequence[Word]) -> tuple[list[_Phrase], set[int]]:
    """Return the phrases that are found by rule, and which words the tagger is not to see."""
    openings, spelled = [], set()
    for start, end, meaning in (*note_runs(text), *counted_things(text)):
        run = [index for index, word in enumerate(words) if word.end > start and word.start < end]
        spelled.update(run)
        if meaning:
            openings.append(_Phrase("", run[0], run[-1] + 1, meaning))
    return openings, spelled


def _label_around(words: Sequence[Word], hidden: set[int]) -> list[str]:
    labels = iter(label([word for index, word in enumerate(words) if index not in hidden]))
    return ["" if index in hidden else next(labels) for index in range(len(words))]


def _phrases(meant: Sequence[str], labels: Sequence[str]) -> Iterator[_Phrase]:
    first = 0
    for slot, run in itertools.groupby(labels):
        end = first + len(list(run))
        for start, stop, meaning in slots.read(slot, meant[first:end]):
            yield _Phrase(slot, first + start, first + stop, meaning)
        first = end


def _lacking_styles(meant: Sequence[str], phrases: Sequence[_Phrase]) -> list[_Phrase]:
    """Find the styles that we lack among the words that fill no slot. The tagger knows none."""
    used = {index for phrase in phrases for index in range(phrase.start, phrase.stop)}
    found = slots.read("lacking", meant)
    return [
        _Phrase("lacking", a, b, meaning) for a, b, meaning in found if not used >= {*range(a, b)}
    ]


def _apply_denials(phrases: Sequence[_Phrase], meant: Sequence[str]) -> list[_Phrase]:
    """Turn each denied phrase round, or drop it. Those turned come last, so that others win."""
    context = list(meant)
    for phrase in phrases:
        context[phrase.start : phrase.stop] = [negation.USED] * (phrase.stop - phrase.start)
    plain, turned, denied = [], [], None
    for phrase in phrases:
        # "Nothing above G5" is a limit, and the tagger has already said which.
        is_limit = phrase.slot in ("low", "high")
        span = None if is_limit else negation.denial(context, phrase.start, phrase.stop)
        if (
            denied
            and denied.stop == phrase.start
            and (denied.slot, phrase.slot) in _DENIED_TOGETHER
        ):
            continue
        denied = phrase if span else None
        if not span:
            plain.append(phrase)
        elif meaning := slots.opposite(phrase.meaning):
            is_shared = "or" in context[span[0] : phrase.start]  # "no drums or chords"
            start = phrase.start if is_shared else span[0]
            turned.append(_Phrase(phrase.slot, start, span[1], meaning))
    return plain + turned


def _unused(
    text: str, words: Sequence[Word], meant: Sequence[str], used: set[int], spelled: set[int]
) -> Iterator[str]:
    """Yield each stretch between used words and signs, less the small words at its ends."""
    glue = lexicon.phrases()["glue"]

    def is_left(index: int) -> bool:
        return index not in used and meant[index][:1].isalnum()

    for left, stretch in itertools.groupby(range(len(words)), is_left):
        telling = [index for index in stretch if index in spelled or (meant[index],) not in glue]
        if left and telling:
            yield text[words[telling[0]].start : words[telling[-1]].end]
