"""A take's tracks, through the routes."""

import io
from dataclasses import replace
from itertools import takewhile

import mido
import numpy as np
import pytest
import soundfile
from known_tunes import SAILOR, tune
from studio_routes import by_its_command, compose, made, midi, roll, upload

from musicrnn.formats.messages import MARKER, text_event
from musicrnn.formats.midi import midi_bytes, read_midi
from musicrnn.formats.performing import perform
from musicrnn.piece import Event, Meter, Piece, PlayedNote, Recording, Track

BAR = 4 * 480
VERSE = b"\xff\x06\x05Verse"  # a marker


def line(name, channel, pitches, *events):
    notes = (PlayedNote(i * 960, i * 960 + 900, p, 80, channel) for i, p in enumerate(pitches * 4))
    return Track(name, tuple(notes), tuple(Event(0, data) for data in events))


def trio(keys_channel=1):
    return Recording((
        line("Melody", 0, [72, 74, 76, 79]),
        line("Keys", keys_channel, [64, 67, 60, 62], bytes((0xB0 | keys_channel, 7, 90))),
        line("Bass", 2, [36, 43, 41, 43], b"\xb2\x07\x50", VERSE),
    ))  # fmt: skip


def opened(client, recording):
    return made(upload(client, midi_bytes(recording)))


def edit(client, route, **options):
    return made(client.post(f"/api/takes/1/{route}", json=options))


def played(client, take):
    return {t.name: t.notes for t in read_midi(midi(client, take)).tracks if t.notes}


def is_as_its_command(client, take, path):
    return read_midi(by_its_command(take, path)).tracks == read_midi(midi(client, take)).tracks


def listed(client, take):
    return client.get(f"/api/takes/1/{take['version']}/tracks").json["tracks"]


def test_added_and_redone_tracks_are_those_of_their_commands(client, tunes, tmp_path):
    made(upload(client, tunes["sailor.mid"]))
    take = edit(client, "arrange", add="bass,drums", instrument="tuba", seed=1)
    assert is_as_its_command(client, take, tmp_path / "again.mid")
    assert [(t["name"], t["program"]) for t in listed(client, take)][1] == ("Bass", 58)
    redone = edit(client, "rework", only="2", bars="3-6", seed=2)
    assert is_as_its_command(client, redone, tmp_path / "again.mid")
    labels = [version["label"] for version in redone["versions"][1:]]
    assert labels == ["Added bass and drums", "Re-composed bars 3-6 of Bass"]


def test_rhythm_section_of_a_melody_style_can_be_redone_below_the_melodys_range(client):
    before = played(client, compose(client, accompany="band", range="C5:C6"))
    after = played(client, edit(client, "rework", only="3,4", bars="1-4", seed=1))
    assert {name for name in before if before[name] != after[name]} == {"Bass", "Drums"}
    assert min(note.pitch for note in after["Bass"]) < 60


def test_range_of_a_removed_melody_does_not_pass_to_the_next_track(client):
    compose(client, accompany="band", range="C6:C7")
    for _ in ("Melody", "Chords"):
        edit(client, "remove", track=1)
    bass = played(client, edit(client, "rework", only="1", bars="1-4", seed=1))["Bass"]
    assert max(note.pitch for note in bass) < 84


def test_chosen_melody_is_what_changes_even_after_its_number_has(client, tmp_path):
    take = opened(client, trio())
    assert [track["melody"] for track in listed(client, take)] == [True, False, False]
    edit(client, "melody", track=3)
    take = edit(client, "remove", track=2)
    assert [t["name"] for t in listed(client, take) if t["melody"]] == ["Bass"]
    redone = edit(client, "rework", bars="1-4", seed=1)
    before, after = played(client, take), played(client, redone)
    assert before["Melody"] == after["Melody"] and before["Bass"] != after["Bass"]
    assert is_as_its_command(client, redone, tmp_path / "again.mid")


def test_removed_track_frees_its_channel_and_leaves_its_marker(client):
    before = played(client, opened(client, trio()))
    take = edit(client, "remove", track=3)
    assert played(client, take) == {name: before[name] for name in ("Melody", "Keys")}
    events = {e.data for track in read_midi(midi(client, take)).tracks for e in track.events}
    assert events == {b"\xb1\x07\x5a", VERSE}


@pytest.mark.parametrize("keys_channel", [0, 1])
def test_instrument_changes_for_one_track_even_on_a_shared_channel(client, keys_channel):
    before = played(client, opened(client, trio(keys_channel)))
    take = edit(client, "instrument", track=2, instrument="harp")
    after = played(client, take)
    assert after["Melody"] == before["Melody"] and after["Bass"] == before["Bass"]
    assert after["Keys"] == tuple(replace(n, program=46, channel=1) for n in before["Keys"])
    assert b"\xb1\x07\x5a" in midi(client, take)


def test_track_named_for_its_instrument_is_renamed_and_stays_the_melody(client):
    name = "Acoustic Grand Piano"
    opened(client, Recording(tuple(replace(track, name=name) for track in trio().tracks)))
    edit(client, "melody", track=2)
    tracks = listed(client, edit(client, "instrument", track=2, instrument="flute"))
    assert [track["name"] for track in tracks] == [f"{name} 1", "Flute", f"{name} 2"]
    assert [track["melody"] for track in tracks] == [False, True, False]


