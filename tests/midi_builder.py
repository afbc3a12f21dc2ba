"""MIDI files built byte by byte, and Recordings built note by note."""

import struct

from musicrnn.formats.messages import variable_length
from musicrnn.piece import Meter, PlayedNote, Recording, Track

END = b"\x00\xff\x2f\x00"
# Frère Jacques, as pitches and lengths in quarter notes.
TUNE = (
    [(60, 1), (62, 1), (64, 1), (60, 1)] * 2
    + [(64, 1), (65, 1), (67, 2)] * 2
    + [(67, 0.5), (69, 0.5), (67, 0.5), (65, 0.5), (64, 1), (60, 1)] * 2
    + [(60, 1), (55, 1), (60, 2)] * 2
)


def messages(*timed):
    """Join pairs of a delta time and a message in hexadecimal."""
    return b"".join(variable_length(delta) + bytes.fromhex(data) for delta, data in timed)


def tune_body(tune=TUNE):
    """The messages of a tune at 480 ticks a quarter."""
    return b"".join(
        messages((0, f"90{pitch:02x}50"), (round(480 * length), f"80{pitch:02x}40"))
        for pitch, length in tune
    )


def chunk(body, name=b"MTrk", size=None):
    return name + struct.pack(">L", len(body) if size is None else size) + body


def header(tracks=1, division=480, midi_type=1):
    return chunk(struct.pack(">HHH", midi_type, tracks, division), b"MThd")


def midi_file(*bodies, **settings):
    return header(len(bodies), **settings) + b"".join(chunk(body + END) for body in bodies)


def line(tune=TUNE, *, start=0, up=0, channel=0, program=0):
    """The notes of a tune, from a start in quarter notes. A pitch of None is a rest."""
    notes, tick = [], round(480 * start)
    for pitch, length in tune:
        end = tick + round(480 * length)
        if pitch is not None:
            notes.append(PlayedNote(tick, end, pitch + up, 80, channel, program))
        tick = end
    return notes


def recording(*tracks, **settings):
    """A Recording in 4/4 of Tracks, or of lists of notes."""
    tracks = (t if isinstance(t, Track) else Track("", tuple(sorted(t))) for t in tracks)
    return Recording(tuple(tracks), **{"meters": ((0, Meter()),), **settings})


def heard(source):
    """Every note of a Recording as its onset and length in quarter notes, and its pitch."""
    quarter = source.ticks_per_quarter
    return sorted(
        (n.start_tick / quarter, (n.end_tick - n.start_tick) / quarter, n.pitch)
        for track in source.tracks
        for n in track.notes
    )
