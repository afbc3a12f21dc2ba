import contextlib
import io
from dataclasses import replace

import mido
import music21
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from midi_builder import (
    END,
    TUNE,
    chunk,
    header,
    heard,
    line,
    messages,
    midi_file,
    recording,
    tune_body,
)

from musicrnn.analysis.tidy import tidy
from musicrnn.errors import UnreadableError
from musicrnn.formats.limits import MAX_MIDI_BYTES
from musicrnn.formats.marks import marked_key
from musicrnn.formats.midi import midi_bytes, read_midi
from musicrnn.formats.performing import perform
from musicrnn.piece import Chord, Event, Key, Meter, Note, Part, Piece, Track

BODY = tune_body()
PLAIN = midi_file(BODY)
RICH = midi_file(
    messages((0, "ff510307a120"), (0, "ff580403021808"), (0, "ff5902fe01"), (0, "ff030141")),
    messages((0, "f0057e7f0901f7"), (0, "ff0304838183ff"), (0, "c049"), (0, "b0407f"))
    + tune_body(TUNE[:8])
    + messages((7, "ff4b020102"), (0, "ff05026c61"), (0, "e00050"), (0, "b04000")),
    messages((0, "992450"), (0, "892440"), (480, "992650"), (10, "892640")),
)
PIECE = Piece(
    (Note(48, 24, 62), Note(72, 36, 62), Note(72, 72, 50, 1, 60), Note(72, 24, 36, 2)),
    Key(2, "dorian"),
    Meter(3, 4),
    90,
    (Part("笛", 73), Part("Cello", 42), Part("Drums", 0, True)),
    chords=((72, Chord(2, "m7", 5)),),
    title="Étude",
    loop=True,
)

FORMS = {
    "riff wrapper": b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + PLAIN,
    "track count too high": header(3) + chunk(BODY + END),
    "track count too low": header(0) + chunk(BODY + END),
    "track length too long": header() + chunk(BODY + END, size=9999),
    "track length too short": header() + chunk(BODY + END, size=20),
    "unknown chunk": header() + chunk(b"junk", b"XFIH") + chunk(BODY + END),
    "trailing junk": PLAIN + b"\x1a" * 9,
    "last byte missing": PLAIN[:-1],
    "no end of track": header() + chunk(BODY),
    "last note unended": header() + chunk(BODY[:-3] + END[1:]),
    "18 flats": midi_file(messages((0, "ff5902ee01")) + BODY),
    "empty tempo": midi_file(messages((0, "ff5100")) + BODY),
    "meter of nothing": midi_file(messages((0, "ff580400021808")) + BODY),
    "controller past 127": midi_file(messages((0, "b007ff")) + BODY),
    "unknown meta with a delta": midi_file(
        messages((0, "903c50"), (400, "ff4b0101"), (80, "803c40")) + tune_body(TUNE[1:])
    ),
    "running status after sysex": midi_file(
        messages((0, "903c50"), (240, "f0027ef7"), (240, "3c00")) + tune_body(TUNE[1:])
    ),
    "endless number": header() + chunk(BODY + b"\x00\xff\x01" + b"\xff" * 1_000_000),
    "smpte": midi_file(BODY, division=0xE828),
    "type 2": midi_file(tune_body(TUNE[:8]), tune_body(TUNE[8:]), midi_type=2),
}


@pytest.mark.parametrize("form", FORMS)
def test_odd_file_gives_the_same_notes(form):
    assert heard(read_midi(FORMS[form])) == heard(recording(line()))


def test_damaged_track_is_read_up_to_the_damage_and_spoils_no_other():
    result = read_midi(midi_file(tune_body(TUNE[:3]) + b"\x00\xf4" + BODY, BODY))
    assert [len(track.notes) for track in result.tracks] == [3, len(TUNE)]
    assert "damaged track read up to the damage" in result.mended


def test_one_missing_note_off_does_not_lengthen_later_notes():
    body = messages(
        (0, "903c50"), (480, "903c50"), (240, "803c40"), (240, "903c50"), (240, "803c40")
    )
    assert heard(read_midi(midi_file(body)))[1:] == [(1, 0.5, 60), (2, 0.5, 60)]


