import re
import shlex
from pathlib import Path

import click
import pytest

from musicrnn.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_take_their_options(page):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        for line in re.findall(r"^musicrnn (.*)", block, re.MULTILINE):
            name, *arguments = shlex.split(line, comments=True)
            main.get_command(click.Context(main), name).make_context(name, arguments)


def test_the_manuals_python_example_runs(tmp_path, monkeypatch):
    from tunes import write_tunes

    monkeypatch.chdir(tmp_path)
    write_tunes(Path("midi_corpus"), range(20))
    text = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], {})
    assert Path("variation.mp3").stat().st_size > 10_000
