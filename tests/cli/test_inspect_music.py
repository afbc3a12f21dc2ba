import json
import sys

import pytest
from click.testing import CliRunner
from known_tunes import GRACE, tune
from midi_builder import TUNE, messages, midi_file, tune_body

from musicrnn.analysis import survey
from musicrnn.cli import main


def inspect(*arguments):
    result = CliRunner().invoke(main, ["inspect", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a.mid").write_bytes(midi_file(tune_body()))
    (tmp_path / "b.mid").write_bytes(midi_file(tune_body([(p + 2, q) for p, q in TUNE]))[:-1])
    (tmp_path / "c.mid").write_bytes(b"")
    (tmp_path / "d.abc").write_text("X:1\nM:6/8\nK:Dm\nA|d3 ^c3|d5|\n\nX:2\n", encoding="utf-8")
    return tmp_path


def test_json_has_a_row_for_each_tune_with_its_notes(folder):
    rows = json.loads(inspect(folder, "--json", "--notes"))["files"]
    assert [row["status"] for row in rows] == ["used", "duplicate", "skipped", "used", "skipped"]
    assert rows[1]["reason"].endswith("a.mid")
    assert (rows[1]["key"], rows[1]["bars"], rows[0]["reason"]) == ("D major", 8, None)
    assert (rows[3]["meter"], rows[3]["notes"][0]) == ("6/8", [2.5, 0.5, 69, 0])


def test_table_gives_reasons_mends_and_totals(folder):
    lines = inspect(folder).splitlines()
    assert "same as" in lines[2] and "wrong track length" in lines[2]
    assert "is empty" in lines[3]
    assert lines[-1] == "2 used, 1 duplicate, 2 skipped"


def test_worker_processes_give_the_same_report(folder, monkeypatch):
    files = sorted(folder.glob("*.mid"))
    alone = inspect(*files, "--json", "--notes")
    monkeypatch.setattr(survey, "reading_s", lambda paths: 1000)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    assert inspect(*files, "--json", "--notes") == alone


def test_missing_track_skips_the_file_and_says_what_there_is(folder):
    assert "Choose from: 1 Acoustic Grand Piano" in inspect(folder / "a.mid", "--track", "7")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid such names")
def test_any_file_name_stays_on_its_row(tmp_path):
    (tmp_path / "[red]\udcff\n\x1b[2J.mid").write_bytes(midi_file(tune_body()))
    assert "[red]\\udcff\\n\\x1b[2J.mid  used" in inspect(tmp_path).splitlines()[1]
    assert json.loads(inspect(tmp_path, "--json"))["files"][0]["status"] == "used"


def test_keep_bars_leaves_a_pickup_where_the_file_has_it(tmp_path):
    waltz = tune_body([(note.pitch, note.length_steps / 24) for note in tune(GRACE)])
    (path := tmp_path / "a.mid").write_bytes(midi_file(messages((0, "ff580403021808")) + waltz))
    rows = (json.loads(inspect(path, "--json", "--notes", *flag)) for flag in ([], ["--keep-bars"]))
    assert [row["files"][0]["notes"][0][0] for row in rows] == [2, 0]


def test_what_a_reader_left_out_is_a_warning(tmp_path):
    (path := tmp_path / "a.abc").write_text("X:1\nP:AAB\nK:C\nCDEF|\n", encoding="utf-8")
    assert "P:AAB" in json.loads(inspect(path, "--json"))["files"][0]["warnings"][0]
