"""Loops and instruments in FluidSynth and SDL_mixer."""

import ctypes.util
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import mido
import numpy as np
import pytest
import soundfile
from hearing import heard_pitch, level_db, rendered

from musicrnn import MusicError, MusicWarning, Note, Part, Piece, read, write
from musicrnn.formats.general_midi import on_one_port
from musicrnn.formats.sources import as_recording
from musicrnn.live.sending import timed_messages
from musicrnn.rendering.audio.bank import RATE_HZ

FONT, FLUTE = Path("/usr/share/sounds/sf2/TimGM6mb.sf2"), Part("", 73)
LOOP = Piece((Note(0, 96, 60), Note(96, 96, 69)), parts=(FLUTE,), loop=True, loop_start_steps=96)
needs_fluidsynth = pytest.mark.skipif(
    not (FONT.exists() and shutil.which("fluidsynth")), reason="needs FluidSynth and TimGM6mb"
)
SDL_GAME = """
import ctypes, os, sys, time
mixer = ctypes.CDLL(sys.argv[1])
mixer.Mix_LoadMUS.restype = ctypes.c_void_p
assert mixer.Mix_OpenAudio(44100, 0x8010, 2, 1024) == 0
assert mixer.Mix_PlayMusic(ctypes.c_void_p(mixer.Mix_LoadMUS(b"loop.ogg")), -1) == 0
while os.path.getsize("sdlaudio.raw") < 12 * 44100 * 4:
    time.sleep(0.01)
mixer.Mix_CloseAudio()
"""


def font_without(bank, program, path):
    """Give those instruments a bank that nothing asks for."""
    data = bytearray(FONT.read_bytes())
    start = data.rindex(b"pdtaphdr") + 12
    for at in range(start + 20, start + int.from_bytes(data[start - 4 : start], "little"), 38):
        number, its_bank = struct.unpack_from("<HH", data, at)
        if its_bank == bank and program in (number, None):
            struct.pack_into("<H", data, at + 2, 99)
    path.write_bytes(data)
    return path


@needs_fluidsynth
@pytest.mark.parametrize("tempo_bpm", [97, 113, 131, 149])
def test_a_loop_from_fluidsynth_jumps_back_with_no_click(tempo_bpm):
    piece = Piece((Note(0, 96, 57),), tempo_bpm=tempo_bpm, parts=(FLUTE,), loop=True)
    sound = rendered(piece, soundfont=FONT)
    assert sound.shape[1] == pytest.approx(240 / tempo_bpm * RATE_HZ, abs=1)
    assert heard_pitch(sound, 0.5, 1.5) == pytest.approx(57, abs=0.15)
    corners = abs(np.diff(np.hstack([sound[:, -500:], sound[:, :500]]), 2)).max(axis=0)
    assert corners[497:501].max() <= 1.2 * np.delete(corners, range(497, 501)).max()


@needs_fluidsynth
def test_a_font_that_lacks_an_instrument_or_is_damaged_says_so(tmp_path):
    beat = Piece((Note(0, 24, 36),), parts=(Part("", 0, True),))
    with pytest.raises(MusicError, match="has no drum kit"):
        write(beat, tmp_path / "x.wav", soundfont=font_without(128, None, tmp_path / "a.sf2"))
    with pytest.warns(MusicWarning, match="has no Flute"):
        sound = rendered(LOOP, soundfont=font_without(0, 73, tmp_path / "a.sf2"))
    assert level_db(sound, 0, 1) > -60
    (tmp_path / "a.sf2").write_bytes(FONT.read_bytes()[:5000])
    with pytest.raises(MusicError, match="not a sound font"):
        write(LOOP, tmp_path / "x.wav", soundfont=tmp_path / "a.sf2")
    assert not (tmp_path / "x.wav").exists()


@needs_fluidsynth
def test_the_users_own_fluidsynth_settings_change_nothing(tmp_path, monkeypatch):
    plain = rendered(LOOP, soundfont=FONT)
    (tmp_path / ".fluidsynth").write_text("set synth.gain 0\ngain 0\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert np.array_equal(rendered(LOOP, soundfont=FONT), plain)


def test_every_note_of_twenty_parts_has_its_own_instrument_on_sixteen_channels():
    notes = tuple(Note(24 * i, 24, 50 + i % 20, i % 20) for i in range(40))
    music = as_recording(Piece(notes, parts=tuple(Part(str(n), n) for n in range(20))))
    programs, heard = {}, []
    for _, message in timed_messages(on_one_port(music)):
        if message.type == "program_change":
            programs[message.channel] = message.program
        elif message.type == "note_on" and message.velocity:
            heard.append(programs[message.channel])
    assert heard == [*range(20)] * 2


def test_a_midi_loop_has_controller_111_once_however_often_it_is_written(tmp_path):
    write(LOOP, path := tmp_path / "x.mid")
    write(as_recording(path), path)
    messages = list(mido.MidiFile(path))
    times = np.cumsum([message.time for message in messages])
    assert [t for t, m in zip(times, messages, strict=True) if m.is_cc(111)] == [pytest.approx(2)]
    assert read(path)[0].loop_start_steps == 96


@pytest.mark.skipif(
    not (SDL := ctypes.util.find_library("SDL2_mixer-2.0")), reason="needs SDL_mixer"
)
def test_sdl_mixer_plays_the_intro_once_and_then_the_loop(tmp_path):
    write(LOOP, tmp_path / "loop.ogg", humanize=0)
    to_disk = os.environ | {"SDL_AUDIODRIVER": "disk", "SDL_DISKAUDIODELAY": "1"}
    subprocess.run(
        [sys.executable, "-c", SDL_GAME, SDL], cwd=tmp_path, env=to_disk, check=True, timeout=120
    )
    played = np.fromfile(tmp_path / "sdlaudio.raw", "<i2")[::2] / 32768
    file = soundfile.read(tmp_path / "loop.ogg")[0][:, 0]
    played = played[np.argmax(abs(played) > 0.01) - np.argmax(abs(file) > 0.01) :]
    expected = np.concatenate([file, file[2 * RATE_HZ :], file[2 * RATE_HZ :]])
    assert abs(played[: len(expected)] - expected).max() < 0.002
