"""Mend the container of a MIDI file, so that mido can read the messages in it."""

from __future__ import annotations

import functools
import io
import re
import struct
from dataclasses import dataclass
from typing import Any

import mido
from mido.midifiles import meta

from musicrnn.errors import UnreadableError
from musicrnn.formats.limits import MAX_MIDI_BYTES, check_length, check_size

MAX_TRACKS = 4096
_ONE_TRACK_HEADER = b"MThd" + struct.pack(">LHHH", 6, 0, 1, 480) + b"MTrk"
_END_OF_TRACK = b"\xff\x2f\x00"
_BODY_START = len(_ONE_TRACK_HEADER) + 4
# A message's delta time and first byte, unless a length of more than four bytes follows.
_OPENING = re.compile(
    rb"([\x80-\xff]{0,3}[\x00-\x7f])(?!(?:\xff.|[\xf0\xf7])[\x80-\xff]{4})(.)", re.DOTALL
)
_MIDO_ERRORS = (OSError, EOFError, ValueError, LookupError, meta.KeySignatureError)


@dataclass(frozen=True)
class Container:
    """A file's header and mido's messages. A negative `division` counts SMPTE frames."""

    midi_type: int
    division: int
    tracks: list[list[Any]]
    mended: list[str]


def open_container(data: bytes) -> Container:
    """Start at `MThd`, keep the `MTrk` chunks, and believe neither their count nor their sizes."""
    start = data.find(b"MThd")
    if start < 0:
        raise UnreadableError(f"not a MIDI file{_guess(data)}. Export it again as Standard MIDI.")
    bodies, mended = _track_bodies(data, start)
    if not bodies or len(data) < start + 14:
        raise UnreadableError("cut off before its first track. Copy or download it again.")
    check_size(sum(map(len, bodies)), MAX_MIDI_BYTES, "its tracks hold")
    midi_type, count, division = struct.unpack_from(">HHh", data, start + 8)
    if count != len(bodies):
        mended.append("wrong track count")
    _make_mido_lenient()
    tracks = [_messages(body, division, mended) for body in bodies]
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
        if at > len(data) or not data.endswith(_END_OF_TRACK, start, at):
            mended.append("wrong track length or ending")
            following = data.find(b"MTrk", start)
            at = following if following >= 0 else len(data)
        bodies.append(data[start:at])
    return bodies, mended


class _Stream(io.BytesIO):
    """One track as a file. mido asks for its place before each message, which is our turn."""

    def __init__(self, body: bytes, quarter: int) -> None:
        self.data = _ONE_TRACK_HEADER + struct.pack(">L", len(body)) + body
        super().__init__(self.data)
        self.whole_bytes = 0  # of the body, before the message now being read
        self._status, self._after_sysex = b"", False
        self._quarter, self._silent_ticks, self._ticks = quarter, 0, 0

    def tell(self) -> int:
        place = super().tell()
        self.whole_bytes = place - _BODY_START
        if opening := _OPENING.match(self.data, place):
            self._follow_status(place, *opening.groups())
            self._follow_length(opening[1])
        elif place < len(self.data):
            raise EOFError  # a number of endless bytes, which mido would be slow to add up
        return place

    def _follow_status(self, place: int, delta: bytes, status: bytes) -> None:
        """Restate a running status after sysex, in the room left by a byte already read."""
        if b"\x80" <= status < b"\xf0":
            self._status = status
        elif status < b"\x80" and self._after_sysex and self._status:
            self.seek(place - 1)
            self.write(delta + self._status)
            self.seek(place - 1)
        self._after_sysex = status in b"\xf0\xf7" or (self._after_sysex and status == b"\xff")

    def _follow_length(self, delta: bytes) -> None:
        """Stop at the length limit, and not after the whole file. No gap counts over a bar."""
        self._silent_ticks += meta.decode_variable_int(list(delta))
        if b"\x90" <= self._status < b"\xa0" and self._quarter > 0:
            self._ticks += min(self._silent_ticks, 4 * self._quarter)
            self._silent_ticks = 0
            check_length(self._ticks / self._quarter)


def _messages(body: bytes, quarter: int, mended: list[str]) -> list[Any]:
    """Read a track as far as it is whole."""
    stream = _Stream(body, quarter)
    try:
        return list(mido.MidiFile(file=stream, clip=True).tracks[0])
    except _MIDO_ERRORS:
        whole = body[: stream.whole_bytes]
    if not whole.endswith(_END_OF_TRACK):
        mended.append("damaged track read up to the damage")
    return list(mido.MidiFile(file=_Stream(whole, quarter), clip=True).tracks[0])


class _Lenient:
    """Marks a meta event that mido would refuse the whole file for."""

    def decode(self, message: Any, data: list[int]) -> None:
        try:
            super().decode(message, data)  # type: ignore[misc]
        except _MIDO_ERRORS:
            vars(message)["malformed"] = True


@functools.cache
def _make_mido_lenient() -> None:
    """Let malformed meta events through, and keep the delta time of unknown ones."""
    known = {spec.type_byte: spec for spec in vars(meta).values() if hasattr(spec, "type_byte")}
    for type_byte in range(256):
        spec = known.get(type_byte, meta.MetaSpec_sequencer_specific)
        name = spec.__name__ if type_byte in known else f"MetaSpec_unknown_{type_byte}"
        meta.add_meta_spec(type(name, (_Lenient, spec), {"type_byte": type_byte}))
