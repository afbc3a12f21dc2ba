"""musicrnn arrange"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import click

from musicrnn.cli import options
from musicrnn.cli.options import option
from musicrnn.cli.render import read_tune
from musicrnn.cli.results import Results, facts, rendering_options
from musicrnn.composing.arrange import ROLES, arrange_file, missing_roles, read_roles
from musicrnn.composing.files import open_music
from musicrnn.composing.fill import settle_seed
from musicrnn.composing.options import EditOptions, read_edit_controls, read_programs
from musicrnn.errors import MusicError, UnreadableError
from musicrnn.model import BAND, as_model, require_planned
from musicrnn.rendering.settings import Rendering
from musicrnn.rendering.writing import SUFFIXES


@click.command(cls=options.Command)
@click.argument("file", type=options.PATH)
@option(
    "Parts", "--add", metavar="ROLES", multiple=True,
    help=f"Any of {', '.join(ROLES)}. Default: what a small band lacks.",
)  # fmt: skip
@option(
    "Parts", "--instrument", metavar="NAME", multiple=True,
    help="For each new pitched part in turn, with commas between.",
)  # fmt: skip
@option("Parts", "--bars", metavar="FIRST-LAST", help="Where they play. Default: throughout.")
@options.edit_controls
@options.track
@options.tune
@options.keep_bars
@options.model("band, the default; piano; or a model tuned from base.")
@options.chance
@options.seed
@rendering_options
@options.output(" ".join(SUFFIXES))
@options.count
@options.force
@options.as_json
def command(
    file: Path,
    add: tuple[str, ...],
    instrument: tuple[str, ...],
    bars: str | None,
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
    """Write new parts to fit the music in a file.

    FILE may hold a melody, chords, a bass line, drums, a lead sheet or a whole song. Its own
    tracks stay as they are, and the result is a new file.

    \b
    Examples:
      musicrnn arrange tune.mid -o band.mp3
      musicrnn arrange tune.mid --add bass,drums
      musicrnn arrange chords.mid --add melody --instrument flute -n 4 -o melodies.html
    """
    style, first = (
        require_planned(as_model(model or BAND), "arrange", has_parts=True),
        settle_seed(seed),
    )
    controls = read_edit_controls(cast(EditOptions, given), style.encoding)
    controls = replace(controls, instrument=read_programs(instrument or None))
    roles = read_roles(add) if add else None
    try:
        tidied = open_music(read_tune(file, tune), style.encoding, track, keep_bars)
    except UnreadableError as error:
        raise MusicError(f"{file}: {error}") from error
    results = Results(output, f"{file.stem}-arranged", count, force, rendering, source=file)
    roles = roles or missing_roles(tidied.piece)
    names = [role.name.lower() for role in roles]
    for index, own_seed in enumerate(range(first, first + count)):
        new = arrange_file(style, tidied, roles, bars, controls, own_seed)
        results.add(index, new, facts(tidied.piece) | {"seed": own_seed, "added": names})
        options.note(f"Added {', '.join(names)}, seed {own_seed}")
    results.finish(as_json)
