"""The library speaks to the command line. This is how the studio says the same things."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

_OPTION = re.compile(r'"[^"]*"|(?<![^\s(])(--[a-z][a-z-]*|-[mno]\b)|`(musicrnn)')  # not if quoted
_FIELDS = {"-m": "model", "-n": "count", "--no-pickup": "pickup", "--no-ties": "ties"}
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z`-])")
_BEFORE_ALTERNATIVE = re.compile(r"(?=, or |; )")
_A_LITTLE = 0.35  # of `vary`
_MOST_NAMES = 3


def without_other_options(text: str, offered: Collection[str]) -> str:
    """Drop the advice that needs a command, or an option that is not among the `offered` fields.

    The first sentence gives the cause, so it stays, with any such option as plain words.
    """

    def is_foreign(match: re.Match[str]) -> bool:
        option = match[1] or match[2]
        return bool(option) and _FIELDS.get(option, option[2:].replace("-", "_")) not in offered

    def can_follow(advice: str) -> bool:
        return not any(map(is_foreign, _OPTION.finditer(advice)))

    def plainly(match: re.Match[str]) -> str:
        return match[0].lstrip("-").replace("-", " ") if is_foreign(match) else match[0]

    cause, *sentences = _SENTENCE_END.split(text)
    if (subject := re.match("--[a-z-]+: ", cause)) and not can_follow(subject[0]):
        cause = cause.removeprefix(subject[0])
    kept = [_OPTION.sub(plainly, cause)]
    for sentence in sentences:
        advice = "".join(filter(can_follow, _BEFORE_ALTERNATIVE.split(sentence)))
        if advice != sentence and (advice := re.sub("^(, or|;) ", "", advice).rstrip(".")):
            advice = f"{advice[0].upper()}{advice[1:]}."
        kept += [advice] * bool(advice)
    return " ".join(kept)


def without_paths(text: str, folder: Path) -> str:
    """Name a model by its file, and the studio's own files by what they are."""
    own = re.escape(str(folder)) + r"[\\/]studio(?![\w-]|\.\w)"
    text = re.sub(own + r"[\\/]takes[\\/][0-9]+[\\/][0-9]+\.mid", "the take", text)
    text = re.sub(own + r"[\\/\w.-]*(?<!\.)", "the studio's folder", text)
    return re.sub(re.escape(str(folder)) + r"[\\/]", "", text)


def listed(names: Sequence[str]) -> str:
    """Name a few tracks, or count many."""
    if len(names) > _MOST_NAMES:
        return f"{len(names)} tracks"
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def bars_label(bars: str) -> str:
    return f"bar {bars}" if bars.isdecimal() else f"bars {bars}"


def rework_label(options: Mapping[str, Any], tracks: Sequence[str] = ()) -> str:
    """Name a version by what was asked: `Varied bars 3-4 of Bass a lot, same rhythm`."""
    words = ["Varied" if options.keys() & {"vary", "keep"} else "Re-composed"]
    if bars := options.get("bars"):
        words += [bars_label(bars)] + ["of"] * bool(tracks)
    if tracks:
        words.append(listed(tracks))
    if "vary" in options:
        words.append("a little" if options["vary"] <= _A_LITTLE else "a lot")
    return " ".join(words) + (f", same {options['keep']}" if "keep" in options else "")
