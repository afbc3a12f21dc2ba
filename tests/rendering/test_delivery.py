"""A band's balance, stems, loop points, the options for a feel, and what `write` accepts."""

import base64
import json
import shutil
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import miniaudio
import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from hearing import level_db, rendered

from musicrnn.cli import main
from musicrnn.errors import MusicError, OptionError
from musicrnn.formats.sources import as_recording
from musicrnn.piece import Chord, Key, Meter, Note, Part, Piece, PlayedNote, Recording, Track
from musicrnn.rendering.audio.bank import RATE_HZ, find_zone
from musicrnn.rendering.audio.sound_files import write_audio
from musicrnn.rendering.settings import Rendering
from musicrnn.rendering.writing import AUDIO_SUFFIXES, write

FONT = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")
BAND = Piece(
    (
        *(Note(12 * i, 12, 72 + i % 3 * 2, 0, 70) for i in range(8)),
        *(Note(0, 96, pitch, 1, 110) for pitch in (55, 60, 64, 67)),
        *(Note(24 * i, 24, 36, 2, 100) for i in range(4)),
        *(Note(12 * i, 6, (36, 42, 38, 42)[i % 4], 3, 100) for i in range(8)),
    ),
    parts=(Part("Lead", 81), Part("../Pad: 2", 50), Part("", 39), Part("Kit", 0, True)),
    seed=1,
)
STEMS = ["01_Lead", "02_Pad-2", "03_Synth-Bass-2", "04_Drums"]


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def sound_of(path):
    return soundfile.read(path)[0].T


def written(music, path, **options):
    write(music, path, **options)
    return path.read_bytes()


@pytest.fixture
def midi(tmp_path):
    write(BAND, tmp_path / "band.mid")
    return tmp_path / "band.mid"


def test_a_loud_pad_goes_behind_the_melody_and_to_one_side(tmp_path):
    write(BAND, tmp_path / "x.wav", stems=tmp_path)
    lead, pad, bass, drums = (sound_of(tmp_path / f"x_{name}.wav") for name in STEMS)
    assert 2 < level_db(lead, 0, 2) - level_db(pad, 0, 2) < 8
    assert all(abs(level_db(lead, 0, 2) - level_db(part, 0, 2)) < 6 for part in (bass, drums))
    sides = [abs(level_db(part[:1], 0, 2) - level_db(part[1:], 0, 2)) for part in (lead, pad)]
    assert sides[0] < 2 < sides[1]


def test_one_instrument_or_a_mix_of_its_own_is_left_alone():
    piano = as_recording(replace(BAND, parts=(Part(),) * 4))
    controls = {
        event.data[1:] for t in piano.tracks for event in t.events if event.data[0] >> 4 == 11
    }
    assert controls == {bytes((7, 100)), bytes((10, 64))}
    mixed = as_recording(BAND)
    assert Rendering(humanize=0).for_sound(mixed).tracks == mixed.tracks


def test_every_program_sounds_at_about_one_level():
    def peak_db(program):
        sound = rendered(Piece((Note(0, 36, 55),), parts=(Part("", program),)))
        return max(level_db(sound, start_s, start_s + 0.25) for start_s in (0, 0.25, 0.5))

    programs = {find_zone(program, 55)[0]: program for program in range(128)}
    levels = {name: peak_db(program) for name, program in programs.items()}
    noises = [levels.pop(name) for name in ("reverse-cymbal", "seashore")]
    assert max(levels.values()) - min(levels.values()) < 7
    assert all(0 < np.median(list(levels.values())) - level < 20 for level in noises)


def test_rolands_hi_hat_edges_sound_as_hi_hats():
    edge, top = (
        rendered(Piece((Note(0, 6, open_key), Note(6, 6, closed)), parts=(Part("", 0, True),)))
        for open_key, closed in ((26, 22), (46, 42))
    )
    np.testing.assert_array_equal(edge, top)


