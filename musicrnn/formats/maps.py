"""The tempos, meters and keys of a MIDI file, which hold for all tracks whichever states them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from musicrnn.formats import messages
from musicrnn.formats.messages import KEY, METER, TEMPO, meta_type
from musicrnn.piece import Event, Key, Meter, Recording

MAP_NAMES = {TEMPO: "tempo", METER: "time signature", KEY: "key signature"}
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Maps:
    tempos: tuple[tuple[int, int], ...]
    meters: tuple[tuple[int, Meter], ...]
    keys: tuple[tuple[int, Key], ...]
    mended: tuple[str, ...]


def read_maps(events: Iterable[Event]) -> Maps:
    """Of several statements at one tick, the last holds."""
    stated = [event for event in events if meta_type(event) in MAP_NAMES]

    def read(
        kind: int, value_of: Callable[[Event], _Value | None]
    ) -> tuple[tuple[int, _Value], ...]:
        values = {e.tick: v for e in stated if e.data[1] == kind and (v := value_of(e))}
        return tuple(sorted(values.items()))

    return Maps(
        read(TEMPO, messages.tempo_of),
        read(METER, messages.meter_of),
        read(KEY, messages.key_of),
        tuple(f"impossible {MAP_NAMES[e.data[1]]} ignored" for e in stated if not is_possible(e)),
    )


def is_possible(event: Event) -> bool:
    value_of = {TEMPO: messages.tempo_of, METER: messages.meter_of, KEY: messages.key_of}
    return value_of[event.data[1]](event) is not None


def map_events(maps: Maps | Recording) -> list[Event]:
    return [
        *(messages.tempo_event(*change) for change in maps.tempos),
        *(messages.meter_event(*change) for change in maps.meters),
        *(messages.key_event(*change) for change in maps.keys),
    ]
