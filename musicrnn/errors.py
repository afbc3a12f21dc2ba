"""Errors and warnings. Each names the cause and the cure.

A message carries the options that it speaks of as data, so that each front end can word them in its
own way: `--max-leap` on the command line and in Python, and "Widest leap" in the studio.
"""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, Self

COMMAND = "command"  # stands among a cure's options for a whole command, as in `command="train"`
_FLAGS = {"model": "-m", "output": "-o", "count": "-n", "base": "--from"}

# Words an option and its value. True is the option by itself, and False its `--no-` form.
Wording = Callable[[str, object], str]


def flag(name: str) -> str:
    """Return the command line's name for a keyword argument."""
    return _FLAGS.get(name, "--" + name.replace("_", "-"))


def as_typed(name: str, value: object) -> str:
    """Word an option as it is typed on the command line."""
    if name == COMMAND:
        return f"`musicrnn {value}`"
    if isinstance(value, bool):
        return flag(name if value else f"no_{name}")
    return f"{flag(name)} {value:g}" if isinstance(value, float) else f"{flag(name)} {value}"


class Cure(NamedTuple):
    text: str
    options: Mapping[str, object]


def cure(text: str, /, **options: object) -> Cure:
    """Return advice that needs options. Each takes the place of a `{}`: `add {}`, force=True."""
    return Cure(text, options)


def quoted(text: object) -> str:
    """Return what the user typed, in quotes, and cut short if it is long."""
    return f'"{str(text)[:200]}"'


class Message(Exception):
    """`--key "H": not a key. Try C.` has the option `key='"H"'`, a cause and a cure.

    Two options are said to clash. Several cures are alternatives, and make one sentence.
    """

    def __init__(self, cause: str, /, *cures: str | Cure, **options: object) -> None:
        super().__init__(cause)
        self.cause, self.cures, self.options, self.place = cause, cures, options, ""

    def __str__(self) -> str:
        return self.worded(as_typed)

    def worded(self, wording: Wording, offered: Container[str] | None = None) -> str:
        """Return the text. If only some options are `offered`, leave out the others."""

        def words(options: Mapping[str, object]) -> list[str] | None:
            is_offered = offered is None or all(name in offered for name in options)
            return [wording(*option) for option in options.items()] if is_offered else None

        advice = []
        for item in self.cures:
            if isinstance(item, str):
                advice.append(item)
            elif names := words(item.options):
                advice.append(item.text.format(*names))
        names = words(self.options) or []
        subject = " and ".join(names) + " clash" * (len(names) > 1)
        sentence = ", or ".join(advice)
        text = ": ".join(filter(None, (self.place, subject, self.cause)))
        return f"{text} {sentence[0].upper()}{sentence[1:]}." if sentence else text

    def at(self, place: object) -> Self:
        """Return the same message, about a file or another place."""
        message = copy.copy(self)
        message.place = ": ".join(filter(None, (str(place), self.place)))
        return message


class MusicError(Message):
    """The root of every error that musicrnn raises on purpose."""


class OptionError(MusicError, ValueError):
    """A wrong call: an option that cannot be read, or options that clash."""


class UnreadableError(MusicError):
    """A file from which no music can be had. Whoever knows its path adds that with `naming`."""


class ModelError(MusicError):
    """A model file that is missing, damaged, foreign or too new."""


class MusicWarning(Message, UserWarning):
    """Something was done, but less well than was asked."""


def warn(cause: str, /, *cures: str | Cure, **options: object) -> None:
    warnings.warn(MusicWarning(cause, *cures, **options), stacklevel=3)


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Put a file's name before any reason why its music cannot be read."""
    try:
        yield
    except UnreadableError as error:
        raise error if error.place else error.at(file) from error.__cause__


def counted(number: int, noun: str) -> str:
    """Return words such as `1 bar` or `1,200 pieces`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
