"""musicrnn harmonize"""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from musicrnn.analysis.chords import Chords
from musicrnn.analysis.tidy import Tidied
from musicrnn.cli import options
from musicrnn.cli.render import read_tune, tune_option
from musicrnn.cli.results import facts
from musicrnn.errors import MusicError, MusicWarning, OptionError, UnreadableError
from musicrnn.files import output_paths
from musicrnn.harmony.accompaniment import PATTERNS, accompany, choose_pattern
from musicrnn.harmony.harmoniser import load_harmoniser
from musicrnn.harmony.harmonizing import add_parts, alternatives, melody_of, own_chords
from musicrnn.listening.writing import SUFFIXES, write, write_page
from musicrnn.piece import Piece, Recording

_CHORDS_SHOWN = 16


@click.command(cls=options.Command)
@click.argument("file", type=options.PATH)
@options.option(
    "Input", "--track", metavar="NAME|N", help="The part with the melody. Default: the likeliest."
)
@tune_option
@options.model("A file made by `train --harmoniser`. Default: the bundled harmoniser.")
@options.option(
    "Style", "--method", metavar="lstm|hmm",
    help="Ask the bidirectional network (the default), or the hidden Markov model alone.",
)  # fmt: skip
@options.option(
    "Style", "--keep-chords", is_flag=True,
    help="Play the file's own chord symbols, or the chords of its parts, and find no new ones.",
)  # fmt: skip
@options.option(
    "Style", "--accompany", "pattern", metavar="PATTERN",
    help=f"{', '.join(PATTERNS)}. Default: chosen by the meter.",
)  # fmt: skip
@options.seed
@options.count
@options.output(" ".join(SUFFIXES))
@options.force
@options.as_json
def command(
    file: Path,
    track: str | None,
    tune: int | None,
    model: str | None,
    method: str | None,
    keep_chords: bool,
    pattern: str | None,
    seed: int | None,
    count: int,
    output: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Find chords for a melody and add an accompaniment.

    FILE is MIDI, MusicXML, ABC or kern. Its notes are kept as they are, and two tracks are added.
    The best chords are those of seed 0, the default; other seeds give alternatives.

    \b
    Examples:
      musicrnn harmonize tune.mid
      musicrnn harmonize tune.mid --accompany arpeggio -o tune.mp3
      musicrnn harmonize tune.abc -n 3 -o tune.html     three versions on one page
      musicrnn harmonize lead-sheet.musicxml --keep-chords
    """
    if keep_chords and (model or method or seed or count > 1):
        raise OptionError("--keep-chords: finds no chords. Leave out -m, --method, --seed and -n.")
    pattern = None if pattern is None else choose_pattern(pattern)
    is_page = output is not None and output.suffix.lower() == ".html" and not output.is_dir()
    stem, files = f"{file.stem}-harmonized", 1 if is_page else count
    paths = output_paths(output, stem, SUFFIXES, count=files, force=force)
    try:
        tidied = melody_of(read_tune(file, tune), track)
    except UnreadableError as error:
        raise MusicError(f"{file}: {error}") from error
    choices = _kept(file, tidied) if keep_chords else _found(file, tidied, model, method, seed)
    pieces = [
        accompany(replace(tidied.piece, chords=chords, seed=own_seed), pattern)
        for own_seed, chords in itertools.islice(choices, count)
    ]
    if len(pieces) < count:
        text = (
            f"-n {count}: only {len(pieces)} different sets of chords were found for this melody."
        )
        warnings.warn(text, MusicWarning, stacklevel=1)
    _deliver(tidied, pieces, paths, is_page=is_page, as_json=as_json)


def _kept(file: Path, tidied: Tidied) -> Iterator[tuple[int, Chords]]:
    if chords := own_chords(tidied):
        return iter([(0, chords)])
    raise OptionError(f"--keep-chords: {file} is a bare melody. Leave it out to find chords.")


def _found(
    file: Path, tidied: Tidied, model: str | None, method: str | None, seed: int | None
) -> Iterator[tuple[int, Chords]]:
    harmoniser = load_harmoniser(model)
    if tidied.is_polyphonic or tidied.piece.chords:
        text = (
            f"{file}: has harmony of its own, which chords found for the melody ({tidied.source})"
            " may differ from. Add --keep-chords to follow it."
        )
        warnings.warn(text, MusicWarning, stacklevel=1)
    return alternatives(
        tidied.piece, harmoniser=harmoniser, method=method or "lstm", seed=seed or 0
    )


def _deliver(
    tidied: Tidied, pieces: list[Piece], paths: list[Path], *, is_page: bool, as_json: bool
) -> None:
    """Add each piece's new parts to the user's file, write it, and say where it is.

    No MIDI file goes beside audio or a page, since `tune.mid -o tune.html` would name the input.
    """
    recordings = [add_parts(tidied, piece) for piece in pieces]
    if is_page:
        write_page(recordings, paths[0])
    results = []
    for piece, recording, path in zip(pieces, recordings, itertools.cycle(paths)):
        if not is_page:
            write(recording, path)
        results.append(_result(piece, recording, path))
    if as_json:
        options.print_json({"pieces": results})
        return
    for result in results:
        symbols = [symbol for _, symbol in result["chords"]]
        shown = " ".join(symbols[:_CHORDS_SHOWN]) + " ..." * (len(symbols) > _CHORDS_SHOWN)
        options.note(f"{result['key']}, {result['meter']}, seed {result['seed']}: {shown}")
    for path in paths[: len(results)]:
        click.echo(path)


def _result(piece: Piece, recording: Recording, path: Path) -> dict[str, Any]:
    return {
        "path": str(path),
        **facts(piece),
        "chords": [
            [round(tick / recording.ticks_per_quarter, 4), chord.symbol(piece.key)]
            for tick, chord in recording.chords
        ],
    }
