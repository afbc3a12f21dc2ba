"""musicrnn rework"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import click

from musicrnn.analysis.selection import changed_parts
from musicrnn.cli import options
from musicrnn.cli.options import option
from musicrnn.cli.render import read_tune
from musicrnn.cli.results import Results, facts, rendering_options
from musicrnn.composing.files import open_parts
from musicrnn.composing.fill import settle_seed
from musicrnn.composing.options import EditOptions, read_edit_controls
from musicrnn.composing.rework import Edit, apply_edit, settle_style
from musicrnn.errors import MusicError, UnreadableError
from musicrnn.rendering.settings import Rendering
from musicrnn.rendering.writing import SUFFIXES


@click.command(cls=options.Command)
@click.argument("file", type=options.PATH)
@option(
    "Change", "--bars", metavar="FIRST-LAST", help="Bars to compose anew, as a sequencer counts."
)
@option("Change", "--vary", type=options.NUMBER, help="The share of the notes to change, 0 to 1.")
@option("Change", "--keep", metavar="rhythm|pitches", help="Hold one, and change the other.")
@option("Change", "--extend", type=int, metavar="N", help="Go on for so many more bars.")
@option(
    "Change",
    "--only",
    metavar="PARTS",
    multiple=True,
    help="The parts to write, such as Keys,Bass.",
)
@options.edit_controls
@options.track
@options.tune
@options.keep_bars
@options.model(
    "The style. Default: one that suits the file, for the melody alone. One of"
    " the full texture reworks every pitched part."
)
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
    extend: int | None,
    only: tuple[str, ...],
    track: str | None,
    tune: int | None,
    keep_bars: bool,
    model: str | None,
    seed: int | None,
    output: str | None,
    count: int,
    rendering: Rendering,
    force: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Re-compose chosen bars, write variations, or go on.

    Every other note and track of FILE stays as it was, and the result is a new file.

    \b
    Examples:
      musicrnn rework tune.mid --bars 5-8
      musicrnn rework tune.mid --vary 0.3 -n 8 -o variations.html
      musicrnn rework tune.mid --vary 0.5 --keep rhythm
      musicrnn rework song.mid --bars 9-16 --only Keys,Bass
      musicrnn rework song.mid --extend 8
    """
    recording, first = replace(read_tune(file, tune), keep_bars=keep_bars), settle_seed(seed)
    edit = Edit(bars, vary, keep, extend, ",".join(only) or None, track)
    try:
        style, edit = settle_style(model, recording, edit)
        tidied, parts = open_parts(recording, style, edit.track, edit.only)
    except UnreadableError as error:
        raise MusicError(f"{file}: {error}") from error
    controls = read_edit_controls(cast(EditOptions, given), style.encoding)
    results = Results(output, f"{file.stem}-reworked", count, force, rendering, source=file)
    about = facts(tidied.piece) | {"bars": tidied.piece.bars + (extend or 0), "model": style.name}
    for index, own_seed in enumerate(range(first, first + count)):
        new = apply_edit(style, tidied, parts, edit, controls, own_seed)
        changed = changed_parts(recording, new)
        results.add(index, new, about | {"seed": own_seed, "parts": changed})
        what = f"{'Continued' if extend else 'Reworked'} {', '.join(changed) or 'nothing'}"
        options.note(f"{what} with {style.name}, seed {own_seed}")
    results.finish(as_json)
