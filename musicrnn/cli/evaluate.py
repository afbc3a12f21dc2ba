"""musicrnn evaluate"""

from __future__ import annotations

from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import click

from musicrnn.cli import options
from musicrnn.cli.watching import Terminal
from musicrnn.training.evaluation import verdict
from musicrnn.training.train import evaluate


@click.command(cls=options.Command)
@click.argument("folders", nargs=-1, required=True, type=options.PATH, metavar="FOLDER...")
@options.model("The model to measure. Default: folk.")
@options.track
@options.keep_bars
@options.as_json
def command(
    folders: tuple[Path, ...], model: str | None, track: str | None, keep_bars: bool, as_json: bool
) -> None:
    """Measure how well a model predicts pieces.

    The measure is bits per note, pitch and rhythm together, and fewer is better. Beside it stands
    a Markov model of the same training music, which also learns within each piece.

    \b
    Examples:
      musicrnn evaluate midi_corpus
      musicrnn evaluate other_tunes -m mine.safetensors --json
    """
    with closing(Terminal()) as terminal:
        result = evaluate(folders, model=model, track=track, keep_bars=keep_bars, watcher=terminal)
    if as_json:
        options.print_json(asdict(result))
        return
    click.echo(f"{result.pieces:,} pieces, {result.notes:,} notes")
    for kind, bits in result.bits_by_kind.items():
        click.echo(f"  {kind:<9}{bits:6.3f}")
    click.echo(f"{verdict(result.bits_per_note, result.markov_bits_per_note)}.")
    first_heard = verdict(result.first_heard_bits_per_note, result.markov_first_heard_bits_per_note)
    click.echo(f"In first-heard bars ({result.first_heard_notes:,} notes): {first_heard}.")
