"""musicrnn harmonize"""

from __future__ import annotations

import itertools
import warnings
from dataclasses import replace
from pathlib import Path

import click

from musicrnn.cli import options
from musicrnn.cli.render import read_tune
from musicrnn.cli.results import Results, facts
from musicrnn.composing.harmonize import arrangements
from musicrnn.errors import MusicError, MusicWarning, OptionError, UnreadableError
from musicrnn.harmony.accompaniment import PATTERNS
from musicrnn.harmony.arranging import add_parts, melody_of
from musicrnn.rendering.writing import SUFFIXES


@click.command(cls=options.Command)
@click.argument("file", type=options.PATH)
@options.track
@options.tune
@options.keep_bars
@options.model("A file from `train --harmoniser`, or a style such as hymn to write the voices.")
@options.option(
    "Style", "--method", metavar="lstm|hmm",
    help="Ask the bidirectional network (the default), or the hidden Markov model alone.",
)  # fmt: skip
@options.option(
    "Style", "--keep-chords", is_flag=True,
    help="Play the file's own chord symbols, or the chords of its parts, and find no new ones.",
)  # fmt: skip
@options.option(
    "Style", "--accompany", "pattern", is_flag=False, flag_value="auto", metavar="[PATTERN]",
    help=f"{', '.join(PATTERNS)}, or a learned band. Default: chosen by the meter.",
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
    keep_bars: bool,
    model: str | None,
    method: str | None,
    keep_chords: bool,
    pattern: str | None,
    seed: int | None,
    count: int,
    output: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Find chords for a melody and add an accompaniment.

    FILE is MIDI, MusicXML, ABC or kern. Its notes are kept as they are, and tracks are added.
    The best chords are those of seed 0, the default; other seeds give alternatives.

    \b
    Examples:
      musicrnn harmonize tune.mid
      musicrnn harmonize tune.mid --accompany arpeggio -o tune.mp3
      musicrnn harmonize tune.abc -n 3 -o tune.html     three versions on one page
      musicrnn harmonize tune.mid -m hymn
      musicrnn harmonize lead-sheet.musicxml --keep-chords
    """
    if keep_chords and count > 1:
        raise OptionError("--keep-chords: finds no chords, so has one result. Leave out -n.")
    results = Results(output, f"{file.stem}-harmonized", count, force, source=file)
    try:
        tidied = melody_of(replace(read_tune(file, tune), keep_bars=keep_bars), track)
    except UnreadableError as error:
        raise MusicError(f"{file}: {error}") from error
    choices = arrangements(tidied, model, method, pattern, keep_chords, seed)
    pieces = list(itertools.islice(choices, count))
    if len(pieces) < count:
        text = (
            f"-n {count}: only {len(pieces)} different sets of chords were found for this melody."
        )
        warnings.warn(text, MusicWarning, stacklevel=1)
    for index, piece in enumerate(pieces):
        recording = add_parts(tidied, piece)
        chords = [
            (round(tick / recording.ticks_per_quarter, 4), chord.symbol(piece.key))
            for tick, chord in recording.chords
        ]
        results.add(index, recording, facts(piece) | {"chords": chords})
        shown = options.abridged([symbol for _, symbol in chords])
        options.note(f"{piece.key}, {piece.meter}, seed {piece.seed}: {shown}")
    results.finish(as_json)
