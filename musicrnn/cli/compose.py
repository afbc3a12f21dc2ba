"""musicrnn compose"""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from typing import Any, cast

import click

from musicrnn.cli import options
from musicrnn.cli.options import NUMBER, option
from musicrnn.cli.results import Results, facts
from musicrnn.composing.compose import compose_batch, style_for, with_request
from musicrnn.composing.controls import MAX_BARS, Options, read_controls
from musicrnn.composing.fill import settle_seed
from musicrnn.harmony.accompaniment import PATTERNS
from musicrnn.model import STYLES
from musicrnn.parsing.commands import option_words
from musicrnn.piece import Piece
from musicrnn.rendering.writing import SUFFIXES

_STYLES = "\b\nStyles:\n" + "\n".join(f"  {name:<7}{text}" for name, (_, text) in STYLES.items())


@click.command(cls=options.Command, epilog=_STYLES)
@click.argument("request", nargs=-1, metavar="[REQUEST]")
@options.model("A style from the list below, or a model file. Default: folk.")
@option(
    "Style",
    "--like",
    metavar="FILE",
    help="Take the instruments and layout of this file, and none of its notes.",
)
@option("Shape", "--bars", type=int, metavar="N", help=f"1 to {MAX_BARS:,}, a pickup not counted.")
@option("Shape", "--seconds", type=NUMBER, help="The length in time instead.")
@option(
    "Shape", "--form", metavar="AABA", help="Equal letters repeat, A' varies, new ones contrast."
)
@option("Shape", "--pickup/--no-pickup", default=None, help="Open before the first bar, or on it.")
@option("Shape", "--loop", is_flag=True, default=None, help="End by leading back to the start.")
@option("Pitch", "--key", metavar="KEY", help="Such as C, F#m, Bb major, D dorian, or just minor.")
@option(
    "Pitch", "--scale", metavar="NAME", help="Such as diatonic, pentatonic, blues, harmonic minor."
)
@option("Pitch", "--range", metavar="LOW:HIGH", help="Of the melody, such as Bb3:G5.")
@option("Pitch", "--chords", metavar="CHORDS|FILE", help='To write over, such as "Am F | C G7".')
@option("Rhythm", "--meter", metavar="N/D", help="Such as 4/4, 6/8 or 7/8.")
@option("Rhythm", "--tempo", type=NUMBER, help="Quarter notes a minute.")
@option("Rhythm", "--density", type=NUMBER, help="1 is the style's own, 0.5 sparser, 2 busier.")
@option(
    "Sound", "--instrument", metavar="NAME", multiple=True,
    help="A General MIDI name, or one for each part with commas between.",
)  # fmt: skip
@option(
    "Sound", "--accompany", is_flag=False, flag_value="auto", metavar="[PATTERN]",
    help=f"Add chords and a bass: {', '.join(PATTERNS)}, or a learned band. Default: by the meter.",
)  # fmt: skip
@options.soundfont
@option("Sound", "--play", is_flag=True, help="Play the result through the speakers.")
@option(
    "Primer", "--primer", metavar="FILE|NOTES",
    help='Music to continue: a file, or notes such as "C4 E4 G4:2 r:1/2".',
)  # fmt: skip
@option("Primer", "--drop-primer", is_flag=True, default=None, help="Leave it out of the result.")
@options.keep_bars
@options.chance
@options.seed
@options.output(" ".join(SUFFIXES))
@options.count
@options.force
@options.as_json
def command(
    request: tuple[str, ...],
    output: str | None,
    seed: int | None,
    soundfont: Path | None,
    play: bool,
    force: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Write new pieces.

    Ask in words, by options, or both. What you leave open is drawn from the style.

    \b
    Examples:
      musicrnn compose --accompany --play
      musicrnn compose "a slow waltz in D minor for flute, 24 bars" -o waltz.html
      musicrnn compose --key "D dorian" --meter 6/8 --form AABB -n 5
      musicrnn compose --chords "Am F C G" --accompany --loop --seconds 30 -o level.ogg
      musicrnn compose -m band --bars 32 -o band.mp3
      musicrnn compose -m hymn -o hymn.html
    """
    given["instrument"] = given["instrument"] or None
    if not options.was_given("count"):
        given["count"] = None
    if request:
        given, understood = with_request(" ".join(request), given)
        options.note(
            f"Understood: {option_words(understood) or 'nothing that the options leave open'}"
        )
    model, count = style_for(given.pop("model"), given["like"]), given.pop("count") or 1
    controls = read_controls(cast(Options, given), model.encoding)
    source = next((Path(given[name]) for name in ("primer", "like", "chords") if given[name]), None)
    first = settle_seed(seed)
    results = Results(output, model.name, count, force, source=source, soundfont=soundfont)
    pieces = []
    for index, piece in enumerate(compose_batch(model, controls, range(first, first + count))):
        results.add(index, piece, facts(piece))
        pieces += [piece] * play
        _announce(piece, with_roll=count <= 3)
    results.finish(as_json)
    for piece, path in zip(pieces, results.paths, strict=False):
        from musicrnn.rendering.audio import playback

        try:
            playback.play(piece, str(path), soundfont=soundfont, say=options.note)
        except KeyboardInterrupt:
            break


def _announce(piece: Piece, *, with_roll: bool) -> None:
    if with_roll and sys.stderr.isatty():
        from musicrnn.rendering.terminal import terminal_roll

        options.note(terminal_roll(piece, shutil.get_terminal_size().columns))
    text = "{key}, {meter}, {bars} bars at {tempo:g}, {instrument}, seed {seed}"
    options.note(text.format(**facts(piece)))
