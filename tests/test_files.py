import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from processes import running

from musicrnn import MusicError, files, load_model
from musicrnn.cli import main

CHOOSER = """
import sys
from musicrnn import files
paths = files.output_paths(sys.argv[1], "tune", [".mid"], count=int(sys.argv[2]))
print("chosen", flush=True)
input()
files.write_bytes(paths[0], b"theirs")
print("written", flush=True)
input()
"""


def test_commands_at_the_same_time_keep_every_file(tmp_path):
    call = [sys.executable, "-m", "musicrnn", "compose", "-n", "4", "--bars", "2", "-o", tmp_path]
    runs = [subprocess.Popen(call, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    reported = [line for run in runs for line in run.communicate(timeout=120)[0].splitlines()]
    assert len(reported) == 12 and sorted(map(Path, reported)) == sorted(tmp_path.iterdir())


def test_fresh_names_are_kept_for_a_command_until_it_is_killed(tmp_path):
    with running(CHOOSER, tmp_path, 2) as other:
        other.stdout.readline()
        assert files.output_paths(tmp_path, "tune", [".mid"]) == [tmp_path / "tune-3.mid"]
    assert list(tmp_path.iterdir()) == []
    assert files.output_paths(tmp_path, "tune", [".mid"]) == [tmp_path / "tune-1.mid"]


def test_a_named_file_is_kept_for_a_command_until_it_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with running(CHOOSER, tmp_path / "a.mid", 1) as other:
        other.stdout.readline()
        with pytest.raises(MusicError, match="another running command"):
            files.check_writable(Path("a.mid"), force=False)
        files.check_writable(Path("a.mid"), force=True)
        print(file=other.stdin, flush=True)
        other.stdout.readline()
        Path("a.mid").unlink()
        files.check_writable(Path("a.mid"), force=False)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    files.write_bytes(Path("~/a.mid"), b"tune")
    load_model().save("~/b.safetensors")
    names = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*")}
    assert names == {"home", "home/a.mid", "home/b.safetensors"}


@pytest.mark.parametrize("command", ["compose", "train .", "corpus airdsAirs", "studio"])
def test_a_dash_is_no_output(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, [*command.split(), "-o", "-"])
    assert result.exit_code == 2 and "standard output" in result.output
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("refusals", "kept"), [(3, b"new"), (99, b"old")])
def test_a_file_in_use_is_waited_for_but_not_for_ever(tmp_path, monkeypatch, refusals, kept):
    def replace(scratch, path, really=Path.replace):
        if len(pauses) < refusals:
            raise PermissionError(13, "Access is denied")
        really(scratch, path)

    pauses, path = [], tmp_path / "a.mid"
    path.write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(files.time, "sleep", pauses.append)
    try:
        files.write_bytes(path, b"new")
    except MusicError as error:
        assert kept == b"old" and "Access is denied" in str(error)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [kept] and sum(pauses) < 3


def test_a_folder_that_refuses_files_is_tried_once(tmp_path, monkeypatch):
    """tempfile takes such a refusal on Windows for a name in use, and tries the next."""

    def refuse(path, *_):
        tried.append(path)
        raise PermissionError(13, "Access is denied")

    tried = []
    files.check_writable(tmp_path / "a.mid", force=False)
    with monkeypatch.context() as windows, pytest.raises(MusicError, match="cannot be written"):
        windows.setattr("os.open", refuse)
        windows.setattr("tempfile._os", type("Os", (), vars(files.os) | {"name": "nt"}))
        files.check_writable(tmp_path / "a.mid", force=False)
    assert len(tried) == 1
