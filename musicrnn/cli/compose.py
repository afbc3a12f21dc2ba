"""musicrnn compose"""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path
from typing import Any

import click

from musicrnn.cli.common import command_for, note
from musicrnn.cli.delivery import Results, facts
from musicrnn.model import STYLES
from musicrnn.operations.compose import compose_batch, from_request, prepare
from musicrnn.parsing.commands import option_words
from musicrnn.piece import Piece
from musicrnn.rendering.writing import SUFFIXES

_STYLES = "\b\nStyles:\n" + "\n".join(f"  {name:<7}{text}" for name, (_, text) in STYLES.items())


@command_for("compose", suffixes=SUFFIXES, epilog=_STYLES)
@click.argument("request", nargs=-1, metavar="[REQUEST]")
def command(request: tuple[str, ...], **given: Any) -> None:
    """Write new pieces.

    Ask in words, by options, or both. What you leave open is drawn from the style.

    \b
    Examples:
      musicrnn compose --accompany --play
      musicrnn compose "a slow waltz in D minor for flute, 24 bars" -o waltz.html
      musicrnn compose --key "D dorian" --meter 6/8 --form AABB -n 5
      musicrnn compose --chords "Am F C G" --accompany -o song.mp3
      musicrnn compose --mood battle --loop --intro 4 --seconds 30 -o battle.ogg
      musicrnn compose --genre rock --form song -o rock.mp3
      musicrnn compose -m hymn -o hymn.html
      musicrnn compose -m piano --grade 1 -n 10 -o book.pdf
    """
    if request:
        given |= (understood := from_request(" ".join(request), given))
        note(f"Understood: {option_words(understood) or 'nothing that the options leave open'}")
    model, options = prepare(given)
    files = (given[name] for name in ("primer", "theme", "like", "chords", "groove"))
    sources = (Path(name) for name in files if name and os.path.lexists(name))
    results = Results(options, model.name, *sources)
    for index, piece in enumerate(compose_batch(model, options)):
        results.add(index, piece, facts(piece))
        _announce(piece, with_roll=options.count <= 3)
    results.finish()


def _announce(piece: Piece, *, with_roll: bool) -> None:
    if with_roll and sys.stderr.isatty():
        from musicrnn.rendering.terminal import terminal_roll

        note(terminal_roll(piece, shutil.get_terminal_size().columns))
    text = "{key}, {meter}, {bars} bars at {tempo:g}, {instrument}, seed {seed}"
    note(text.format(**facts(piece)))
