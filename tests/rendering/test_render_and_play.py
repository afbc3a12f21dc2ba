import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import miniaudio
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageColor

from musicrnn import read
from musicrnn.cli import main
from musicrnn.formats.sources import as_recording
from musicrnn.piece import Note, Part, Piece
from musicrnn.rendering.audio import playback
from musicrnn.rendering.audio.stream import audio_blocks
from musicrnn.rendering.roll import COLOURS, part_colour, roll_png
from musicrnn.rendering.settings import Rendering
from musicrnn.rendering.terminal import terminal_roll
from musicrnn.rendering.writing import SUFFIXES, write, write_book

SCALE = Piece(
    tuple(Note(24 * i, 24, p, 0, 127) for i, p in enumerate([60, 62, 64, 65, 67, 69, 71, 72]))
)
CHROMIUM = shutil.which("chromium")


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture
def midi(tmp_path):
    write(SCALE, tmp_path / "scale.mid")
    return tmp_path / "scale.mid"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_render_writes_the_format_that_the_suffix_names(midi, suffix):
    signs = {
        ".mid": b"MThd", ".midi": b"MThd", ".wav": b"WAVE", ".flac": b"fLaC", ".mp3": b"LAME",
        ".ogg": b"OggS", ".musicxml": b"<score-partwise", ".svg": b"<svg", ".png": b"PNG",
        ".html": b"<title>scale</title>", ".txt": b"Title: scale", ".pdf": b"%PDF",
    }  # fmt: skip
    path = midi.with_name(f"out{suffix}")
    assert json.loads(run("render", midi, "-o", path, "--json").stdout)["path"] == str(path)
    assert signs[suffix] in path.read_bytes()[:600]


def test_render_gives_a_folder_audio_and_overwrites_nothing_unasked(midi):
    path = midi.with_name("scale-1.wav")
    assert run("render", midi, "-o", midi.parent).stdout == f"{path}\n"
    assert "--force" in run("render", midi, "-o", path).stderr
    assert run("render", midi, "-o", path, "--force").exit_code == 0


def test_bad_input_is_named_in_one_line(midi):
    wav = midi.with_suffix(".wav")
    for words, status, cause in [
        (("render", midi.with_name("gone.mid")), 1, "gone.mid"),
        (("render", midi, "-o", midi.with_suffix(".doc")), 2, ".doc"),
        (("render", midi, "-o", wav, "--soundfont", midi), 1, "--soundfont"),
        (("play", midi, "--tune", 2), 2, "holds only 1"),
    ]:
        result = run(*words)
        assert (result.exit_code, result.stderr.count("\n")) == (status, 1)
        assert cause in result.stderr
    assert list(midi.parent.iterdir()) == [midi]


def test_drums_alone_have_a_score(tmp_path):
    beat = Piece(
        tuple(Note(24 * i, 6, 36 + i % 2 * 2) for i in range(8)), parts=(Part("", 0, True),)
    )
    write(as_recording(beat), tmp_path / "x.musicxml")
    xml = (tmp_path / "x.musicxml").read_text(encoding="utf-8")
    assert (xml.count("<unpitched>"), xml.count("<pitch>")) == (8, 0)


