"""Refuse controls that cannot hold together, before anything is composed."""

from __future__ import annotations

from musicrnn.composing.controls import Controls
from musicrnn.errors import OptionError
from musicrnn.parsing.forms import INTRO
from musicrnn.piece import Texture


def refuse_clashes(controls: Controls, texture: Texture) -> None:
    c = controls
    rhythm = (
        "--grade" if c.grade else "--note-values" if c.note_values else "--no-ties" * (not c.ties)
    )
    leap = "--grade" if c.grade else "--max-leap" * bool(c.max_leap)
    has_parts = c.primer and len(c.primer.piece.parts) > 1
    for is_so, text in (
        (c.bars and c.seconds, "--bars and --seconds both set the length."),
        (c.tempo and c.pace, "--tempo and --pace both set the speed."),
        (c.like and has_parts, "--like and --primer both settle the parts."),
        (c.drums is not None and has_parts, "--drums and --primer both settle the parts."),
        (c.pickup and c.loop, "--pickup and --loop clash: a loop is whole bars."),
        (c.intro and c.form and c.form[0].kind == INTRO, "--intro and --form both give an intro."),
        (c.intro and c.primer and not c.drop_primer, "--intro and --primer both open the piece."),
        (c.theme and c.primer, "--theme and --primer both give the opening notes."),
        (
            c.theme and (rhythm or leap),
            f"--theme and {rhythm or leap} clash: a theme keeps its shape.",
        ),
        (
            leap and any(own.key or own.shift for own in c.form),
            f"{leap} and --form clash: a change of key would widen a leap.",
        ),
    ):
        if is_so:
            raise OptionError(f"{text} Give one of them.")
    if c.drop_primer and not c.primer:
        raise OptionError("--drop-primer: there is no --primer to drop.")
    if c.accompany and texture == "full":
        raise OptionError(
            "--accompany and -m clash: this model writes its own accompaniment."
            " Leave --accompany out, or use -m folk or -m song."
        )
    if (rhythm or leap) and texture == "full":
        raise OptionError(
            f"{rhythm or leap} and -m clash: it is for a melody. Use -m folk or song."
        )
    if c.drums and texture == "melody" and c.accompany != "band":
        raise OptionError(
            "--drums and -m clash: it writes a melody. Add --accompany band, or use -m band."
        )
