"""Typed notes and forms."""

from __future__ import annotations

import re
from fractions import Fraction

from musicrnn.errors import OptionError
from musicrnn.parsing.choices import plain
from musicrnn.parsing.theory import parse_pitch
from musicrnn.piece import STEPS_PER_QUARTER, Note

MAX_SECTIONS = 64
MAX_TYPED_QUARTERS = 64


def parse_notes(text: str) -> tuple[tuple[Note, ...], int]:
    """Read `C4 E4 G4:2 r:1/2`, with lengths in quarter notes. Return the notes and their end."""
    notes, now = [], 0
    words = re.split(r"[\s;|]+|,(?![0-9])", re.sub(r" ?([:/]) ?", r"\1", plain(text)))
    for word in filter(None, words):
        name, colon, length = word.partition(":")
        steps = _steps(length, word) if colon else STEPS_PER_QUARTER
        if name.lower() not in ("r", "rest"):
            notes.append(Note(now, steps, parse_pitch(name, "--primer")))
        now += steps
    if not notes:
        raise OptionError(f'--primer "{text}": has no notes. Try "C4 E4 G4:2 r:1/2".')
    return tuple(notes), now


def _steps(length: str, word: str) -> int:
    if re.fullmatch(r"[0-9]{1,3}(/[1-9][0-9]?)?|[0-9]{0,3}[.,][0-9]{1,20}", length):
        steps = Fraction(length.replace(",", ".")) * STEPS_PER_QUARTER
        is_near_a_step = abs(steps - round(steps)) < 0.1  # 0.33 is a third
        if is_near_a_step and 1 <= round(steps) <= MAX_TYPED_QUARTERS * STEPS_PER_QUARTER:
            return round(steps)
    raise OptionError(
        f'--primer: "{word}" has no usable length. Give quarter notes, in 24ths and up to'
        f" {MAX_TYPED_QUARTERS}, as in C4:2, C4:1.5 or C4:1/3."
    )


def parse_form(text: str) -> tuple[str, ...]:
    """Read `AABA`, `a-a-b-a` or `A A' B A` as its sections' labels."""
    spelled = re.sub("[’‘′`]", "'", plain(text.replace("´", "'"))).replace('"', "''").upper()
    labels = re.findall(r"[A-Z]'*", spelled)
    if not 1 <= len(labels) <= MAX_SECTIONS or "".join(labels) != re.sub(r"[ ,|/-]", "", spelled):
        raise OptionError(
            f'--form "{text}": not a form of up to {MAX_SECTIONS} sections.'
            """ Try AABA or "A A' B A"."""
        )
    return tuple(labels)
