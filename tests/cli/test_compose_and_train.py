import json
import shlex
import subprocess
import sys
from pathlib import Path

import mido
import pytest
from click.testing import CliRunner
from tunes import write_tunes

from musicrnn.cli import COMMANDS, main


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_compose_twice_writes_two_files_and_prints_the_seed():
    results = [run("compose --bars 2") for _ in range(2)]
    assert [Path(r.stdout.strip()) for r in results] == [
        Path(f"outputs/folk-{n}.mid") for n in (1, 2)
    ]
    assert "seed" in results[0].stderr


def test_music21_reads_what_was_asked_for():
    from music21 import converter

    controls = "--key f#m --meter 6/8 --tempo 96,5 --instrument flute --bars 4 --no-pickup"
    run(f"compose {controls} -o x.mid")
    score = converter.parse("x.mid")
    assert mido.MidiFile("x.mid").type == 1
    assert score["KeySignature"].first().sharps == 3
    assert score["TimeSignature"].first().ratioString == "6/8"
    assert score["MetronomeMark"].first().getQuarterBPM() == pytest.approx(96.5)
    assert score["Instrument"].first().midiProgram == 73
    assert len(score.parts[0]["Measure"]) == 4


def test_each_piece_of_a_batch_comes_again_from_its_own_seed():
    pieces = json.loads(run("compose -n 3 --bars 4 -o x.mid --json").stdout)["pieces"]
    assert [piece["path"] for piece in pieces] == ["x-1.mid", "x-2.mid", "x-3.mid"]
    assert set(pieces[0]) == {"path", "key", "meter", "bars", "tempo", "instrument", "seed"}
    run(f"compose --bars 4 --seed {pieces[2]['seed']} -o alone.mid")
    assert Path("alone.mid").read_bytes() == Path("x-3.mid").read_bytes()


def test_audio_keeps_its_midi_and_nothing_is_overwritten_without_force():
    Path("x.mid").write_bytes(b"mine")
    assert "--force" in run("compose --bars 1 -o x.wav", 1).stderr
    assert Path("x.mid").read_bytes() == b"mine" and not Path("x.wav").exists()
    run("compose --bars 1 -o x.wav --force")
    assert Path("x.mid").read_bytes()[:4] + Path("x.wav").read_bytes()[:4] == b"MThdRIFF"


def test_a_request_is_echoed_as_options_that_give_the_same_piece():
    said = run("compose 'a jig in A minor for flute, 4 bars' --seed 1 -o a.mid").stderr
    run(f"compose {said.split('Understood: ')[1].splitlines()[0]} --seed 1 -o b.mid")
    assert Path("a.mid").read_bytes() == Path("b.mid").read_bytes()


def test_train_names_what_it_skips_and_its_closing_command_composes():
    write_tunes(Path("my tunes"), range(10))
    Path("my tunes/broken.mid").write_bytes(b"not music")
    result = run("train 'my tunes' --hidden 8 --epochs 1")
    assert "skipped my tunes" in result.stderr and "10 used" in result.stderr
    assert "pieces that it never saw" in result.stdout and "Markov" not in result.stdout
    compose = result.stdout.splitlines()[-1].strip().removeprefix("musicrnn ")
    assert Path(run(f"{compose} --bars 2").stdout.strip()).exists()
    model = compose.removeprefix("compose -m ")
    scores = json.loads(run(f"evaluate 'my tunes' -m {model} --json").stdout)
    assert (scores["pieces"], set(scores["bits_by_kind"])) == (10, {"pitch", "time"})
    assert json.loads(run(f"inspect {model} --json").stdout)["models"][0]["size"]["hidden"] == 8


def test_a_harmoniser_is_trained_and_used():
    write_tunes(Path("in"), range(3), voices=3)
    write_tunes(Path("bare"), [9])
    run("train in --harmoniser --epochs 2 -o h.safetensors")
    result = run("harmonize bare/tune9.mid -m h.safetensors --json")
    assert json.loads(result.stdout)["pieces"][0]["chords"]


