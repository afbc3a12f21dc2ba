"""musicrnn train"""

from __future__ import annotations

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from musicrnn.cli.common import PATH, command_for, print_json
from musicrnn.cli.watching import Terminal, clock
from musicrnn.errors import MusicError, OptionError, cure, quoted
from musicrnn.files import OUTPUTS, names_folder, output_paths, user_path
from musicrnn.formats.reading import SUFFIXES
from musicrnn.model import Model
from musicrnn.nn.storage import SUFFIX
from musicrnn.options.given import read_options
from musicrnn.parsing.commands import command_line
from musicrnn.training import checkpoint
from musicrnn.training.evaluation import verdicts
from musicrnn.training.harmonisers import train_harmoniser_on
from musicrnn.training.train import train_model


@command_for("train", suffixes=[SUFFIX])
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="FOLDER...")
def command(folders: tuple[Path, ...], **given: Any) -> None:
    """Learn a style from MIDI files or scores.

    With no options it fits itself to the music, and ends within five minutes. Ctrl-C saves.

    \b
    Examples:
      musicrnn train midi_corpus --minutes 1
      musicrnn train my_piano_pieces --texture full -o mine.safetensors
      musicrnn train my_piano_pieces -o mine.safetensors --resume
    """
    options = read_options("train", given)
    path = _path(folders[0], given["output"], resume=options.resume)
    with closing(Terminal()) as terminal:
        if options.harmoniser:
            info = train_harmoniser_on(folders, path, options, terminal).info
            lines = _harmoniser_report(info, path)
        else:
            model = train_model(folders, replace(options, output=path), terminal)
            info, lines = model.info, _report(model, path, folders, terminal.training_s())
    if options.json:
        print_json({"path": str(path), **info})
    else:
        click.echo("\n".join(lines))


def _path(folder: Path, output: str | None, *, resume: bool) -> Path:
    """Return the model's file. In a folder, `--resume` means the latest unfinished run."""
    place = user_path(output or OUTPUTS)
    if place.name.endswith(checkpoint.SUFFIX):
        return place.with_name(place.name.removesuffix(checkpoint.SUFFIX) + SUFFIX)
    if not names_folder(output or OUTPUTS):
        if place.suffix.lower() in SUFFIXES:
            raise OptionError(f"a model is not music. Name a {SUFFIX} file.", output=quoted(place))
        return place
    if not resume:
        return output_paths(output, folder.absolute().stem or "style", [SUFFIX])[0]
    unfinished = sorted(place.glob(f"*{checkpoint.SUFFIX}"), key=os.path.getmtime)
    if not unfinished:
        raise MusicError(
            f"there is no unfinished run in {place}.",
            cure("name one with {}", output=True),
            resume=True,
        )
    return _path(folder, str(unfinished[-1]), resume=True)


def _report(model: Model, path: Path, folders: tuple[Path, ...], seconds: float) -> list[str]:
    info = model.info
    work = f"{info['curve'][-1][0]:.1f} epochs in {clock(seconds)}"
    lines = [f"Trained for {work}." if info["is_finished"] else f"Stopped after {work}."]
    lines += verdicts(info)
    if info.get("left_out_parts"):
        every_part = command_line("train", {"texture": "full"}, *folders)
        lines.append(f"It learned only the melodies. For every part: {every_part}")
    if not info["is_finished"]:
        lines.append("To go on, give the same command with --resume.")
    return [*lines, f"Saved {path}. Compose with:", f"  {command_line('compose', {'model': path})}"]


def _harmoniser_report(info: dict[str, Any], path: Path) -> list[str]:
    lines = [f"{name.replace('_', ' ')}: {value}" for name, value in info.items()]
    use = command_line("harmonize", {"model": path}, "FILE")
    return [*lines, f"Saved {path}. Use it with:", f"  {use}"]