@pytest.mark.parametrize(("loop", "font"), [(False, None), (True, None), (True, FONT)])
def test_stems_are_of_one_length_and_add_up_to_the_mix_even_when_it_is_limited(
    tmp_path, loop, font
):
    if font and not (font.exists() and shutil.which("fluidsynth")):
        pytest.skip("needs FluidSynth")
    crash = tuple(Note(48, 6, key, 3, 127) for key in range(35, 60))
    piece = replace(BAND, notes=BAND.notes + crash, loop=loop)
    write(piece, tmp_path / "x.wav", stems=tmp_path / "parts", soundfont=font)
    write(piece, tmp_path / "plain.wav", soundfont=font)
    paths = sorted((tmp_path / "parts").iterdir())
    assert [path.name for path in paths] == [f"x_{name}.wav" for name in STEMS]
    stems, mix = np.array([sound_of(path) for path in paths]), sound_of(tmp_path / "x.wav")
    assert abs(stems).max(axis=(1, 2)).min() > 0.01
    np.testing.assert_allclose(stems.sum(axis=0), mix, atol=2e-4)
    assert level_db(mix, 0, 2) == pytest.approx(
        level_db(sound_of(tmp_path / "plain.wav"), 0, 2), abs=0.5
    )
    assert not loop or mix.shape == (2, 2 * RATE_HZ)


def test_every_command_that_writes_audio_writes_stems_and_overwrites_none_unasked(tmp_path):
    source = tmp_path / "tune.mid"
    write(Piece(tuple(Note(24 * i, 24, 60 + i % 3 * 2) for i in range(8)), tempo_bpm=240), source)
    for name, *words in [
        ("compose", "--bars", 1, "--accompany"),
        ("rework", source, "--bars", 2),
        ("harmonize", source),
        ("render", source),
    ]:
        words += ["--stems", tmp_path / name, "--swing", "0,6", "--humanize", 1, "--json"]
        result = json.loads(run(name, *words, "-o", tmp_path / f"{name}.flac").stdout)
        stems = result.get("pieces", [result])[0]["stems"]
        assert stems == sorted(map(str, (tmp_path / name).glob("*.flac"))) != []
        again = run(name, *words, "-o", tmp_path / "elsewhere" / f"{name}.flac")
        assert (again.exit_code, "--force" in again.stderr) == (1, True)


def test_options_that_cannot_be_met_are_refused_before_anything_is_written(midi):
    for suffix, words, cause in [
        (".mid", ("--stems", midi.parent / "parts"), "not audio"),
        (".wav", ("--humanize", 1.5), "from 0 to 1"),
        (".wav", ("--humanize", "nan"), "from 0 to 1"),
        (".wav", ("--swing", 66), "from 0.5 to 0.8"),
        (".wav", ("--stems", midi), "cannot be written"),
    ]:
        for command in ("render", midi), ("compose", "--bars", 1):
            result = run(*command, "-o", midi.with_name(f"x{suffix}"), *words)
            assert (result.exit_code > 0, result.stderr.count("\n")) == (True, 1)
            assert cause in result.stderr
    assert list(midi.parent.iterdir()) == [midi]


def test_only_a_composed_pieces_sound_has_a_feel_unasked_and_a_score_never(midi):
    wav, mid, xml = (midi.with_name(f"x{suffix}") for suffix in (".wav", ".mid", ".musicxml"))
    moderate = written(BAND, wav, humanize=0.5)
    assert written(BAND, wav) == written(midi, wav) == moderate != written(BAND, wav, humanize=0)
    for other in replace(BAND, seed=None), replace(as_recording(BAND), from_score=False):
        assert written(other, wav) == written(other, wav, humanize=0)
    assert written(BAND, mid) == written(BAND, mid, humanize=0) != written(BAND, mid, humanize=1)
    assert written(BAND, xml) == written(BAND, xml, humanize=1, swing=0.7)


def test_a_pages_sound_has_the_feel_and_its_midi_stays_on_the_grid(midi):
    page = written(BAND, midi.with_suffix(".html"))
    for path in midi.with_suffix(".mp3"), midi:
        assert base64.b64encode(written(BAND, path)) in page