def test_a_hymn_model_writes_three_voices_under_the_untouched_melody():
    write_tunes(Path(), [0])
    run("harmonize tune0.mid -m hymn -o x.mid")
    before, after = (
        [[m for m in track if m.type.startswith("note")] for track in mido.MidiFile(name).tracks]
        for name in ("tune0.mid", "x.mid")
    )
    assert after[: len(before)] == before and [bool(t) for t in after[len(before) :]] == [True] * 3


def test_inspect_names_the_longest_shared_passage():
    write_tunes(Path("old"), range(3))
    run("rework old/tune1.mid --bars 1-8 --seed 0 -o new.mid")
    shared = json.loads(run("inspect new.mid --against old --json").stdout)["files"][0]["shared"]
    assert Path(shared["path"]).name == "tune1.mid" and shared["notes"] > 20
    assert shared["bar"] in (8, 9) and shared["its_bar"] == shared["bar"]


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("compose --key 'H major'", 2, "not a key"),
        ("compose --instrument violon", 2, "Did you mean Violin"),
        ("compose -m flok", 2, "Did you mean folk"),
        ("compose -m notes.txt", 1, "not a model file"),
        ("compose -o x.doc", 2, "cannot write .doc"),
        ("compose --primer gone.mid", 1, "gone.mid"),
        ("train nowhere", 1, "no such file or folder"),
        ("train .", 1, "no music files"),
        ("train . -o notes.txt/m.safetensors", 1, "cannot be written"),
        ("train . -o song.mid --force", 2, "not music"),
        ("compose -m ~nobody-at-all", 2, "no such style"),
        ("train . --hidden 0", 2, "--hidden 0"),
        ("train . --from folk --hidden 7", 2, "--hidden 7 and --from folk"),
        ("train . --resume", 1, "no unfinished run"),
        ("rework notes.txt --bars 1", 1, "notes.txt"),
    ],
)
def test_bad_input_gets_one_line_and_a_failing_status(line, status, cause):
    Path("notes.txt").write_text("these are not notes")
    result = run(line, status)
    assert cause in result.stderr and len(result.stderr.splitlines()) == 1 and not result.stdout


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples(name):
    assert f"musicrnn {name}" in run(f"{name} --help").stdout.split("Examples:")[1]


def test_composing_midi_loads_no_heavy_library():
    call = [sys.executable, "-X", "importtime", "-m", "musicrnn", "compose", "--bars", "1"]
    imported = subprocess.run(call, capture_output=True, text=True, check=True).stderr
    assert "numpy" in imported
    for library in ("music21", "verovio", "soundfile", "flask", "rich", "joblib", "PIL"):
        assert f" {library}\n" not in imported


def test_a_closing_slash_names_a_folder_whatever_dots_it_has():
    assert Path(run("compose --bars 2 -o v1.2/").stdout.strip()) == Path("v1.2/folk-1.mid")
    run("train v1.2 --from scratch --hidden 8 --epochs 1 -o models.new/")
    assert [path.name for path in Path("models.new").iterdir()] == ["v1-1.safetensors"]


def test_a_bare_accompany_leaves_the_request_or_file_after_it_alone():
    run('compose --seed 1 --accompany "a waltz in D minor, 4 bars" -o after.mid')
    run('compose --seed 1 "a waltz in D minor, 4 bars" --accompany -o before.mid')
    assert Path("after.mid").read_bytes() == Path("before.mid").read_bytes()
    run("compose --bars 4 --seed 1 -o bare.mid")
    run("harmonize --accompany bare.mid -o one.mid")
    run("harmonize bare.mid -o other.mid")
    assert Path("one.mid").read_bytes() == Path("other.mid").read_bytes()
    assert "Did you mean arpeggio?" in run("compose --accompany arpegio", 2).stderr
