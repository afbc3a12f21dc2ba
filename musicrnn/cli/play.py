"""musicrnn play"""

from __future__ import annotations

from pathlib import Path

import click

from musicrnn.cli import options
from musicrnn.cli.render import read_tune
from musicrnn.errors import MusicError, UnreadableError


@click.command(cls=options.Command)
@click.argument("file", type=options.PATH)
@options.tune
@options.soundfont
def command(file: Path, tune: int | None, soundfont: Path | None) -> None:
    """Play a piece through the speakers. Ctrl-C stops.

    FILE is MIDI, MusicXML, ABC or kern.

    \b
    Examples:
      musicrnn play outputs/tune-1.mid
      musicrnn play reels.abc --tune 3
      musicrnn play tune.mid --soundfont my.sf2
    """
    from musicrnn.rendering.audio.playback import play  # --help needs no audio library

    recording = read_tune(file, tune)
    try:
        play(recording, str(file), soundfont=soundfont, say=options.note)
    except UnreadableError as error:
        raise MusicError(f"{file}: {error}") from error
    except KeyboardInterrupt:
        options.note("Stopped.")
