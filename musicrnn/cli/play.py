"""musicrnn play"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from musicrnn.cli.common import PATH, command_for
from musicrnn.cli.delivery import Player, refuse_font_on_port
from musicrnn.cli.render import read_tune
from musicrnn.errors import naming
from musicrnn.options.given import read_options
from musicrnn.rendering.chords_alone import audible, in_other_key


@command_for("play")
@click.argument("file", type=PATH)
def command(file: Path, **given: Any) -> None:
    """Play a piece through the speakers or a MIDI port. Ctrl-C stops.

    FILE is MIDI, MusicXML, ABC, kern or a chord chart.

    \b
    Examples:
      musicrnn play outputs/tune-1.mid
      musicrnn play reels.abc --tune 3
      musicrnn play tune.mid --soundfont my.sf2
      musicrnn play tune.mid --port fluid --swing 0.6
    """
    options = read_options("play", given)
    refuse_font_on_port(options)
    player, recording = Player(options), read_tune(file, options)
    with naming(file):
        player.play([(audible(in_other_key(recording, options.transpose)), file)])
