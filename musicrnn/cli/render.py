"""musicrnn render"""

from __future__ import annotations

import warnings
from dataclasses import replace
from pathlib import Path

import click

from musicrnn.cli import options
from musicrnn.cli.results import check_output, rendering_options, write_output
from musicrnn.errors import MusicError, MusicWarning, UnreadableError
from musicrnn.files import output_paths, user_path
from musicrnn.formats.reading import pick_tune
from musicrnn.piece import Recording
from musicrnn.rendering.settings import Rendering
from musicrnn.rendering.writing import AUDIO_SUFFIXES, SUFFIXES


def read_tune(file: Path, tune: int | None, *, keep_bars: bool = False) -> Recording:
    recording = pick_tune(user_path(file), tune)
    if not any(track.notes for track in recording.tracks):
        raise MusicError(f"{file}: holds no notes. Choose another file.")
    for text in recording.warnings:
        warnings.warn(f"{file}: {text}", MusicWarning, stacklevel=2)
    title = recording.title.strip() or file.stem.replace("_", " ")
    return replace(recording, title=title, keep_bars=keep_bars, warnings=())


@click.command(cls=options.Command)
@click.argument("file", type=options.PATH)
@options.tune
@options.keep_bars
@rendering_options
@options.output(" ".join(SUFFIXES) + " (a folder gets .wav)")
@options.force
@options.as_json
def command(
    file: Path,
    tune: int | None,
    keep_bars: bool,
    rendering: Rendering,
    output: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Turn a piece into audio, a score, a piano roll or a page.

    FILE is MIDI, MusicXML, ABC or kern. The suffix of -o picks what is written.

    \b
    Examples:
      musicrnn render tune.mid -o tune.mp3
      musicrnn render tune.mid -o tune.html       a page that plays, with score and roll
      musicrnn render tune.mid -o tune.svg        the score; .musicxml to edit it
      musicrnn render tune.mid -o tune.png        the piano roll
      musicrnn render tune.mid --soundfont my.sf2 -o tune.flac
      musicrnn render beat.mid --humanize 1 --swing 0.6 -o played.mid
      musicrnn render band.mid --stems parts -o band.wav
    """
    recording = read_tune(file, tune, keep_bars=keep_bars)
    suffixes = tuple(dict.fromkeys((*AUDIO_SUFFIXES, *SUFFIXES)))
    [path] = output_paths(output, file.stem, suffixes, force=force)
    check_output(path, rendering, force)
    try:
        stems = write_output(recording, path, rendering)
    except UnreadableError as error:
        raise MusicError(f"{file}: {error}") from error
    if as_json:
        about = {"path": str(path), "source": str(file), "format": path.suffix.lower()[1:]}
        options.print_json(about | stems)
    else:
        click.echo(path)
