"""musicrnn jam"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, cast

import click

from musicrnn.cli import options, results
from musicrnn.cli.options import NUMBER, option
from musicrnn.composing.fill import settle_seed
from musicrnn.composing.options import Options, read_controls
from musicrnn.errors import OptionError
from musicrnn.files import output_paths
from musicrnn.model import as_model
from musicrnn.parsing.choices import check_number
from musicrnn.piece import Recording
from musicrnn.rendering.settings import Rendering
from musicrnn.rendering.writing import MIDI_SUFFIXES, write


@click.command(cls=options.Command)
@option(
    "Music", "--input", "keyboard", required=True, metavar="NAME",
    help="The MIDI port that you play on. `musicrnn ports` lists them.",
)  # fmt: skip
@option(
    "Music",
    "--pause",
    type=NUMBER,
    default=1.0,
    help="Seconds of silence that end your turn. Default: 1.",
)
@options.model("The style that answers. Default: folk.")
@option("Style", "--key", metavar="KEY", help="Default: the one that you play in.")
@option("Style", "--tempo", type=NUMBER, help="Quarter notes a minute. Default: yours.")
@option("Style", "--meter", metavar="N/D", help="Default: 4/4.")
@option("Sound", "--instrument", metavar="NAME", help="A General MIDI name.")
@results.playing_options
@results.port
@options.chance
@options.seed
@options.output(" ".join(MIDI_SUFFIXES))
@options.force
def command(
    keyboard: str,
    pause: float,
    model: str | None,
    rendering: Rendering,
    port: str | None,
    seed: int | None,
    output: str | None,
    force: bool,
    **given: Any,
) -> None:
    """Play a phrase on a keyboard, and hear it answered. Ctrl-C stops, and saves the exchange.

    \b
    Examples:
      musicrnn jam --input keystation
      musicrnn jam --input keystation --port fluid -m band --tempo 100
    """
    from musicrnn.live.jam import Jam  # --help needs no MIDI library
    from musicrnn.live.ports import find_port
    from musicrnn.live.receiving import receiving

    check_number("pause", pause, 0.2, 30)
    if rendering.soundfont and port is not None:
        raise OptionError("--soundfont: a port's instrument makes its own sound. Leave one out.")
    style, source = as_model(model), find_port(keyboard, "input")
    jam = Jam(style, read_controls(cast(Options, given), style.encoding), pause, settle_seed(seed))
    [path] = output_paths(output, "jam", MIDI_SUFFIXES, force=force)
    with ExitStack() as stack:
        play, receiver = _player(stack, port, rendering), stack.enter_context(receiving(source))
        options.note(f"Listening to {source.name}. Play a phrase, and pause. Ctrl-C stops.")
        try:
            with suppress(KeyboardInterrupt):
                while True:
                    play(jam.listen(receiver, rendering.for_sound))
        finally:
            jam.heard += receiver.remainder()
            if jam.heard:
                write(jam.exchange(), path)
                click.echo(path)
            else:
                options.note("Nothing was played, so nothing is saved.")


def _player(
    stack: ExitStack, port: str | None, rendering: Rendering
) -> Callable[[Recording], None]:
    """A port stays open from turn to turn, so that an answer starts at once."""
    if port is None:
        from musicrnn.rendering.audio import playback

        return lambda music: playback.play(music, "The answer", soundfont=rendering.soundfont)
    from musicrnn.live.ports import find_port
    from musicrnn.live.sending import sending, timed_messages

    sender = stack.enter_context(sending(find_port(port, "output")))
    return lambda music: sender.play(timed_messages(music))