def test_program_set_in_another_track_reaches_the_notes():
    result = read_midi(midi_file(messages((0, "c049")), BODY))
    assert {note.program for note in result.tracks[1].notes} == {73}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<!DOCTYPE html><html>", "web page"),
        (PLAIN[:16], "cut off"),
        (midi_file(BODY, division=0), "unit of time"),
        (midi_file(bytes(MAX_MIDI_BYTES)), "too large"),
        (midi_file(*[b""] * 5000), "too many tracks"),
        (midi_file(tune_body([(60, 4)] * 5100)), "too long"),
    ],
    ids=range(6),
)
def test_hopeless_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(UnreadableError, match=cause):
        read_midi(data)


def test_rewriting_keeps_every_note_and_event():
    first = read_midi(RICH)
    assert read_midi(midi_bytes(first)) == first
    for kept in ("f0057e7f0901f7", "ff0304838183ff", "ff4b020102", "ff05026c61", "e00050"):
        assert bytes.fromhex(kept) in midi_bytes(first)


def test_program_of_an_added_track_is_written():
    written = read_midi(midi_bytes(recording(line(channel=3, program=40))))
    assert written.tracks[0].events == (Event(0, b"\xc3\x28"),)


def test_written_piece_reads_back_whole():
    assert tidy(read_midi(midi_bytes(perform(PIECE))), texture="full").piece == PIECE


def test_written_file_is_what_other_readers_expect():
    data = midi_bytes(perform(PIECE))
    file = mido.MidiFile(file=io.BytesIO(data), charset="utf-8")
    first = {message.type: message for message in file.tracks[0]}
    assert (file.type, first["key_signature"].key, first["set_tempo"].tempo) == (1, "C", 666667)
    assert [m.text for m in file.tracks[0] if m.type == "marker"] == ["loopStart", "loopEnd"]
    assert [track.name for track in file.tracks] == ["Étude", "笛", "Cello", "Drums"]
    assert [track[-2].channel for track in file.tracks[1:]] == [0, 1, 9]
    assert {sum(message.time for message in track) for track in file.tracks} == {6 * 480}
    kinds = [message.type for message in file.tracks[1] if message.type.startswith("note")]
    assert kinds == ["note_on", "note_off"] * 2
    flute = music21.converter.parseData(data, format="midi").parts[0]
    assert [(n.measureNumber, n.beat) for n in flute.recurse().notes] == [(1, 3), (2, 1)]


def test_file_transposed_in_an_editor_loses_our_mark():
    file = mido.MidiFile(file=io.BytesIO(midi_bytes(perform(PIECE))))
    for message in (m for track in file.tracks for m in track if m.type.startswith("note")):
        message.note += 2
    file.save(file=(saved := io.BytesIO()))
    edited = read_midi(saved.getvalue())
    assert not edited.from_score
    assert marked_key(edited) is None


def test_name_that_fits_no_encoding_is_written():
    source = recording(Track("\udcff", tuple(line())))
    assert heard(read_midi(midi_bytes(replace(source, title="\udc80")))) == heard(source)


@settings(max_examples=150)
@given(
    st.sampled_from([RICH, PLAIN, midi_bytes(perform(PIECE))]),
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 3), st.binary(max_size=4)), max_size=5),
    st.sampled_from(["melody", "full"]),
)
def test_mutated_bytes_give_a_piece_or_our_own_error(data, edits, texture):
    for place, removed, added in edits:
        place %= len(data)
        data = data[:place] + added + data[place + removed :]
    with contextlib.suppress(UnreadableError):
        source = read_midi(data)
        piece = tidy(source, texture=texture).piece
        assert all(note.onset_steps >= 0 and note.length_steps > 0 for note in piece.notes)
        assert {step for step, _ in piece.meter_changes} <= {step for step, _ in piece.measures}
        assert read_midi(midi_bytes(perform(piece))).tracks
