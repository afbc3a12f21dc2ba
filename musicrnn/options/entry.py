"""One row of the table of options: what each front end needs to know to offer it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from musicrnn.options.kinds import Kind


@dataclass(frozen=True)
class Entry:
    kind: Kind
    commands: str  # the names of those that take it, with spaces between
    heading: str  # under which `--help` and the studio's form list it
    help: str
    help_in: Mapping[str, str] = field(default_factory=dict)  # for commands in which it differs
    functions: str | None = None  # of the Python API that take it, if not those of its commands
    label: str = ""  # in the studio, which offers only the options that have one
    example: str = ""  # shown in its empty field there
    keyword: str = ""  # what users call it, if another field has that name for other commands
    alias: str = ""  # a second spelling on the command line


def option(*entry: Any, default: Any = None, **details: Any) -> Any:
    """Declare a field of Options. The other arguments are those of an Entry."""
    return field(default=default, metadata={"entry": Entry(*entry, **details)})
