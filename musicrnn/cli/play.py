"""musicrnn play"""

from __future__ import annotations

from pathlib import Path

import click

from musicrnn.cli import options, results
from musicrnn.cli.render import read_tune
from musicrnn.errors import MusicError, OptionError, UnreadableError
from musicrnn.rendering.settings import Rendering


@click.command(cls=options.Command)
@click.argument("file", type=options.PATH)
@options.tune
@options.keep_bars
@results.playing_options
@results.port
def command(
    file: Path, tune: int | None, keep_bars: bool, rendering: Rendering, port: str | None
) -> None:
    """Play a piece through the speakers or a MIDI port. Ctrl-C stops.

    FILE is MIDI, MusicXML, ABC or kern.

    \b
    Examples:
      musicrnn play outputs/tune-1.mid
      musicrnn play reels.abc --tune 3
      musicrnn play tune.mid --soundfont my.sf2
      musicrnn play tune.mid --port fluid --swing 0.6
    """
    if rendering.soundfont and port is not None:
        raise OptionError("--soundfont: a port's instrument makes its own sound. Leave one out.")
    player = results.Player(rendering, port)
    recording = read_tune(file, tune, keep_bars=keep_bars)
    try:
        player.play([(recording, file)])
    except UnreadableError as error:
        raise MusicError(f"{file}: {error}") from error
