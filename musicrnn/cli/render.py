"""musicrnn render"""

from __future__ import annotations

import warnings
from dataclasses import replace
from pathlib import Path

import click

from musicrnn.cli import options
from musicrnn.errors import MusicError, MusicWarning, OptionError, UnreadableError
from musicrnn.files import output_paths, user_path
from musicrnn.formats.reading import read_recordings
from musicrnn.piece import Recording
from musicrnn.rendering.writing import AUDIO_SUFFIXES, SUFFIXES, write


def read_tune(file: Path, tune: int | None) -> Recording:
    try:
        recordings = read_recordings(user_path(file))
    except UnreadableError as error:
        raise MusicError(f"{file}: {error}") from error
    count = len(recordings)
    if tune is None and count > 1:
        text = f"{file}: holds {count} tunes, and the first is used. Choose another with --tune."
        warnings.warn(text, MusicWarning, stacklevel=2)
    if tune is not None and tune > count:
        raise OptionError(f"--tune {tune}: {file} holds only {count}. Choose a lower number.")
    recording = recordings[(tune or 1) - 1]
    if not any(track.notes for track in recording.tracks):
        raise MusicError(f"{file}: holds no notes. Choose another file.")
    return replace(recording, title=recording.title.strip() or file.stem.replace("_", " "))


@click.command(cls=options.Command)
@click.argument("file", type=options.PATH)
@options.tune
@options.soundfont
@options.output(" ".join(SUFFIXES) + " (a folder gets .wav)")
@options.force
@options.as_json
def command(
    file: Path,
    tune: int | None,
    soundfont: Path | None,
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
    """
    recording = read_tune(file, tune)
    suffixes = tuple(dict.fromkeys((*AUDIO_SUFFIXES, *SUFFIXES)))
    [path] = output_paths(output, file.stem, suffixes, force=force)
    suffix = path.suffix.lower()
    if soundfont and suffix not in (*AUDIO_SUFFIXES, ".html"):
        raise OptionError(f"--soundfont: {suffix} holds no sound. Write audio, or leave it out.")
    try:
        write(recording, path, soundfont=soundfont)
    except UnreadableError as error:
        raise MusicError(f"{file}: {error}") from error
    if as_json:
        options.print_json({"path": str(path), "source": str(file), "format": suffix[1:]})
    else:
        click.echo(path)
