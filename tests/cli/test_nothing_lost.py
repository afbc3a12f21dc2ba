"""New music is always saved, old files keep their mode, and what must fail does so at once."""

import os
import signal
import stat
import subprocess
import sys

import pytest
from click.testing import CliRunner
from processes import wait_for

import musicrnn
from musicrnn.cli import main
from musicrnn.operations import compose
from musicrnn.rendering.notation import musicxml_writing

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs modes and signals")


@pytest.fixture(autouse=True)
def tune(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    musicrnn.write(musicrnn.compose(bars=2, meter="4/4", seed=1), "tune.mid")
    return tmp_path / "tune.mid"


def run(words):
    return CliRunner().invoke(main, words.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    "command",
    ["arrange", *(f"compose --bars 4 --{name}" for name in ("like", "theme", "primer", "chords"))],
)
def test_sound_that_is_named_for_its_source_gets_a_midi_file_of_another_name(command, tune):
    before = tune.read_bytes()
    result = run(f"{command} tune.mid --seed 1 -o tune.wav")
    assert result.exit_code == 0 and "tune-new.mid" in result.stderr
    assert tune.read_bytes() == before != tune.with_stem("tune-new").read_bytes()


def test_a_piece_too_long_for_a_score_is_kept_as_midi(monkeypatch):
    monkeypatch.setattr(musicxml_writing, "MAX_BARS", 2)
    result = run("compose --bars 4 -o long.musicxml")
    [kept] = (word for word in result.stderr.split() if word.endswith(".mid"))
    assert result.exit_code == 1 and musicrnn.read(kept)[0].bars == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--bars 1000 --meter 4/4 --tempo 20 -o x.wav", "too long for audio"),
        ("--seconds 3000 -n 2 -o x.html", "too long for one page"),
        ("--stems tune.mid/parts -o x.wav", "--stems"),
    ],
)
def test_what_cannot_be_written_is_refused_before_composing(options, cause, monkeypatch):
    monkeypatch.setattr(compose, "write_notes", lambda *_: pytest.fail("it composed"))
    result = run(f"compose {options}")
    assert result.exit_code and cause in result.stderr


@on_posix
def test_force_keeps_a_private_file_private(tune):
    tune.chmod(0o400)
    assert run("compose --bars 3 -o tune.mid --force").exit_code == 0
    assert stat.S_IMODE(tune.stat().st_mode) == 0o400 and musicrnn.read(tune)[0].bars == 3


@on_posix
def test_a_hang_up_leaves_no_half_written_stems(tmp_path):
    notes = tuple(musicrnn.Note(24 * i, 24, 60, i % 2) for i in range(8000))
    musicrnn.write(musicrnn.Piece(notes, parts=(musicrnn.Part(), musicrnn.Part())), "long.mid")
    with subprocess.Popen(
        [sys.executable, "-m", "musicrnn", "render", "long.mid", "--stems", "parts", "-o", "x.ogg"],
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        wait_for(lambda: len(list(tmp_path.glob("parts/.*"))) > 1)
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 128 + signal.SIGHUP
    assert sorted(path.name for path in tmp_path.rglob("*.*")) == ["long.mid", "tune.mid"]
