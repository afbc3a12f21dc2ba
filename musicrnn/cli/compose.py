"""musicrnn compose"""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path
from typing import Any, cast

import click

from musicrnn.cli import options
from musicrnn.cli.options import NUMBER, option
from musicrnn.cli.results import Results, facts, port, rendering_options
from musicrnn.composing.compose import compose_batch, style_for, with_request
from musicrnn.composing.controls import MAX_BARS
from musicrnn.composing.fill import settle_seed
from musicrnn.composing.moods import GENRES, MOODS
from musicrnn.composing.options import Options, read_controls
from musicrnn.harmony.accompaniment import PATTERNS
from musicrnn.model import STYLES
from musicrnn.parsing.commands import option_words
from musicrnn.parsing.forms import READY_MADE
from musicrnn.piece import Piece
from musicrnn.rendering.settings import Rendering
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
@option("Style", "--mood", metavar="NAME", help=f"{', '.join(MOODS).capitalize()}.")
@option("Style", "--genre", metavar="NAME", help=f"{', '.join(GENRES).capitalize()}.")
@option("Shape", "--bars", type=int, metavar="N", help=f"1 to {MAX_BARS:,}, a pickup not counted.")
@option("Shape", "--seconds", type=NUMBER, help="The length in time instead.")
@option(
    "Shape", "--form", metavar="SECTIONS",
    help=f'Such as AABA, "intro:4 verse chorus:8 outro", {", ".join(READY_MADE)} or blues.',
)  # fmt: skip
@option("Shape", "--pickup/--no-pickup", default=None, help="Open before the first bar, or on it.")
@option("Shape", "--loop", is_flag=True, default=None, help="End by leading back to the start.")
@option("Shape", "--intro", type=int, metavar="N", help="Bars that come first, and do not loop.")
@option("Pitch", "--key", metavar="KEY", help="Such as C, F#m, Bb major, D dorian, or just minor.")
@option(
    "Pitch", "--scale", metavar="NAME", help="Such as diatonic, pentatonic, blues, harmonic minor."
)
@option("Pitch", "--range", metavar="LOW:HIGH", help="Of the melody, such as Bb3:G5.")
@option(
    "Pitch", "--chords", metavar="CHORDS|FILE",
    help='To write over, such as "Am F | C G7" or "verse: Am F; chorus: C G".',
)  # fmt: skip
@option("Rhythm", "--meter", metavar="N/D", help="Such as 4/4, 6/8 or 7/8.")
@option("Rhythm", "--tempo", type=NUMBER, help="Quarter notes a minute.")
@option("Rhythm", "--pace", type=NUMBER, help="A tempo that --seconds may bend.")
@option("Rhythm", "--density", type=NUMBER, help="1 is the style's own, 0.5 sparser, 2 busier.")
@option(
    "Sound", "--instrument", metavar="NAME", multiple=True,
    help="A General MIDI name, or one for each part with commas between.",
)  # fmt: skip
@option(
    "Sound", "--accompany", is_flag=False, flag_value="auto", metavar="[PATTERN]",
    help=f"Add chords and a bass: {', '.join(PATTERNS)}, or a learned band. Default: by the meter.",
)  # fmt: skip
@option("Sound", "--drums/--no-drums", default=None, help="Insist on drums, or leave them out.")
@rendering_options
@option("Sound", "--play", is_flag=True, help="Play the result through the speakers.")
@port
@option(
    "Your notes", "--theme", metavar="FILE|NOTES",
    help="A motif to state and develop, fitted to the key and meter.",
)  # fmt: skip
@option(
    "Your notes", "--primer", metavar="FILE|NOTES",
    help='Music to continue: a file, or notes such as "C4 E4 G4:2 r:1/2".',
)  # fmt: skip
@option("Your notes", "--drop-primer", is_flag=True, default=None, help="Leave the primer out.")
@option("Sight-reading", "--grade", type=int, metavar="1-5", help="Presets for the options below.")
@option("Sight-reading", "--max-leap", metavar="N|NAME", help="Semitones, or a name such as third.")
@option("Sight-reading", "--note-values", metavar="LIST", help='Such as "half,quarter,eighth".')
@option("Sight-reading", "--ties/--no-ties", default=None, help="Whether notes may be tied.")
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
    rendering: Rendering,
    play: bool,
    port: str | None,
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
      musicrnn compose --chords "Am F C G" --accompany -o song.mp3
      musicrnn compose --mood battle --loop --intro 4 --seconds 30 -o battle.ogg
      musicrnn compose --genre rock --form song -o rock.mp3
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
    model, count = style_for(given.pop("model"), given), given.pop("count") or 1
    controls = read_controls(cast(Options, given), model.encoding)
    files = (given[name] for name in ("primer", "theme", "like", "chords"))
    source = next((Path(name) for name in files if name and os.path.lexists(name)), None)
    first = settle_seed(seed)
    results = Results(
        output, model.name, count, force, rendering, source=source, play=play, port=port
    )
    for index, piece in enumerate(compose_batch(model, controls, range(first, first + count))):
        results.add(index, piece, facts(piece))
        _announce(piece, with_roll=count <= 3)
    results.finish(as_json)


def _announce(piece: Piece, *, with_roll: bool) -> None:
    if with_roll and sys.stderr.isatty():
        from musicrnn.rendering.terminal import terminal_roll

        options.note(terminal_roll(piece, shutil.get_terminal_size().columns))
    text = "{key}, {meter}, {bars} bars at {tempo:g}, {instrument}, seed {seed}"
    options.note(text.format(**facts(piece)))
