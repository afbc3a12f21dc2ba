"""What each route accepts: the options that the table offers to the studio, and a few more."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from musicrnn.errors import OptionError
from musicrnn.options.entry import Entry
from musicrnn.options.given import refuse_unknown
from musicrnn.options.kinds import Context, Kind, Number, Switch, Text
from musicrnn.options.table import ENTRIES, command_options

Fields = Mapping[str, Entry]

MAX_CHARACTERS, MAX_TAKES, MAX_MINUTES = 4000, 12, 600
_TEXT, _LONG_TEXT, _NUMBER = Text(str, ""), Text(str, "CHART"), Number(1, 10**9)


def _offered(command: str) -> dict[str, Entry]:
    return {name: entry for name, entry in command_options(command).items() if entry.label}


def _field(kind: Kind, label: str) -> Entry:
    return Entry(kind, "", "", "", label=label)


COMPOSE = _offered("compose") | {
    "request": _field(_TEXT, "Request"),
    "count": replace(ENTRIES["count"], kind=Number(1, MAX_TAKES)),
}
TRAIN = {
    "name": _field(_TEXT, "Name"),
    "texture": ENTRIES["texture"],
    "minutes": replace(ENTRIES["minutes"], kind=Number(0.01, MAX_MINUTES)),
}
PRINT = {name: replace(ENTRIES[name], label=name) for name in ("lead_sheet", "paper")}
PRINT["without"] = _field(_TEXT, "Tracks")
RENAME = {"name": TRAIN["name"]}
RESUME = {"model": ENTRIES["model"]}
_VERSION = {"version": _field(_NUMBER, "Version")}
MARK = _VERSION | {"starred": _field(Switch(), "Keep"), "discarded": _field(Switch(), "Discard")}
TRACK = _VERSION | {"track": _field(Number(0, 10**9), "Track")}
INSTRUMENT = TRACK | {"instrument": ENTRIES["instrument"]}
REWORK, ARRANGE = (
    _VERSION | {name: entry for name, entry in _offered(command).items() if name != "count"}
    for command in ("rework", "arrange")
)
_CHART = {"chart": _field(_LONG_TEXT, "Chart")}
CHANGE_CHART = _VERSION | _CHART
CHART = _CHART | {name: e for name, e in _offered("arrange").items() if name != "bars"}
CHART["count"] = COMPOSE["count"]
CONTINUE = {name: e for name, e in REWORK.items() if e.heading != ENTRIES["extend"].heading} | {
    "bars": replace(ENTRIES["extend"], label="Bars")
}


def read_fields(sent: object, fields: Fields) -> dict[str, Any]:
    """Return the fields that are not blank: numbers and switches as such, and the rest as text."""
    if not isinstance(sent, Mapping):
        raise OptionError("Send the options as one JSON object.")
    refuse_unknown(sent, fields)
    values = {}
    for name, value in sent.items():
        kind, text = fields[name].kind, "" if value is None else str(value).strip()
        if len(text) > MAX_CHARACTERS and kind != _LONG_TEXT:  # a chart has its own limit
            raise OptionError(f"is over {MAX_CHARACTERS:,} characters. Shorten it.", **{name: True})
        if text:
            values[name] = (
                kind.read(name, text, Context()) if isinstance(kind, Number | Switch) else text
            )
    return values


def form_sections() -> dict[str, dict[str, Entry]]:
    """Return the fields of the page's form by heading, but for the two that it lays out itself."""
    sections: dict[str, dict[str, Entry]] = {}
    for name, entry in COMPOSE.items():
        if name not in ("request", "model"):
            sections.setdefault(entry.heading, {})[name] = entry
    return sections


def chart_form() -> dict[str, Entry]:
    """Return the fields that stand under a pasted chart."""
    shown = "genre", "groove", "tempo", "transpose", "repeat", "count_in"
    return {name: CHART[name] for name in shown}