def test_new_program_stays_after_the_reset_and_the_bank_select(client):
    setup = Track("", (), tuple(Event(0, d) for d in (b"\xb2\x00\x00", b"\xc2\x20")))
    *others, bass = trio().tracks
    bass = replace(bass, notes=tuple(replace(note, program=32) for note in bass.notes))
    before = midi(client, opened(client, Recording((setup, *others, bass))))
    after = midi(client, edit(client, "instrument", track=3, instrument="tuba"))
    sent = [bytes(m.bytes()) for m in mido.MidiFile(file=io.BytesIO(after)) if not m.is_meta]
    assert b"\xc2\x20" in before and b"\xc2\x20" not in sent
    assert sent.index(b"\xb2\x00\x00") < sent.index(b"\xc2\x3a")


def test_one_tracks_midi_has_its_notes_and_the_tempo(client):
    opened(client, replace(trio(), tempos=((0, 400_000), (BAR, 600_000))))
    with client.get("/api/takes/1/1/tracks/2.mid") as response:
        alone = read_midi(response.data)
        assert "tune Keys.mid" in response.headers["Content-Disposition"]
    assert [track.notes for track in alone.tracks if track.notes] == [trio().tracks[1].notes]
    assert alone.tempos == ((0, 400_000), (BAR, 600_000))


def test_mixes_without_tracks_add_up_to_the_whole(client):
    compose(client, accompany="block", bars=2)

    def sound(path):
        with client.get(path) as response:
            return soundfile.read(io.BytesIO(response.data))[0]

    whole = sound("/api/takes/1/1.wav")
    melody, rest, none = (sound(f"/page/takes/1/1/without-{x}.wav") for x in ("2,3", "1", "1,2,3"))
    assert min(melody.std(), rest.std()) > 0.1 * whole.std() and not none.any()
    assert np.abs(melody + rest - whole).max() < 0.001


def test_roll_has_every_track_of_a_large_band(client):
    tracks = (line(f"T{c}", c, [40 + 4 * c + c * i % 5 for i in range(4)]) for c in range(9))
    data = roll(client, opened(client, Recording(tuple(tracks))))
    assert [sum(note[3] == part for note in data["notes"]) for part in range(9)] == [16] * 9


def test_heading_counts_the_bars_of_the_roll_whatever_the_file_calls_a_bar(client):
    recording = perform(Piece(tuple(tune(SAILOR))))
    take = opened(client, replace(recording, meters=((0, Meter(1, 4)),), from_score=False))
    data, facts = roll(client, take), take["versions"][0]["facts"]
    assert data["firstBar"] + len(data["bars"]) - 1 == 32
    assert facts[3] == "32 bars" and facts[1].endswith("barred as 1/4")


@pytest.mark.parametrize(
    ("route", "options", "cause"),
    [
        ("arrange", {"add": "kazoo"}, "not a role"),
        ("arrange", {"add": "bass", "bars": "90-99"}, "only 8 bars"),
        ("rework", {"only": "2", "bars": "1"}, "no such track"),
        ("remove", {"track": 1}, "at least one track"),
        ("melody", {}, "no such track"),
        ("instrument", {"track": 1, "instrument": "flut"}, "Did you mean Flute?"),
    ],
)
def test_bad_track_edits_are_named_and_leave_no_version(client, tunes, route, options, cause):
    made(upload(client, tunes["sailor.mid"]))
    response = client.post(f"/api/takes/1/{route}", json=options)
    assert response.status_code == 400 and cause in response.json["error"]
    assert len(client.get("/api/takes").json["takes"][0]["versions"]) == 1


def test_a_new_instrument_is_set_in_its_own_track_before_the_first_note(client):
    notes = tuple(PlayedNote(480 * i, 480 * i + 400, 60 + i, 80, 0, 19) for i in range(8))
    setup = Track("Setup", (), (Event(0, bytes((0xC0, 19))),))
    take = made(upload(client, midi_bytes(Recording((Track("Tune", notes), setup)))))
    body = {"track": 1, "instrument": "flute"}
    take = made(client.post(f"/api/takes/{take['id']}/instrument", json=body))
    messages = mido.MidiFile(file=io.BytesIO(midi(client, take)))
    before = takewhile(lambda message: message.type != "note_on", messages)
    assert [m.program for m in before if m.type == "program_change"][-1] == 73


def test_unnamed_tracks_are_told_apart_and_a_resting_one_does_not_stop_vary(client):
    tracks = (
        Track("", tuple(PlayedNote(480 * i, 480 * i + 480, low + i % 5 * 2, 80, c) for i in beats))
        for c, (low, beats) in enumerate([(72, range(16)), (48, range(32))])
    )
    marker = text_event(0, MARKER, "Copyright 1999 by the arranger")
    take = made(upload(client, midi_bytes(Recording((Track("", (), (marker,)), *tracks)))))
    shown = roll(client, take)
    assert len({part["name"] for part in shown["parts"]}) == 2 and not shown["sections"]
    body = {"only": "1,2", "bars": "5-8", "vary": 0.6, "seed": 1}
    assert made(client.post(f"/api/takes/{take['id']}/rework", json=body))["version"] == 2


def test_continue_adds_the_files_own_bars_and_keeps_its_heading(client, tunes):
    waltz = read_midi(tunes["grace.mid"])
    misbarred = replace(waltz, meters=((0, Meter(1, 4)),), from_score=False)
    take = made(upload(client, midi_bytes(misbarred)))
    longer = made(client.post(f"/api/takes/{take['id']}/continue", json={"bars": 12, "seed": 1}))
    old, new = (version["facts"] for version in longer["versions"])
    assert new[:3] == old[:3]
    assert 12 <= int(new[3].split()[0]) - int(old[3].split()[0]) <= 14
