"""Find and open MIDI ports by name, through mido."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import mido

from musicrnn.errors import MusicError, OptionError, quoted
from musicrnn.live import jack
from musicrnn.live.quiet import quiet_stderr

Direction = Literal["input", "output"]
CHECK_S = 0.25  # between looks at whether a port is still there
_SETTLE_S = 0.1  # JACK drops what is sent just after a port opens, or just before it closes
_OPTIONS = {"input": "input", "output": "port"}
_CURES = {"input": "Connect a keyboard", "output": "Connect or start a synthesiser"}


class PortGone(MusicError):
    """A port that vanished while it was open."""


@dataclass(frozen=True)
class Port:
    """A port as the system lists it. Notes come from an input, and go to an output."""

    name: str
    direction: Direction
    backend: Any


class Connection:
    """An open port. An input calls `callback` with each of mido's messages, on another thread."""

    def __init__(self, port: Port, callback: Callable[[Any], None] | None = None) -> None:
        self._port, self._is_jack = port, port.backend.api == "UNIX_JACK"
        try:
            with quiet_stderr():
                if self._is_jack:
                    jack.watch()
                if port.direction == "input":
                    self._opened = port.backend.open_input(port.name, callback=callback)
                else:
                    self._opened = port.backend.open_output(port.name)
        except Exception as error:  # each backend has errors of its own
            raise MusicError(
                f"cannot be opened ({error}). Close any other program that uses it.",
                **{_OPTIONS[port.direction]: quoted(port.name)},
            ) from error
        time.sleep(_SETTLE_S)

    def send(self, message: Any) -> None:
        if self._is_jack and jack.stopped.is_set():
            raise self._gone()
        try:
            self._opened.send(message)
        except Exception as error:
            raise self._gone() from error

    def check(self) -> None:
        """Raise PortGone unless the port is still listed: sending to a lost one raises nothing."""
        # mido's own listing joins the MIDI system anew, which is slow enough to delay a note.
        port, client = self._port, getattr(self._opened, "_rt", None)
        with quiet_stderr():
            names = client.get_ports() if client else _names(port.backend, port.direction)
        if _lasting(port.name) not in map(_lasting, names) or (
            self._is_jack and jack.stopped.is_set()
        ):
            raise self._gone()

    def close(self) -> None:
        time.sleep(_SETTLE_S)
        with quiet_stderr():
            self._opened.close()

    def _gone(self) -> PortGone:
        return PortGone(f'The MIDI port "{self._port.name}" has gone. Connect it, and start again.')


def _lasting(name: str) -> str:
    """Windows ends a name with the port's place in the list, which changes as others go."""
    return re.sub(r" [0-9]+$", "", name) if sys.platform == "win32" else name


def list_ports(direction: Direction) -> list[Port]:
    """Return the ports of every MIDI system that answers, such as ALSA and JACK."""
    ports = []
    for backend in _backends():
        with quiet_stderr(), suppress(Exception):  # a system that is not running has no ports
            ports += [Port(name, direction, backend) for name in _names(backend, direction)]
    return ports


def find_port(name: str, direction: Direction) -> Port:
    """Return the port of that name, or the only one with that in its name, in any letter case."""
    ports, wanted = list_ports(direction), name.strip().casefold()
    found = (
        [port for port in ports if port.name == name]
        or [port for port in ports if port.name.casefold() == wanted]
        or [port for port in ports if wanted and wanted in port.name.casefold()]
    )
    if len({port.name for port in found}) == 1:
        return found[0]
    asked = {_OPTIONS[direction]: quoted(name)}
    if not ports:
        raise MusicError(f"there is no MIDI {direction}. {_CURES[direction]} first.", **asked)
    cause = "fits several ports" if found else f"not a MIDI {direction}"
    names = ", ".join(f'"{port.name}"' for port in found or ports)
    raise OptionError(f"{cause}. Choose one of {names}.", **asked)


def _backends() -> list[Any]:
    """The one that MIDO_BACKEND names, or else rtmidi on each system that it was built for."""
    try:
        backend = mido.Backend(load=True)
    except ImportError as error:
        raise MusicError(
            f"MIDI ports need the extra `live` ({error}). Install it: pip install python-rtmidi"
        ) from error
    if backend.api or backend.name != "mido.backends.rtmidi":
        return [backend]
    return [mido.Backend(backend.name, api) for api in backend.module.get_api_names()]


def _names(backend: Any, direction: Direction) -> list[str]:
    return list(backend.get_input_names() if direction == "input" else backend.get_output_names())
