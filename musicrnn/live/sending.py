"""Play a Recording to a MIDI port, and leave no note sounding however that ends."""

from __future__ import annotations

import io
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import mido

from musicrnn.formats.general_midi import on_one_port
from musicrnn.formats.messages import SYSEX
from musicrnn.formats.midi import midi_bytes
from musicrnn.live.ports import CHECK_S, Connection, Port, PortGone
from musicrnn.piece import Recording, Track

TimedMessage = tuple[float, Any]  # seconds from the start, and mido's message
_SUSTAIN, _SOSTENUTO, _ALL_NOTES_OFF = 64, 66, 123
_AT_REST = {1: 0, 7: 100, 10: 64, 11: 127}  # modulation, volume, pan and expression


def timed_messages(recording: Recording) -> list[TimedMessage]:
    """Return the notes and controls, from a reset of their channels up to the end of the last note.

    System exclusive messages are left out, as they can overwrite an instrument's own sounds. So
    all drums go to the tenth channel, wherever the file has them.
    """
    recording = on_one_port(recording)
    end_tick = max((n.end_tick for track in recording.tracks for n in track.notes), default=0)
    tracks = tuple(
        Track(
            notes=track.notes,
            events=tuple(e for e in track.events if e.data[0] < SYSEX and e.tick <= end_tick),
        )
        for track in recording.tracks
    )
    bare = Recording(tracks, recording.ticks_per_quarter, recording.tempos)
    channels = sorted({note.channel for track in tracks for note in track.notes})
    timed, time_s = [(0.0, message) for channel in channels for message in _resets(channel)], 0.0
    for message in mido.MidiFile(file=io.BytesIO(midi_bytes(bare))):
        time_s += message.time
        if not message.is_meta:
            timed.append((time_s, message))
    return timed


def _resets(channel: int) -> list[Any]:
    """Return what undoes a fade, a pan or a vibrato that a channel was left with."""
    controls = _AT_REST.items()
    return [
        mido.Message("control_change", channel=channel, control=c, value=v) for c, v in controls
    ]


class Sender:
    """An open output, which knows what it has left sounding."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._sounding: list[tuple[int, int]] = []  # channel and pitch
        self._channels: set[int] = set()

    def play(self, messages: Iterable[TimedMessage]) -> None:
        """Send each message at its time from now, or raise PortGone."""
        start_s = checked_s = time.perf_counter()
        for time_s, message in messages:
            while (now_s := time.perf_counter()) < start_s + time_s:
                if now_s - checked_s >= CHECK_S:
                    self._connection.check()
                    checked_s = now_s
                else:
                    time.sleep(min(start_s + time_s - now_s, CHECK_S))
            self._send(message)

    def silence(self) -> None:
        """End each note by name, since not every instrument obeys "all notes off"."""
        for channel, pitch in list(self._sounding):
            self._send(mido.Message("note_off", channel=channel, note=pitch))
        for channel in sorted(self._channels):
            for control in (_SUSTAIN, _SOSTENUTO, _ALL_NOTES_OFF):
                self._send(mido.Message("control_change", channel=channel, control=control))
            self._send(mido.Message("pitchwheel", channel=channel))

    def _send(self, message: Any) -> None:
        """A note is counted before it starts and until it has ended, as Ctrl-C may come between."""
        self._channels.add(message.channel)
        if message.type == "note_on":
            self._sounding.append((message.channel, message.note))
        self._connection.send(message)
        if message.type == "note_off":
            with suppress(ValueError):
                self._sounding.remove((message.channel, message.note))


@contextmanager
def sending(port: Port) -> Iterator[Sender]:
    with closing(Connection(port)) as connection:
        sender = Sender(connection)
        try:
            yield sender
        finally:
            with suppress(PortGone):
                sender.silence()
