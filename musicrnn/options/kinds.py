"""The kinds of value that options take. Each reads text as typed, or Python's own values."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from musicrnn.errors import OptionError, quoted
from musicrnn.files import as_path
from musicrnn.parsing.choices import check_number, choose
from musicrnn.piece import Chord, Key

if TYPE_CHECKING:
    from musicrnn.encoding.features import Encoding


@dataclass(frozen=True)
class Context:
    """What reading an option may depend on, besides its value."""

    command: str = ""
    encoding: Encoding | None = None  # of the model for which music is tidied
    keep_bars: bool = False
    key: Key | None = None  # from which chords in numbers count
    opens_paths: bool = True  # False where text comes from a browser, and may not name a file


class Kind:
    """A kind's name picks the control that the studio's form has for it."""

    metavar: str  # what `--help` shows for the value

    def read(self, name: str, value: Any, context: Context) -> Any:
        """Return the value for Options, or a dict if it sets several fields."""
        raise NotImplementedError


@dataclass(frozen=True)
class Number(Kind):
    """A number within limits: a whole one if `low` is an int. A decimal comma is understood."""

    low: float
    high: float
    metavar: str = "N"

    def read(self, name: str, value: Any, context: Context) -> Any:
        if isinstance(value, str):
            if re.search(r"[1-9],[0-9]{3}\b", value):
                cause = "could be thousands or a fraction. Write it without the comma."
                raise OptionError(cause, **{name: quoted(value)})
            with suppress(ValueError):
                value = type(self.low)(value.replace(",", "."))
        check_number(name, value, self.low, self.high)
        return value


@dataclass(frozen=True)
class Switch(Kind):
    """On or off. One that `is_two_way` has a `--no-` form, and is otherwise left to the style."""

    is_two_way: bool = False
    metavar: str = ""

    def read(self, name: str, value: Any, context: Context) -> bool:
        if not isinstance(value, str):
            return bool(value)
        if value.lower() not in ("true", "false"):
            raise OptionError("give true or false.", **{name: quoted(value)})
        return value.lower() == "true"


@dataclass(frozen=True)
class Choice(Kind):
    """One of a few names. `bare` is the one meant by the option alone, if it can stand so."""

    names: Collection[str]
    what: str  # as in "not a scale"
    metavar: str = "NAME"
    bare: str | None = None
    parse: Callable[[str], str] | None = None  # which knows other words for them too

    def read(self, name: str, value: Any, context: Context) -> str | None:
        if isinstance(value, bool) and self.bare:
            return self.bare if value else None
        text = as_text(value)
        return self.parse(text) if self.parse else choose(text, self.names, name, self.what)


@dataclass(frozen=True)
class Text(Kind):
    """Text for a parser. A list is joined by `between`. If that is a comma, it may repeat."""

    parse: Callable[[str], Any]
    metavar: str
    between: str = " "
    suggestions: Collection[str] = ()  # which the studio offers while the user types

    def read(self, name: str, value: Any, context: Context) -> Any:
        return self.parse(as_text(value, self.between))


@dataclass(frozen=True)
class Music(Kind):
    """Music in a file or a Piece, or typed unless `is_file`."""

    reader: Callable[[str, Any, Context], Any]
    metavar: str
    is_file: bool = False

    def read(self, name: str, value: Any, context: Context) -> Any:
        return self.reader(name, value, context)


@dataclass(frozen=True)
class File(Kind):
    metavar: str

    def read(self, name: str, value: Any, context: Context) -> Path:
        return as_path(name, value)


@dataclass(frozen=True)
class AsGiven(Kind):
    """A value that is checked where it is opened, such as a model."""

    metavar: str

    def read(self, name: str, value: Any, context: Context) -> Any:
        return value


def as_text(value: object, between: str = " ") -> str:
    """Spell what Python hands over, such as a list of chords, as it would be typed."""
    if isinstance(value, list | tuple):
        return between.join(as_text(item, between) for item in value)
    return value.symbol(Key()) if isinstance(value, Chord) else str(value)
