"""The manual's links lead somewhere, and its commands run, each page's in order in one folder."""

import os
import re
import shlex
import shutil
import socketserver
import subprocess
import sys
from pathlib import Path

import miniaudio
import pytest
from click.testing import CliRunner

from musicrnn.cli import main
from musicrnn.live import receiving, sending
from musicrnn.rendering.audio import playback

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# CI installs the package itself, and test_words.py trains a small reader of requests.
RUN_ELSEWHERE = "pip install", "python -m musicrnn.requests"


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    lines = "".join(blocks).splitlines()
    return [shlex.split(x, comments=True) for x in lines if not x.startswith(RUN_ELSEWHERE)]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), (file, anchor)


@pytest.fixture
def new_user(tmp_path, monkeypatch):
    """A folder with a few tunes. Whatever would wait for a listener ends as by Ctrl-C."""

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    (tmp_path / "midi_corpus").mkdir()
    for path in sorted((ROOT / "midi_corpus").glob("*.mid"))[:9]:
        shutil.copy(path, "midi_corpus")
    monkeypatch.setenv("MIDO_BACKEND", "stand_in_ports")
    monkeypatch.setattr(playback, "BACKENDS", [miniaudio.Backend.NULL])
    monkeypatch.setattr(playback, "_wait", interrupt)
    monkeypatch.setattr(sending.Sender, "play", interrupt)
    monkeypatch.setattr(receiving.Receiver, "phrase", interrupt)
    monkeypatch.setattr(socketserver.BaseServer, "serve_forever", interrupt)
    monkeypatch.setattr("webbrowser.open", lambda url: True)


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_every_command_runs(page, new_user):
    for name, text in re.findall(r"as `(\S+)`:\n\n```\n(.*?)```", page.read_text("utf-8"), re.S):
        Path(name).write_text(text)
    for program, *words in commands(page):
        if program == "musicrnn":
            shorter = ["--epochs", "1"] * (words[0] == "train")
            result = CliRunner().invoke(main, words + shorter, catch_exceptions=False)
            assert result.exit_code == 0, (words, result.output)
        elif program == "python":
            shorter = ["midi_corpus", "--steps", "2"] * words[0].startswith("examples")
            subprocess.run([sys.executable, ROOT / words[0], *words[1:], *shorter], check=True)
        else:
            path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
            if not (found := shutil.which(program, path=path)):
                pytest.skip(f"needs {program}")
            subprocess.run([found, *words], check=True, env=os.environ | {"PATH": path})
        if "-o" in words and "-n" not in words:
            assert Path(words[words.index("-o") + 1]).exists(), words


def test_the_manuals_python_example_runs(new_user):
    text = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], {})
    assert Path("variation.mp3").stat().st_size > 10_000
