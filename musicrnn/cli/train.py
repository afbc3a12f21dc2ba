"""musicrnn train"""

from __future__ import annotations

import os
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from musicrnn.cli import options
from musicrnn.cli.watching import Terminal, clock
from musicrnn.errors import MusicError, OptionError
from musicrnn.files import OUTPUTS, names_folder, output_paths, user_path
from musicrnn.formats.reading import SUFFIXES
from musicrnn.model import Model
from musicrnn.nn.storage import SUFFIX
from musicrnn.parsing.commands import command_line
from musicrnn.training import checkpoint
from musicrnn.training.evaluation import verdicts
from musicrnn.training.harmonisers import train_harmoniser_on
from musicrnn.training.train import train

_NOT_FOR_HARMONISERS = ("base", "texture", "hidden", "layers", "window", "workers", "resume")


@click.command(cls=options.Command)
@click.argument("folders", nargs=-1, required=True, type=options.PATH, metavar="FOLDER...")
@options.option(
    "Music", "--texture", metavar="melody|full",
    help="Learn the melody alone (the default), or every part.",
)  # fmt: skip
@options.track
@options.keep_bars
@options.option(
    "Music", "--valid", type=options.PATH, metavar="FOLDER",
    help="Pieces to measure on. Default: a tenth of the others.",
)  # fmt: skip
@options.option(
    "Music", "--harmoniser", "--harmonizer", "harmoniser", is_flag=True,
    help="Learn to find chords for a melody instead, for `harmonize -m`.",
)  # fmt: skip
@options.option("Length", "--minutes", type=options.NUMBER, help="The most time to train for.")
@options.option("Length", "--epochs", type=int, metavar="N", help="Passes over the music.")
@options.option("Length", "--resume", is_flag=True, help="Go on with a run that was stopped.")
@options.option(
    "Network", "--from", "base", metavar="STYLE|FILE|scratch",
    help="The model to start from. Default: base for several parts, and for a small folder of"
    " melodies or hymns the nearest style.",
)  # fmt: skip
@options.option("Network", "--cell", metavar="lstm|elman|jordan", help="Default: lstm.")
@options.option("Network", "--hidden", type=int, metavar="N", help="Units in a layer.")
@options.option("Network", "--layers", type=int, metavar="N", help="Default: 1.")
@options.option(
    "Network", "--window", type=int, metavar="N", help="Tokens that a gradient reaches back."
)
@options.option("Network", "--workers", type=int, metavar="N", help="Processes to train with.")
@options.seed
@options.output(SUFFIX)
@options.force
@options.as_json
def command(
    folders: tuple[Path, ...], output: str | None, harmoniser: bool, as_json: bool, **given: Any
) -> None:
    """Learn a style from MIDI files or scores.

    With no options it fits itself to the music, and ends within five minutes. Ctrl-C saves.

    \b
    Examples:
      musicrnn train midi_corpus --minutes 1
      musicrnn train my_piano_pieces --texture full -o mine.safetensors
      musicrnn train my_piano_pieces -o mine.safetensors --resume
    """
    path = _path(folders[0], output, resume=given["resume"])
    with closing(Terminal()) as terminal:
        if harmoniser:
            for name in _NOT_FOR_HARMONISERS:
                if given.pop(name):
                    raise OptionError(f"--harmoniser takes no --{name.replace('base', 'from')}.")
            info = train_harmoniser_on(folders, output=path, watcher=terminal, **given).info
            lines = _harmoniser_report(info, path)
        else:
            model = train(folders, output=path, watcher=terminal, **given)
            info, lines = model.info, _report(model, path, terminal.training_s())
    if as_json:
        options.print_json({"path": str(path), **info})
    else:
        click.echo("\n".join(lines))


def _path(folder: Path, output: str | None, *, resume: bool) -> Path:
    """Return the model's file. In a folder, `--resume` means the latest unfinished run."""
    place = user_path(output or OUTPUTS)
    if place.name.endswith(checkpoint.SUFFIX):
        return place.with_name(place.name.removesuffix(checkpoint.SUFFIX) + SUFFIX)
    if not names_folder(output or OUTPUTS):
        if place.suffix.lower() in SUFFIXES:
            raise OptionError(f'-o "{place}": a model is not music. Name a {SUFFIX} file.')
        return place
    if not resume:
        return output_paths(output, folder.absolute().stem or "style", [SUFFIX])[0]
    unfinished = sorted(place.glob(f"*{checkpoint.SUFFIX}"), key=os.path.getmtime)
    if not unfinished:
        raise MusicError(f"--resume: there is no unfinished run in {place}. Name one with -o.")
    return _path(folder, str(unfinished[-1]), resume=True)


def _report(model: Model, path: Path, seconds: float) -> list[str]:
    info = model.info
    work = f"{info['curve'][-1][0]:.1f} epochs in {clock(seconds)}"
    lines = [f"Trained for {work}." if info["is_finished"] else f"Stopped after {work}."]
    lines += verdicts(info)
    lines[-1] += " --valid gives one." * (info["bits_per_note"] is None)
    if not info["is_finished"]:
        lines.append("To go on, give the same command with --resume.")
    return [*lines, f"Saved {path}. Compose with:", f"  {command_line('compose', {'model': path})}"]


def _harmoniser_report(info: dict[str, Any], path: Path) -> list[str]:
    lines = [f"{name.replace('_', ' ')}: {value}" for name, value in info.items()]
    use = command_line("harmonize", {"model": path}, "FILE")
    return [*lines, f"Saved {path}. Use it with:", f"  {use}"]