def test_writing_midi_imports_nothing_slow(tmp_path):
    code = (
        "import sys; from musicrnn.piece import *;"
        "from musicrnn.rendering import terminal, writing;"
        "writing.write(Piece((Note(0, 24, 60),)), 'x.mid');"
        "print({'music21', 'verovio', 'soundfile', 'PIL', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"set()"


def test_png_roll_rises_with_the_scale():
    image = Image.open(io.BytesIO(roll_png(SCALE)))
    blue, rows = ImageColor.getrgb(COLOURS[0]), range(100, image.height)
    tops = [next(y for y in rows if image.getpixel((150 + 190 * i, y)) == blue) for i in range(8)]
    assert tops == sorted(set(tops), reverse=True)


def test_rolls_show_twelve_parts_and_drums_apart():
    parts = (*(Part(f"Player {i} with a very long name") for i in range(12)), Part("Kit", 0, True))
    notes = (*(Note(8 * i, 24, 60 - i, i, 127) for i in range(12)), Note(0, 24, 60, 12, 127))
    band = Piece(notes, parts=parts)
    pixels = np.array(Image.open(io.BytesIO(roll_png(band))))
    colours = np.array([ImageColor.getrgb(part_colour(band, part)) for part in range(13)])
    assert np.sort(np.linalg.norm(colours[:, None] - colours, axis=2))[:, 1].min() > 35
    for colour in colours:
        rows = (pixels == colour).all(axis=2).sum(axis=1)
        assert rows[:110].max() >= 13 and rows[110:].max() > 150  # in the legend, and as a note
    lines = terminal_roll(band, 80, ascii_only=True).splitlines()
    assert [line[:12].strip() for line in lines[-12:]] == [p.name[:12].strip() for p in parts[1:]]
    entries = [line.index("_") for line in lines[-12:-1]]
    assert entries == sorted(set(entries))


def test_keep_bars_reaches_the_score(tmp_path):
    source, score = tmp_path / "x.mid", tmp_path / "x.musicxml"
    tune = read(Path(__file__).parents[2] / "midi_corpus" / "CollegeHornpipe.mid")[0]
    late = tuple(replace(note, onset_steps=note.onset_steps + 12) for note in tune.notes)
    write(replace(as_recording(replace(tune, notes=late)), from_score=False), source)
    scores = set()
    for words in (), ("--keep-bars",):
        assert run("render", source, "-o", score, "--force", *words).exit_code == 0
        scores.add(score.read_bytes())
    assert len(scores) == 2


@pytest.mark.parametrize("width", [3, 20, 80])
def test_terminal_roll_keeps_to_its_width_and_the_terminals_encoding(monkeypatch, width):
    monkeypatch.setattr(sys, "stderr", io.TextIOWrapper(io.BytesIO(), "ascii"))
    roll = terminal_roll(SCALE, width)
    assert roll.isascii()
    assert max(map(len, roll.splitlines())) <= width
    assert (roll[:2], roll.splitlines()[-1][:2]) == ("C5", "C4")


def test_no_audio_device_names_the_file(midi, monkeypatch):
    monkeypatch.setattr(playback, "BACKENDS", [miniaudio.Backend.CUSTOM])
    result = run("play", midi)
    assert result.exit_code == 1
    assert f"{midi}: cannot be played, as no audio device" in result.stderr


def test_the_device_is_sent_the_whole_sound(monkeypatch):
    sent, start = [], miniaudio.PlaybackDevice.start

    def tap(feed):
        frames = yield b""
        while True:
            sent.append(feed.send(frames))
            frames = yield sent[-1]

    def tapped_start(device, feed):
        next(tapped := tap(feed))
        start(device, tapped)

    monkeypatch.setattr(playback, "BACKENDS", [miniaudio.Backend.NULL])
    monkeypatch.setattr(miniaudio.PlaybackDevice, "start", tapped_start)
    piece = Piece((Note(0, 12, 60),))
    playback.play(piece, "x.mid")
    sound = b"".join(block.T.tobytes() for block in audio_blocks(as_recording(piece)))
    assert b"".join(sent).replace(b"\0", b"") == sound.replace(b"\0", b"")


def test_ctrl_c_stops_playing_quietly(midi, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(playback, "BACKENDS", [miniaudio.Backend.NULL])
    monkeypatch.setattr(playback, "_wait", interrupt)
    result = run("play", midi)
    assert (result.exit_code, result.stderr.splitlines()[-1]) == (0, "Stopped.")


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_page_plays_lights_the_sounding_note_and_asks_for_nothing_outside(tmp_path):
    title = '</script><img src=x> "$title" & é'
    slowing = replace(as_recording(SCALE), tempos=((960, 1_000_000),))
    write_book([replace(SCALE, title=title), slowing], tmp_path / "x.html", Rendering())
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        problems, urls = [], []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: urls.append(request.url))
        page.goto((tmp_path / "x.html").as_uri())
        assert page.inner_text("h1") == title
        page.keyboard.press("Space")
        page.wait_for_selector("#score .lit")
        page.click("#play")
        page.click("text=Take 2")
        page.locator("#audio").evaluate("audio => audio.currentTime = 3.5")
        page.wait_for_selector("#score .lit[data-on='96']")
        assert page.get_attribute("#roll .lit", "data-on") == "96"
        with page.expect_download() as download:
            page.click("text=MIDI")
        assert download.value.path().read_bytes().startswith(b"MThd")
    assert not problems
    assert all(url.startswith(("file:", "blob:", "data:")) for url in urls)
