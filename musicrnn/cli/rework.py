"""musicrnn rework"""

from __future__ import annotations

from pathlib import Path
from typing import Any, cast

import click

from musicrnn.analysis.tidy import tidy
from musicrnn.cli import options
from musicrnn.cli.options import option
from musicrnn.cli.render import read_tune
from musicrnn.cli.results import Results, facts, rendering_options
from musicrnn.composing.composer import settle_seed
from musicrnn.composing.controls import Options
from musicrnn.composing.rework import rework_tidied
from musicrnn.errors import MusicError, UnreadableError
from musicrnn.model import as_model
from musicrnn.rendering.settings import Rendering
from musicrnn.rendering.writing import SUFFIXES


@click.command(cls=options.Command)
@click.argument("file", type=options.PATH)
@option(
    "Change", "--bars", metavar="FIRST-LAST", help="Bars to compose anew, as a sequencer counts."
)
@option("Change", "--vary", type=options.NUMBER, help="The share of the notes to change, 0 to 1.")
@option("Change", "--keep", metavar="rhythm|pitches", help="Hold one, and change the other.")
@options.track
@options.tune
@options.model("The style. Default: folk. One of the full texture reworks every part.")
@options.chance
@options.seed
@rendering_options
@options.output(" ".join(SUFFIXES))
@options.count
@options.force
@options.as_json
def command(
    file: Path,
    bars: str | None,
    vary: float | None,
    keep: str | None,
    track: str | None,
    tune: int | None,
    model: str | None,
    seed: int | None,
    output: str | None,
    count: int,
    rendering: Rendering,
    force: bool,
    as_json: bool,
    **chance: Any,
) -> None:
    """Re-compose chosen bars, or write variations.

    Every other note and track of FILE stays as it was, and the result is a new file.

    \b
    Examples:
      musicrnn rework tune.mid --bars 5-8
      musicrnn rework tune.mid --vary 0.3 -n 8 -o variations.html
      musicrnn rework tune.mid --vary 0.5 --keep rhythm
    """
    style, first = as_model(model), settle_seed(seed)
    results = Results(output, f"{file.stem}-reworked", count, force, rendering, source=file)
    try:
        tidied = tidy(
            read_tune(file, tune),
            texture=style.texture,
            track=track,
            keep_silences=True,
            most_parts=5,
        )
    except UnreadableError as error:
        raise MusicError(f"{file}: {error}") from error
    for index, own_seed in enumerate(range(first, first + count)):
        new = rework_tidied(style, tidied, bars, vary, keep, cast(Options, chance), own_seed)
        results.add(index, new, facts(tidied.piece) | {"seed": own_seed})
        options.note(f"Reworked {tidied.source}, seed {own_seed}")
    results.finish(as_json)
