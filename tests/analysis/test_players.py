from dataclasses import replace

import pytest
from midi_builder import TUNE, line, recording

from musicrnn.analysis.tidy import tidy
from musicrnn.formats.channels import port_of
from musicrnn.formats.general_midi import on_one_port
from musicrnn.formats.messages import LYRIC, PORT, TEXT, TRACK_NAME, meta_event, text_event
from musicrnn.formats.midi import midi_bytes, read_midi
from musicrnn.piece import Event, PlayedNote, Track
from musicrnn.rendering.audio.bank import DRUMS
from musicrnn.rendering.audio.schedule import sounds

PITCHES = [pitch for pitch, _ in TUNE]
BEAT = [(36, 1), (42, 0.5), (42, 0.5), (38, 1), (42, 1)] * 8
GS_RESET, XG_ON = "f04110421240007f0041f7", "f043104c00007e00f7"


def track(notes, *events, name=""):
    events = (Event(0, bytes.fromhex(e)) if isinstance(e, str) else e for e in events)
    return Track(name, tuple(sorted(notes)), tuple(events))


def saved(*tracks):
    return read_midi(midi_bytes(recording(*tracks)))


def melody(source):
    return [note.pitch for note in tidy(source).piece.notes]


@pytest.mark.parametrize(
    ("channel", "events", "name", "is_drum"),
    [
        (3, [XG_ON, "b3007f"], "", True),
        (3, ["b3007f"], "", True),
        (3, ["b30078"], "", True),
        (3, [XG_ON, "f043104c08030702f7"], "", True),
        (10, [GS_RESET, "f041104212401a15020ff7"], "", True),
        (0, [GS_RESET, "f041104212401115011bf7"], "", True),
        (1, [], "Drum Kit 2", True),
        (1, [], "01_drums", True),
        (1, [], "Schlagzeug", True),
        (9, ["b90000"], "", True),
        (3, [GS_RESET, "b3007f"], "", False),
        (9, [GS_RESET, "f041104212401015001bf7"], "", False),
        (9, ["b90079"], "", False),
        (1, [], "Steel Drums", False),
        (1, [], "Drum & Bass", False),
    ],
)
def test_drums_are_known_on_any_channel_and_played_as_such(channel, events, name, is_drum):
    source = saved(line(channel=5), track(line(BEAT, channel=channel), *events, name=name))
    assert [part.is_drum for part in tidy(source, texture="full").piece.parts] == [False, is_drum]
    assert {sound.program == DRUMS for sound in sounds(source) if sound.pitch < 50} == {is_drum}


def test_tune_named_for_a_drum_stays_a_tune():
    assert melody(saved(track(line(), name="The Drum"))) == PITCHES


@pytest.mark.parametrize("count", [2, 6, 15])
def test_line_dealt_over_channels_is_one_part(count):
    notes = [replace(note, channel=1 + i % count) for i, note in enumerate(line())]
    assert melody(saved(notes)) == PITCHES


def test_mpe_chords_are_one_part_under_the_managers_pedal():
    chords = [
        PlayedNote(480 * i, 480 * i + 240, pitch + i % 3, channel=8 + j)
        for i in range(16)
        for j, pitch in enumerate((60, 64, 67))
    ]
    source = saved(track(chords, "b06500", "b06406", "b0060f", "b0407f"))
    piece = tidy(source, texture="full").piece
    assert (len(piece.parts), len(piece.notes)) == (1, 48)
    assert piece.notes[0].length_steps > 24


def test_strummed_strings_are_one_guitar_but_four_voices_are_a_choir():
    def parts(program):
        notes = [n for i in range(4) for n in line(up=-5 * i, channel=i, program=program)]
        return len(tidy(saved(notes), texture="full").piece.parts)

    assert (parts(25), parts(52)) == (1, 4)


def test_pedal_volume_and_program_keep_to_their_port():
    short = [replace(note, end_tick=note.start_tick + 120) for note in line()]
    piano = track(line([(48, 4)] * 8, program=4), meta_event(0, PORT, b"\1"), "b0407f", "b00700")
    source = saved(track(short, meta_event(0, PORT, b"\0"), name="Melody"), piano)
    alone = tidy(saved(short), texture="full").piece
    assert tidy(source, texture="full").piece.top_line() == alone.top_line()
    played = {
        (s.program, s.channel.gain.at(1), s.end_s - s.start_s)
        for s in sounds(source)
        if s.pitch > 50
    }
    assert played == {(0, 1, 0.125)}


def test_nrpn_data_is_not_the_bend_range():
    events = ["b06500", "b06400", "b00602", "b06301", "b06208", "b00640", "e00060"]
    assert sounds(saved(track(line(), *events)))[0].channel.bend.at(1) == pytest.approx(
        2 ** (1 / 12)
    )


@pytest.mark.parametrize("kind", [LYRIC, TEXT])
def test_lyrics_mark_the_melody(kind):
    low = line(up=-17, channel=1)
    descant = line([(76, 1.5), (77, 1.5), (79, 0.5), (77, 0.5)] * 8)
    words = [
        text_event(0, TRACK_NAME, "Words"),
        *(text_event(n.start_tick, kind, "la") for n in low),
    ]
    assert melody(saved(descant, low))[0] == 76
    assert melody(saved(track([], *words), descant, low)) == [note.pitch for note in low]


@pytest.mark.parametrize(
    ("program", "ahead", "length", "pitches"),
    [(40, 0, 1900, (24, 26)), (0, 30, 20, (24, 26)), (0, 0, 480, (12, 13)), (0, 30, 20, (96, 98))],
)
def test_key_switches_are_left_out_with_a_warning(program, ahead, length, pitches):
    starts = [1920 * bar - ahead for bar in (1, 3, 5)]
    keys = [
        PlayedNote(t, t + length, pitches[i % 2], program=program) for i, t in enumerate(starts)
    ]
    tidied = tidy(saved(line(start=4, program=program) + keys), texture="full")
    assert [note.pitch for note in tidied.piece.notes] == PITCHES
    assert "key switches" in tidied.warnings[0]


def test_deep_notes_of_a_piano_are_music():
    deep = line([(24, 4), (31, 4)] * 4)
    assert len(tidy(saved(line() + deep), texture="full").piece.notes) == len(TUNE) + len(deep)


def test_one_port_gives_each_player_a_channel_and_the_drums_the_tenth():
    far = track(line(up=-12, program=4), meta_event(0, PORT, b"\1"), "b00720")
    source = saved(line(), far, track(line(BEAT, channel=1), name="Drums"))
    flat = read_midi(midi_bytes(on_one_port(source)))
    assert [{note.channel for note in each.notes} for each in flat.tracks] == [{0}, {1}, {9}]
    assert {port_of(each) for each in flat.tracks} == {b""}
    played = (
        [(s.pitch, s.program, s.channel.gain.at(1)) for s in sounds(r)] for r in (source, flat)
    )
    assert sorted(next(played)) == sorted(next(played))
