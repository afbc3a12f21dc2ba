"""Listen to a MIDI port, and hand over what is played as timed notes, a phrase at a time."""

from __future__ import annotations

import queue
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from musicrnn.live.ports import CHECK_S, Connection, Port


@dataclass(frozen=True, order=True)
class TimedNote:
    """A key going down and coming up, by the clock of `time.perf_counter`."""

    start_s: float
    end_s: float
    pitch: int
    velocity: int
    channel: int


class Receiver:
    """An open input. What is played between calls is kept, with the time at which it came."""

    def __init__(
        self, connection: Connection, arrived: queue.SimpleQueue[tuple[float, Any]]
    ) -> None:
        self._connection, self._arrived = connection, arrived
        self._down: dict[tuple[int, int], tuple[float, int]] = {}  # by channel and pitch
        self._notes: list[TimedNote] = []

    def phrase(self, silence_s: float) -> list[TimedNote]:
        """Wait for notes, and return them once no key has been down for `silence_s`.

        After PortGone or Ctrl-C, `remainder` has the notes that were not returned.
        """
        checked_s = time.perf_counter()
        while True:
            now_s, wait_s = time.perf_counter(), CHECK_S
            if self._notes and not self._down:
                wait_s = min(self._notes[-1].end_s + silence_s - now_s, CHECK_S)
            if wait_s <= 0 and self._arrived.empty():
                return self._take()
            if now_s - checked_s >= CHECK_S:
                self._connection.check()
                checked_s = now_s
            self._hear(max(wait_s, 0))

    def stays_silent(self, until_s: float) -> bool:
        """Wait until a time, and say whether no key has gone down by then."""
        while not (self._down or self._notes):
            if (wait_s := until_s - time.perf_counter()) <= 0 and self._arrived.empty():
                return True
            self._hear(max(wait_s, 0))
        return False

    def remainder(self) -> list[TimedNote]:
        """Return every note not yet handed over. Keys that are still down end now."""
        while not self._arrived.empty():
            self._hear(0)
        for key in list(self._down):
            self._release(key, time.perf_counter())
        return self._take()

    def _hear(self, wait_s: float) -> None:
        try:
            time_s, message = self._arrived.get(timeout=wait_s)
        except queue.Empty:
            return
        key = message.channel, message.note
        self._release(key, time_s)  # a key struck again ends its earlier note
        if message.type == "note_on" and message.velocity:
            self._down[key] = time_s, message.velocity

    def _release(self, key: tuple[int, int], time_s: float) -> None:
        if key in self._down:
            (start_s, velocity), (channel, pitch) = self._down.pop(key), key
            self._notes.append(TimedNote(start_s, time_s, pitch, velocity, channel))

    def _take(self) -> list[TimedNote]:
        notes, self._notes = self._notes, []
        return sorted(notes)


@contextmanager
def receiving(port: Port) -> Iterator[Receiver]:
    arrived: queue.SimpleQueue[tuple[float, Any]] = queue.SimpleQueue()

    def keep(message: Any) -> None:
        if message.type in ("note_on", "note_off"):
            arrived.put((time.perf_counter(), message))

    with closing(Connection(port, keep)) as connection:
        yield Receiver(connection, arrived)
