"""What each route accepts. A field has the name of the command line's option."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from musicrnn.errors import OptionError
from musicrnn.parsing.choices import suggestion

Fields = Mapping[str, type]

MAX_CHARACTERS = 4000
COMPOSE: Fields = {
    "request": str, "model": str, "key": str, "meter": str, "tempo": float, "bars": int,
    "seconds": float, "form": str, "pickup": bool, "loop": bool, "scale": str, "range": str,
    "chords": str, "density": float, "instrument": str, "accompany": str, "primer": str,
    "temperature": float, "rhythm_temperature": float, "top_p": float, "max_copy": int,
    "seed": int, "count": int, "intro": int, "theme": str, "mood": str, "genre": str,
    "drums": bool, "pace": float, "grade": int, "max_leap": str, "note_values": str, "ties": bool,
}  # fmt: skip
REWORK: Fields = {"model": str, "bars": str, "vary": float, "keep": str, "only": str, "seed": int}
ARRANGE: Fields = {"model": str, "add": str, "instrument": str, "bars": str, "seed": int}
TRACK: Fields = {"track": int}
INSTRUMENT: Fields = {"track": int, "instrument": str}
CONTINUE: Fields = {"model": str, "bars": int, "seed": int}
MARK: Fields = {"version": int, "starred": bool, "discarded": bool}
TRAIN: Fields = {"name": str, "texture": str, "minutes": float}

_EXPECTED = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def read_fields(sent: object, fields: Fields) -> dict[str, Any]:
    """Return the fields that are not blank, each as its type. Numbers may come as text."""
    if not isinstance(sent, Mapping):
        raise OptionError("Send the options as one JSON object.")
    for name in sent:
        if name not in fields:
            raise OptionError(f'"{name[:40]}": not an option here.{suggestion(name, fields)}')
    texts = {name: str(value).strip() for name, value in sent.items() if value is not None}
    return {name: _read(name, text, fields[name]) for name, text in texts.items() if text}


def _read(name: str, text: str, kind: type) -> Any:
    option = "--" + name.replace("_", "-")
    if len(text) > MAX_CHARACTERS:
        raise OptionError(f"{option}: is over {MAX_CHARACTERS:,} characters. Shorten it.")
    try:
        return {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError) as error:
        raise OptionError(f'{option} "{text[:40]}": give {_EXPECTED[kind]}.') from error
