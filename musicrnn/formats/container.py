"""Cut a MIDI file into tracks and messages, mending what can be mended.

mido is not used for this: it refuses a whole file for one bad meta event, forgets the time of an
unknown one, and cannot tell an F7 escape from a system-exclusive message.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from musicrnn.errors import UnreadableError
from musicrnn.formats.limits import MAX_MIDI_BYTES, check_length, check_size
from musicrnn.formats.messages import END_OF_TRACK, ESCAPE, META, SYSEX, is_press, variable_length
from musicrnn.piece import Event

MAX_TRACKS = 4096
_DATA_BYTES = {0x8: 2, 0x9: 2, 0xA: 2, 0xB: 2, 0xC: 1, 0xD: 1, 0xE: 2}  # by the status's top half
# Messages meant for a cable, such as the clock, which some programs record all the same.
_LIVE_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1} | dict.fromkeys(b"\xf6\xf8\xfa\xfb\xfc\xfe", 0)
_BYTES = [bytes((byte,)) for byte in range(256)]
_CLIPPED = bytes(min(byte, 127) for byte in range(256))


@dataclass(frozen=True)
class Container:
    """A file's header and messages. A negative `division` counts SMPTE frames."""

    midi_type: int
    division: int
    tracks: list[list[Event]]
    mended: list[str]


def open_container(data: bytes) -> Container:
    """Start at `MThd`, keep the `MTrk` chunks, and believe neither their count nor their sizes."""
    start = data.find(b"MThd")
    if start < 0:
        raise UnreadableError(f"not a MIDI file{_guess(data)}. Export it again as Standard MIDI.")
    bodies, mended = _track_bodies(data, start)
    extras = _xf_bodies(data)
    if not bodies or len(data) < start + 14:
        raise UnreadableError("cut off before its first track. Copy or download it again.")
    check_size(sum(map(len, (*bodies, *extras))), MAX_MIDI_BYTES, "its tracks hold")
    midi_type, count, division = struct.unpack_from(">HHh", data, start + 8)
    if count != len(bodies):
        mended.append("wrong track count")
    tracks = [_track(body, division, mended) for body in (*bodies, *extras)]
    return Container(midi_type, division, tracks, mended)


def _guess(data: bytes) -> str:
    is_page = re.match(rb"\s*<(!doctype html|html)", data[:200], re.IGNORECASE)
    return " but a web page" if is_page else ""


def _track_bodies(data: bytes, at: int) -> tuple[list[bytes], list[str]]:
    bodies: list[bytes] = []
    mended = []
    while 0 <= (at := data.find(b"MTrk", at)) <= len(data) - 8:
        if len(bodies) == MAX_TRACKS:
            raise UnreadableError(f"too many tracks: over {MAX_TRACKS:,}. Save it with fewer.")
        start = at + 8
        at = start + int.from_bytes(data[at + 4 : start])
        if at > len(data) or not data.endswith(END_OF_TRACK, start, at):
            mended.append("wrong track length or ending")
            following = data.find(b"MTrk", start)
            at = following if following >= 0 else len(data)
        bodies.append(data[start:at])
    return bodies, mended


def _xf_bodies(data: bytes) -> list[bytes]:
    """Yamaha's chunks of song information and lyrics are made as tracks are, and are read so."""
    bodies: list[bytes] = []
    for name in b"XFIH", b"XFKM":
        if (at := data.find(END_OF_TRACK + name)) < 0 and bodies:
            at = data.find(name, data.find(bodies[0])) - len(END_OF_TRACK)
        if at >= 0:
            start = at + len(END_OF_TRACK) + 8
            bodies.append(data[start : start + int.from_bytes(data[start - 4 : start])])
    return bodies


def _track(body: bytes, quarter: int, mended: list[str]) -> list[Event]:
    """Read a track as far as it is whole, or to the length limit. No gap counts over a bar."""
    events: list[Event] = []
    last_press = played_ticks = 0
    try:
        for event in _messages(body):
            events.append(event)
            if event.tick > last_press and quarter > 0 and is_press(event):
                played_ticks += min(event.tick - last_press, 4 * quarter)
                last_press = event.tick
                check_length(played_ticks / quarter)
    except LookupError:
        if not events or events[-1].data != END_OF_TRACK:
            mended.append("damaged track read up to the damage")
    return events


def _messages(body: bytes) -> Iterator[Event]:
    """Yield each message with its status byte. Damage raises a LookupError."""
    at = tick = running = 0
    while at < len(body):
        delta, at = _number(body, at) if body[at] & 0x80 else (body[at], at + 1)
        tick += delta
        status, at = (body[at], at + 1) if body[at] & 0x80 else (running, at)
        if status == META:
            size, start = _number(body, at + 1)
            head = bytes((META, body[at])) + variable_length(size)
        elif status in (SYSEX, ESCAPE):
            size, start = _number(body, at)
            head = _BYTES[status]
        elif status > SYSEX:
            at += _LIVE_DATA_BYTES[status]
            continue
        else:
            size, start, head, running = _DATA_BYTES[status >> 4], at, _BYTES[status], status
        if (at := start + size) > len(body):
            raise IndexError
        data = body[start:at]
        yield Event(tick, head + (data.translate(_CLIPPED) if status < SYSEX else data))


def _number(body: bytes, start: int) -> tuple[int, int]:
    """Return a variable-length number, which has at most four bytes, and the place after it."""
    number = 0
    for at in range(start, start + 4):
        number = number << 7 | body[at] & 0x7F
        if body[at] < 0x80:
            return number, at + 1
    raise IndexError
