"""Add parts to music that is there already, each written to fit all the others."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from musicrnn.analysis import selection
from musicrnn.analysis.selection import BarRange, Stretch
from musicrnn.analysis.style.plan import Role
from musicrnn.analysis.style.plan_reading import read_plan
from musicrnn.analysis.tidy import Tidied
from musicrnn.composing import files
from musicrnn.composing.controls import Controls
from musicrnn.composing.fill import fill, settle_seed
from musicrnn.composing.options import EditOptions, read_edit_controls, read_programs
from musicrnn.composing.planned.templates import draw_donors
from musicrnn.composing.spans import Span
from musicrnn.composing.task import Task
from musicrnn.errors import OptionError
from musicrnn.formats.sources import Source, as_recording
from musicrnn.harmony.arranging import add_parts, free_channels
from musicrnn.model import BAND, Model, ModelLike, as_model, require_planned
from musicrnn.parsing.choices import choose
from musicrnn.piece import Part, Piece, Recording

ROLES = {name: Role[name.upper()] for name in ("melody", "counter", "chords", "bass", "drums")}
RHYTHM_SECTION = Role.CHORDS, Role.BASS, Role.DRUMS
_OTHER_NAMES = {"drum": "drums", "chord": "chords", "countermelody": "counter", "lead": "melody"}
_CHORDAL_THICKNESS = 24  # notes at an onset, in tenths, from which a part is no melody or bass


def arrange(
    music: Source,
    *,
    add: str | Sequence[str] | None = None,
    instrument: str | int | Sequence[str | int] | None = None,
    model: ModelLike | None = None,
    bars: BarRange | None = None,
    track: str | None = None,
    keep_bars: bool = False,
    seed: int | None = None,
    **options: Unpack[EditOptions],
) -> Recording:
    """Return the music, unchanged, with a new track for each role in `add`.

    The roles are melody, counter, chords, bass and drums. The default is what a small band lacks.
    """
    style = require_planned(as_model(model or BAND), "arrange", has_parts=True)
    tidied = files.open_music(as_recording(music), style.encoding, track, keep_bars)
    roles = read_roles(add) if add is not None else missing_roles(tidied.piece)
    controls = replace(
        read_edit_controls(options, style.encoding), instrument=read_programs(instrument)
    )
    return arrange_file(style, tidied, roles, bars, controls, settle_seed(seed))


def read_roles(names: str | Sequence[str]) -> list[Role]:
    text = names if isinstance(names, str) else ",".join(map(str, names))
    words = [word for word in re.split(r"[\s,;+&]+", text.lower()) if word not in ("", "and")]
    if not words:
        raise OptionError(f"--add: names no role. Try {', '.join(ROLES)}.")
    return [ROLES[choose(_OTHER_NAMES.get(w, w), ROLES, "--add", "a role")] for w in words]


def heard_roles(piece: Piece, *, has_melody: bool = True) -> dict[int, Role]:
    """Return each part's role. A file's top part need not be a melody, nor its lowest a bass."""
    parts = read_plan(piece).plan.parts
    roles = {index: Role(part.role) for index, part in enumerate(parts)}
    for index, part in enumerate(parts):
        if part.role != Role.DRUMS and part.thickness >= _CHORDAL_THICKNESS:
            roles[index] = Role.CHORDS
    return roles | {0: Role.COUNTER} if roles[0] == Role.MELODY and not has_melody else roles


def missing_roles(piece: Piece) -> list[Role]:
    there = heard_roles(piece).values()
    return [role for role in (Role.MELODY, *RHYTHM_SECTION) if role not in there] or [Role.COUNTER]


def arrange_file(
    model: Model,
    tidied: Tidied,
    roles: Sequence[Role],
    bars: BarRange | None,
    controls: Controls,
    seed: int,
) -> Recording:
    free_channels(tidied.recording, sum(role != Role.DRUMS for role in roles))
    stretch = None if bars is None else selection.stretch_of_bars(tidied, bars)
    piece = files.piece_at(
        tidied, selection.whole_bars(tidied), stretch[0] if stretch else 0, controls
    )
    piece = add_roles(model, piece, roles, controls, np.random.default_rng(seed), stretch)
    if silent := set(range(len(piece.parts))) - {note.part for note in piece.notes}:
        name = piece.parts[min(silent)].name
        raise OptionError(
            f"--bars: the file is silent there, so {name} has nothing to play to. Choose others."
        )
    return replace(add_parts(tidied, piece), chords=tidied.recording.chords)


def add_roles(
    model: Model,
    piece: Piece,
    roles: Sequence[Role],
    controls: Controls,
    rng: np.random.Generator,
    stretch: Stretch | None = None,
) -> Piece:
    """Return a piece with a further part for each role. `controls.instrument` is for those."""
    pitched = [role for role in roles if role != Role.DRUMS]
    if len(controls.instrument) > len(pitched):
        raise OptionError(
            f"--instrument: {len(controls.instrument)} names for {len(pitched)} pitched part(s)."
            " Give one for each, in the order of --add."
        )
    template, skeleton, donors = draw_donors(model, piece, roles, rng)
    heard, programs = (
        heard_roles(piece, has_melody=Role.MELODY not in roles),
        iter(controls.instrument),
    )
    parts = [
        Part(role.name.title(), 0, True) if role == Role.DRUMS
        else Part(role.name.title(), next(programs, donor.program))
        for role, donor in zip(roles, donors, strict=True)
    ]  # fmt: skip
    if all(part.is_drum for part in piece.parts) and not (controls.key or controls.chords):
        piece = replace(piece, key=replace(template.key, mode=controls.mode or template.key.mode))
    new = range(len(piece.parts), len(piece.parts) + len(roles))
    start, end = stretch or (0, piece.end_steps)
    task = Task(
        replace(piece, parts=(*piece.parts, *parts), length_steps=max(end, piece.end_steps)),
        dict.fromkeys(new, (Span(start, end),)), controls, template, skeleton,
        dict(zip(new, donors, strict=True)), heard | dict(zip(new, roles, strict=True)),
    )  # fmt: skip
    return fill(model, task, rng)
