"""The parts of a piece: their names, instruments and roles."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from musicrnn.analysis.style.plan import CHORDAL_THICKNESS, Role
from musicrnn.analysis.style.plan_reading import read_plan
from musicrnn.analysis.style.profile import CHOIR, HANDS, PartProfile
from musicrnn.errors import OptionError, counted
from musicrnn.options.table import Options
from musicrnn.parsing.instruments import INSTRUMENTS, instrument_name, instrument_range
from musicrnn.piece import Part, Piece

RHYTHM_SECTION = Role.CHORDS, Role.BASS, Role.DRUMS
_OUT_OF_RANGE = 5  # semitones of a part that an instrument may lack, and still be said to cover it


def lineup(
    voices: Sequence[PartProfile], options: Options, given: Sequence[Part] = ()
) -> tuple[Part, ...]:
    """Return a part for each voice, on the instruments asked for. The `given` ones come first."""
    parts = _named([voice.part for voice in voices])
    if options.drums is False:
        parts = [part for part in parts if not part.is_drum] or parts
    parts[: len(given)] = given
    pitched = [i for i, part in enumerate(parts) if not part.is_drum]
    programs = options.instrument[:1] if options.accompany else options.instrument
    if len(options.instrument) > len(pitched) + bool(options.accompany):
        raise OptionError(
            f"{len(options.instrument)} names for {counted(len(pitched), 'part')}. Give one a"
            " part; with an accompaniment, the second name is for that.",
            instrument=True,
        )
    if len(programs) == 1:  # an organ takes every part, and a flute only the melody
        low, high = instrument_range(programs[0])
        is_band = len({parts[i].program for i in pitched}) > 1 and parts[-1].is_drum
        beyond = (max(low - v.low, v.high - high) for v in voices if not v.part.is_drum)
        if not is_band and max(beyond, default=0) <= _OUT_OF_RANGE:
            programs *= len(pitched)
    for i, program in zip(pitched, programs, strict=False):
        is_named_after_it = parts[i].name == INSTRUMENTS[parts[i].program]
        parts[i] = Part(instrument_name(program) if is_named_after_it else parts[i].name, program)
    return tuple(parts)


def _named(parts: list[Part]) -> list[Part]:
    """Name parts by their role or instrument, as a training file may call them anything."""
    if [part.name for part in parts] in (list(CHOIR), list(HANDS)):
        return parts
    names = ["Drums" if part.is_drum else INSTRUMENTS[part.program] for part in parts]
    names[0] = names[0] if parts[0].is_drum else "Melody"
    return [replace(part, name=name) for part, name in zip(parts, names, strict=True)]


def heard_roles(piece: Piece, added: Collection[Role] = ()) -> dict[int, Role]:
    """Return the role of each part of the user's music, beside those that are to be `added`.

    A file's top part need not be a melody, nor its lowest a bass.
    """
    parts = read_plan(piece).plan.parts
    roles = {index: Role(part.role) for index, part in enumerate(parts)}
    for index, part in enumerate(parts):
        if part.role != Role.DRUMS and part.thickness >= CHORDAL_THICKNESS:
            roles[index] = Role.CHORDS
    return (
        roles | {0: Role.COUNTER} if roles.get(0) == Role.MELODY and Role.MELODY in added else roles
    )


def missing_roles(piece: Piece) -> tuple[Role, ...]:
    """Return what a small band has and the piece lacks, or else a counter-melody.

    A chart gets no melody.
    """
    if not piece.notes:
        return RHYTHM_SECTION
    there = heard_roles(piece).values()
    return tuple(r for r in (Role.MELODY, *RHYTHM_SECTION) if r not in there) or (Role.COUNTER,)
