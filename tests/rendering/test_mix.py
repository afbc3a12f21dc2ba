"""A MIDI file as another player hears it."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import mido
import numpy as np
import pytest
import soundfile

import musicrnn
from musicrnn.formats.performing import perform
from musicrnn.piece import Event, Note, Piece

FONT = next(Path("/usr/share/sounds/sf2").glob("*.sf2"), None)
TUNE = Piece(tuple(Note(24 * i, 24, 72 + (0, 2, 4, 7)[i % 4]) for i in range(32)))


def level_db(path, track, tmp_path):
    """Play one track of a file in FluidSynth, and return how loud its louder half is."""
    midi = mido.MidiFile(path)
    midi.tracks = [midi.tracks[0], midi.tracks[track]]
    midi.save(tmp_path / "one.mid")
    command = ["fluidsynth", "-niq", "-F", tmp_path / "one.wav", FONT, tmp_path / "one.mid"]
    subprocess.run(command, check=True, capture_output=True)
    sound = soundfile.read(tmp_path / "one.wav")[0].mean(axis=1)
    powers = np.sort((sound[: len(sound) // 8820 * 8820].reshape(-1, 8820) ** 2).mean(axis=1))
    return 10 * np.log10(powers[len(powers) // 2 :].mean())


@pytest.mark.parametrize(
    "options", [{"model": "band"}, {"genre": "funk"}, {"model": "piano"}], ids=str
)
def test_every_track_opens_with_its_name_program_volume_and_pan(options, tmp_path):
    musicrnn.write(musicrnn.compose(bars=8, seed=2, **options), tmp_path / "a.mid")
    for track in mido.MidiFile(tmp_path / "a.mid").tracks[1:]:
        opening = track[: next(i for i, m in enumerate(track) if m.time or m.type == "note_on")]
        assert track.name and sum(m.type == "program_change" for m in opening) == 1
        assert {m.control for m in opening if m.type == "control_change"} >= {7, 10}


@pytest.mark.skipif(not (shutil.which("fluidsynth") and FONT), reason="needs FluidSynth and a font")
def test_in_fluidsynth_the_melody_leads_and_every_part_is_heard(tmp_path):
    piece, path = (
        musicrnn.compose(genre="pop", instrument="flute", bars=8, seed=1),
        tmp_path / "a.mid",
    )
    musicrnn.write(piece, path)
    melody, *others = (level_db(path, 1 + part, tmp_path) for part in range(len(piece.parts)))
    assert all(melody - 18 < level < melody + 3 for level in others)


def test_added_parts_follow_the_files_own_level_and_the_bass_is_a_bass():
    volumes = []
    for volume in 40, 120:
        recording = perform(TUNE)
        [track] = recording.tracks
        track = replace(track, events=(Event(0, bytes((0xB0, 7, volume))), *track.events))
        band = musicrnn.arrange(replace(recording, tracks=(track,)), add="bass", seed=1)
        assert band.tracks[0] == track
        volumes += [e.data[2] for e in band.tracks[1].events if e.data[:2] == bytes((0xB1, 7))]
    assert 2 * volumes[0] < volumes[1]
    for seed in range(8):
        assert musicrnn.arrange(TUNE, add="bass", seed=seed).tracks[1].notes[0].program in (
            *range(32, 40),
            43,
        )


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [("ukulele", 60, 81), ("mandolin", 55, 88), ("glockenspiel", 79, 108), ("tin whistle", 74, 98)],
)
def test_an_instrument_keeps_to_its_range_in_any_role(name, low, high):
    tune = musicrnn.compose("song", instrument=f"{name},{name}", accompany="auto", bars=8, seed=1)
    comping = musicrnn.arrange(TUNE, add="chords", genre="folk", instrument=name, seed=1).tracks[1]
    assert all(low <= note.pitch <= high for note in (*tune.notes, *comping.notes))
