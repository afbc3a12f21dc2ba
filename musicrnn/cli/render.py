"""musicrnn render"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from musicrnn.cli.common import PATH, command_for, print_json
from musicrnn.cli.delivery import check_output, write_output
from musicrnn.errors import MusicError, naming, warn
from musicrnn.files import output_paths, user_path
from musicrnn.formats.limits import AUDIO_SUFFIXES
from musicrnn.formats.reading import pick_tune
from musicrnn.options.given import read_options
from musicrnn.options.table import Options
from musicrnn.piece import Recording
from musicrnn.rendering.chords_alone import in_other_key
from musicrnn.rendering.settings import Rendering
from musicrnn.rendering.writing import SUFFIXES

_SUFFIXES = tuple(dict.fromkeys((*AUDIO_SUFFIXES, *SUFFIXES)))  # a folder gets the first


def read_tune(file: Path, options: Options) -> Recording:
    recording = pick_tune(user_path(file), options.tune, options.key, options.meter)
    if not (recording.is_chart or any(track.notes for track in recording.tracks)):
        raise MusicError(f"{file}: holds no notes or chords. Choose another file.")
    for text in recording.warnings:
        warn(f"{file}: {text}")
    title = recording.title.strip() or file.stem.replace("_", " ")
    return replace(recording, title=title, keep_bars=options.keep_bars, warnings=())


@command_for("render", suffixes=_SUFFIXES)
@click.argument("file", type=PATH)
def command(file: Path, **given: Any) -> None:
    """Turn a piece into audio, a score, a piano roll or a page.

    FILE is MIDI, MusicXML, ABC, kern or a chord chart. The suffix of -o picks what is written,
    and a folder gets a .wav file.

    \b
    Examples:
      musicrnn render tune.mid -o tune.mp3
      musicrnn render tune.mid -o tune.html       a page that plays, with score and roll
      musicrnn render tune.mid -o tune.pdf        the score; .musicxml to edit it
      musicrnn render song.mid --lead-sheet --transpose trumpet -o trumpet.pdf
      musicrnn render tune.mid -o tune.png        the piano roll
      musicrnn render tune.mid -o tune.txt        the chord chart
      musicrnn render tune.mid --soundfont my.sf2 -o tune.flac
      musicrnn render beat.mid --humanize 1 --swing 0.6 -o played.mid
      musicrnn render band.mid --stems parts -o band.wav
    """
    options = read_options("render", given)
    recording = in_other_key(read_tune(file, options), options.transpose)
    [path] = output_paths(options.output, file.stem, _SUFFIXES, force=options.force)
    check_output(path, options)
    with naming(file):
        stems = write_output(recording, path, Rendering.of(options))
    if options.json:
        about = {"path": str(path), "source": str(file), "format": path.suffix.lower()[1:]}
        print_json(about | stems)
    else:
        click.echo(path)
