"""Lay the user's chords, or those of a blues, over the sections of a new piece."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from itertools import cycle, islice

from musicrnn.composing.controls import Controls
from musicrnn.composing.songs import in_key, key_of
from musicrnn.composing.spans import Section
from musicrnn.errors import MusicWarning, OptionError
from musicrnn.model import Model, require_planned
from musicrnn.parsing.chords import Progression
from musicrnn.parsing.forms import BLUES
from musicrnn.piece import MODES, Chord, Key

_BLUES_ROOTS = 0, 0, 0, 0, 5, 5, 0, 0, 7, 5, 0, 7


def progression(
    model: Model, controls: Controls, sections: Sequence[Section], key: Key
) -> Progression:
    """Return the chords of every bar, in the piece's key, or nothing. A bar may be left open."""
    if controls.section_chords:
        chords = _by_section(sections, controls.section_chords, key)
        if not all(chords):
            require_planned(model, "--chords for only some sections")
        return chords
    if controls.chords:
        return _throughout(sections, controls.chords, has_intro=bool(controls.intro))
    if controls.form and controls.form[0].kind == BLUES:
        chords = _blues(sections, key)
        return chords if controls.loop else (*chords[:-1], chords[-2])
    return ()


def _repeated(chords: Progression, bars: int) -> Progression:
    return tuple(islice(cycle(chords), bars))


def _blues(sections: Sequence[Section], key: Key) -> Progression:
    """An intro takes the last bars, which lead back to the first."""
    is_minor = 3 in MODES[key.mode]
    twelve = tuple(
        (Chord((key.tonic + root) % 12, "m7" if is_minor and root != 7 else "7"),)
        for root in _BLUES_ROOTS
    )
    return tuple(bar for own in sections for bar in _repeated(twelve[::-1], own.bars)[::-1])


def _throughout(
    sections: Sequence[Section], chords: Progression, *, has_intro: bool
) -> Progression:
    """A progression starts afresh in each named section, unless it is longer than they are."""
    body = sections[has_intro:]
    bars = sum(own.bars for own in body)
    if any(own.heading.is_named for own in body) and len(chords) <= max(own.bars for own in body):
        return tuple(bar for own in sections for bar in _repeated(chords, own.bars))
    if len(chords) > bars:
        text = (
            f"--chords: has {len(chords)} bars and the piece {bars}, so the later chords are left"
            " out. Ask for a longer piece, or put several in a bar with |."
        )
        warnings.warn(text, MusicWarning, stacklevel=5)
    turns, heard = cycle(chords), dict[tuple[str, int], tuple[Chord, ...]]()
    for own in body:
        for bar, chord in enumerate(islice(turns, own.bars)):
            if heard.setdefault((own.label, bar), chord) != chord:
                raise OptionError(
                    f"--form and --chords clash: section {own.label} would come back over other"
                    " chords. Make the progression as long as a section, or give it by section,"
                    ' as in "A: C G; B: Dm F".'
                )
    return _repeated(chords, sections[0].bars * has_intro) + _repeated(chords, bars)


def _by_section(
    sections: Sequence[Section], chords: Mapping[str, Progression], key: Key
) -> Progression:
    """A section's chords are given in the key that it first has."""
    for label in chords.keys() - {name for own in sections for name in (own.label, own.kind)}:
        raise OptionError(f"--chords and --form clash: the form has no section {label}.")
    bars: list[tuple[Chord, ...]] = []
    for own in sections:
        given = chords.get(own.label) or chords.get(own.kind) or ((),)
        kin = [other for other in sections if other.kind == own.kind]
        if len(given) > (longest := max(other.bars for other in kin)):
            raise OptionError(
                f"--chords and --form clash: section {own.label} has {longest} bars, and"
                f" {len(given)} bars of chords. Lengthen it, or put several in a bar with |."
            )
        first = key_of(kin[0].heading, key)
        bars += (tuple(in_key(c, first, key) for c in bar) for bar in _repeated(given, own.bars))
    return tuple(bars)