@pytest.mark.parametrize("start_tick", [0, 480])
@pytest.mark.parametrize("suffix", [".wav", ".flac", ".ogg"])
def test_a_loop_says_where_it_loops_and_other_decoders_still_read_it(tmp_path, suffix, start_tick):
    path, start, end = tmp_path / f"x{suffix}", RATE_HZ * start_tick // 960, 2 * RATE_HZ
    loop = replace(as_recording(BAND), loop=True, loop_start_tick=start_tick)
    write_audio(loop, path, {})
    data = path.read_bytes()
    assert miniaudio.decode_file(str(path)).num_frames == soundfile.info(path).frames == end
    if suffix == ".wav":
        told = " ".join(soundfile.info(path).extra_info.split())
        assert f"Type : 0 Start : {start} End : {end - 1} " in told
        assert struct.unpack_from("<I", data, 4) == (len(data) - 8,)
    else:
        for comment in f"LOOPSTART={start}", f"LOOPLENGTH={end - start}":
            assert struct.pack("<I", len(comment)) + comment.encode() in data


@pytest.mark.parametrize("suffix", AUDIO_SUFFIXES)
def test_the_same_piece_gives_the_same_bytes_and_no_loop_points_unless_it_loops(tmp_path, suffix):
    first, second = (written(BAND, tmp_path / f"{name}{suffix}") for name in "ab")
    assert first == second
    assert b"LOOP" not in first[:1000] and b"smpl" not in first[-100:]


FULL_DISK = """
import resource, sys
from pathlib import Path
from musicrnn import MusicError, write
for suffix in sys.argv[1:]:
    write("band.mid", path := Path("x" + suffix))
    size = path.stat().st_size
    path.unlink()
    for room in (0, size // 2, size - 10):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        try:
            write("band.mid", path)
        except MusicError as error:
            print(error)
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
"""


def test_audio_cut_short_is_an_error_and_leaves_no_file(midi):
    pytest.importorskip("resource", reason="needs a limit on the size of files")
    command = [sys.executable, "-B", "-c", FULL_DISK, *AUDIO_SUFFIXES]
    said = subprocess.check_output(command, cwd=midi.parent, text=True)
    assert [line.partition(" (")[0] for line in said.splitlines()] == [
        f"x{suffix}: cannot be written" for suffix in AUDIO_SUFFIXES for _ in range(3)
    ]
    assert list(midi.parent.iterdir()) == [midi]


def test_write_takes_paths_as_text_and_from_the_home_folder(midi, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(midi.parent))
    write("~/band.mid", "~/x.svg")
    assert b"<svg" in midi.with_name("x.svg").read_bytes()
    with pytest.raises(MusicError, match="not a sound font"):
        write(BAND, "~/x.wav", soundfont="~/band.mid")


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"music": [BAND]}, "is a list"),
        ({"music": None}, "NoneType"),
        ({"music": Piece(())}, "no notes"),
        ({"path": 3}, "not a path"),
        ({"path": "a\0.mid"}, "not a path"),
        ({"path": "x.doc"}, "not a kind of file"),
        ({"soundfont": b"a.sf2"}, "not a path"),
        ({"stems": True}, "not a path"),
        ({"humanize": "much"}, "from 0 to 1"),
        ({"music": Piece((Note(0, 24, 128),))}, "pitch is 128"),
        ({"music": Piece((Note(0, 24, 60.5),))}, "pitch is 60.5"),
        ({"music": Piece((Note(-1, 24, 60),))}, "onset_steps is -1"),
        ({"music": Piece((Note(0, 24, 60, part=1),))}, "part is 1"),
        ({"music": replace(BAND, parts=(Part("", 200),) * 4)}, "program is 200"),
        ({"music": replace(BAND, tempo_bpm=0)}, "tempo is 0"),
        ({"music": replace(BAND, meter=Meter(4, 3))}, "denominator is 3"),
        ({"music": replace(BAND, meter="3/4")}, "Give a Meter"),
        ({"music": replace(BAND, key=Key(0, "happy"))}, "mode is 'happy'"),
        ({"music": replace(BAND, chords=(Chord(0),))}, "A change is"),
        ({"music": Recording((Track("", (PlayedNote(0, 9, 60, channel=16),)),))}, "channel is 16"),
    ],
)
def test_anything_wrong_given_to_write_is_an_option_error(tmp_path, monkeypatch, wrong, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(OptionError, match=cause):
        write(**{"music": BAND, "path": "x.wav"} | wrong)
    assert not list(tmp_path.iterdir())
