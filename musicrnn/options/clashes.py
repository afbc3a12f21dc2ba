"""Refuse options of a new piece that cannot hold together, before anything is composed."""

from __future__ import annotations

from musicrnn.errors import OptionError, cure
from musicrnn.model import BAND
from musicrnn.options.table import Options
from musicrnn.parsing.forms import INTRO
from musicrnn.piece import Texture

_USE_A_MELODY = cure("use {}", model="folk")


def sight_reading_limits(options: Options) -> dict[str, bool]:
    """Return the options for sight-reading that were given, as an error names them."""
    names = [name for name in ("grade", "note_values", "max_leap") if getattr(options, name)]
    return dict.fromkeys(names, True) | ({} if options.ties else {"ties": False})


def refuse_clashes(options: Options, texture: Texture) -> None:
    """`texture` is that of the model which is to compose."""
    primer, form = options.primer, options.form
    has_parts = primer and len(primer.piece.parts) > 1
    changes_key = any(heading.key or heading.shift for heading in form)
    for is_so, first, second, cause in (
        (options.bars and options.seconds, "bars", "seconds", "both set the length"),
        (options.repeat and options.seconds, "repeat", "seconds", "both set the length"),
        (options.tempo and options.pace, "tempo", "pace", "both set the speed"),
        (options.accompany and has_parts, "accompany", "primer", "both settle the parts"),
        (options.like and has_parts, "like", "primer", "both settle the parts"),
        (options.drums is not None and has_parts, "drums", "primer", "both settle the parts"),
        (options.repeat and options.loop, "repeat", "loop", "a loop goes round already"),
        (options.repeat and options.pickup, "repeat", "pickup", "a chorus is whole bars"),
        (options.pickup and options.loop, "pickup", "loop", "a loop is whole bars"),
        (options.intro and form and form[0].kind == INTRO, "intro", "form", "both give an intro"),
        (options.intro and primer and not options.drop_primer, "intro", "primer", "both open it"),
        (options.theme and primer, "theme", "primer", "both give the opening notes"),
        (options.grade and changes_key, "grade", "form", "a change of key would widen a leap"),
        (options.max_leap and changes_key, "max_leap", "form", "a new key would widen a leap"),
    ):
        if is_so:
            raise OptionError(f"{cause}. Give one of them.", **{first: True, second: True})
    if any(heading.source for heading in form):
        cause = "bars after = are those of a file."
        raise OptionError(cause, cure("give the file to {}", command="arrange"), form=True)
    for name, value in sight_reading_limits(options).items():
        if options.theme:
            cause = "a theme keeps its shape. Give one of them."
            raise OptionError(cause, theme=True, **{name: value})
        if texture == "full" and not options.has_left_hand:
            two_hands = cure("for two hands, give {} and {}", model="piano", grade=1)
            cures = _USE_A_MELODY, two_hands
            raise OptionError("it is for a melody.", *cures, **{name: value}, model=True)
    for name in ("genre", "groove", "mood", "accompany", "drums", "like", "primer"):
        if options.has_left_hand and getattr(options, name):
            cause = "a piece for two hands has no other parts. Give one of them."
            raise OptionError(cause, grade=True, **{name: True})
    if options.repeat and texture == "full" and options.melody and not options.has_groove:
        cures = cure("add {}", melody=False), cure("give {}", form="AA")
        raise OptionError("it plays a backing afresh, and not a whole band.", *cures, repeat=True)
    if options.drop_primer and not primer:
        raise OptionError(
            "there is nothing to drop.", cure("give {}", primer=True), drop_primer=True
        )
    if options.accompany and texture == "full" and not (options.mood or options.is_backed_later):
        cures = cure("leave {} out", accompany=True), _USE_A_MELODY
        raise OptionError(
            "this model writes its accompaniment.", *cures, accompany=True, model=True
        )
    if (
        options.drums
        and texture == "melody"
        and options.accompany != BAND
        and not options.is_backed_later
    ):
        cures = cure("add {}", accompany=BAND), cure("use {}", model=BAND)
        raise OptionError("it writes a melody.", *cures, drums=True, model=True)
