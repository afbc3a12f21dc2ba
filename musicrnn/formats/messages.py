"""The bytes of single MIDI messages."""

from __future__ import annotations

import struct

from musicrnn.piece import Event, Key, Meter

# Status bytes; those below SYSEX have a channel added.
NOTE_OFF, NOTE_ON, CONTROL, PROGRAM, BEND = 0x80, 0x90, 0xB0, 0xC0, 0xE0
SYSEX, ESCAPE, META = 0xF0, 0xF7, 0xFF
# The types of meta event.
TEXT, TRACK_NAME, LYRIC, MARKER, DEVICE_NAME, PORT = 0x01, 0x03, 0x05, 0x06, 0x09, 0x21
TEMPO, METER, KEY = 0x51, 0x58, 0x59
END_OF_TRACK = b"\xff\x2f\x00"
GRACE_MARK = "musicrnn grace notes:"
_LENGTH_BYTES = bytes(range(0x80, 0x100))


def variable_length(number: int) -> bytes:
    """MIDI's way with numbers: seven bits a byte, the top bit set on all but the last."""
    data = [number & 0x7F]
    while number := number >> 7:
        data.append(number & 0x7F | 0x80)
    return bytes(reversed(data))


def is_press(event: Event) -> bool:
    return event.data[0] & 0xF0 == NOTE_ON and event.data[2] > 0


def is_release(event: Event) -> bool:
    return event.data[0] & 0xF0 in (NOTE_OFF, NOTE_ON) and not is_press(event)


def release(tick: int, channel: int, pitch: int) -> Event:
    return Event(tick, bytes((NOTE_OFF | channel, pitch, 64)))


def program_change(tick: int, channel: int, program: int) -> Event:
    return Event(tick, bytes((PROGRAM | channel, program)))


def meta_event(tick: int, type_byte: int, data: bytes) -> Event:
    return Event(tick, bytes((META, type_byte)) + variable_length(len(data)) + data)


def meta_type(event: Event) -> int | None:
    return event.data[1] if event.data[0] == META else None


def meta_data(event: Event) -> bytes:
    return event.data[2:].lstrip(_LENGTH_BYTES)[1:]


def text_event(tick: int, type_byte: int, text: str) -> Event:
    return meta_event(tick, type_byte, text.encode("utf-8", "replace"))


def text_of(event: Event, type_byte: int, charset: str = "utf-8") -> str:
    """Return the text of a meta event of that type, and nothing for any other event."""
    return meta_data(event).decode(charset, "replace") if meta_type(event) == type_byte else ""


def tempo_event(tick: int, quarter_us: int) -> Event:
    return meta_event(tick, TEMPO, min(quarter_us, 0xFFFFFF).to_bytes(3))


def meter_event(tick: int, meter: Meter) -> Event:
    # MIDI's clock also ticks 24 times a quarter, so the metronome clicks on the felt beat.
    power = meter.denominator.bit_length() - 1
    return meta_event(tick, METER, bytes((meter.numerator, power, meter.beat_steps, 8)))


def key_event(tick: int, key: Key) -> Event:
    return meta_event(tick, KEY, struct.pack("bB", key.sharps, key.mode == "minor"))


def tempo_of(event: Event) -> int | None:
    """Return microseconds a quarter note. Like the next two, None stands for an impossible one."""
    data = meta_data(event)
    return int.from_bytes(data[:3]) or None if len(data) >= 3 else None


def meter_of(event: Event) -> Meter | None:
    data = meta_data(event)
    return Meter(data[0], 2 ** data[1]) if len(data) >= 2 and data[0] and data[1] <= 5 else None


def key_of(event: Event) -> Key | None:
    data = meta_data(event)
    sharps = int.from_bytes(data[:1], signed=True)
    if len(data) < 2 or abs(sharps) > 7 or data[1] > 1:
        return None
    return Key((7 * sharps + 9 * data[1]) % 12, ("major", "minor")[data[1]], sharps < 0)


def belongs_to_a_note(event: Event) -> bool:
    """Say whether an event is a syllable or grace notes, which go wherever their note does."""
    return meta_type(event) == LYRIC or text_of(event, TEXT).startswith(GRACE_MARK)
