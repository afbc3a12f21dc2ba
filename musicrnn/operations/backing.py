"""Add a rhythm section that plays a groove."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from musicrnn.analysis.selection import Stretch
from musicrnn.analysis.style.plan import Role
from musicrnn.arrangement.groove_bars import groove_bars
from musicrnn.arrangement.lineup import heard_roles
from musicrnn.arrangement.strokes import drum_notes
from musicrnn.errors import OptionError, counted
from musicrnn.grooves.genre import genre_for_chart, load_genre
from musicrnn.grooves.groove import Groove, Player
from musicrnn.model import ANY_INSTRUMENTS, Model
from musicrnn.options.table import Options
from musicrnn.parsing.instruments import instrument_range
from musicrnn.piece import Note, Part, Piece
from musicrnn.sampling.groove_writer import write_groove
from musicrnn.sampling.guarantees import playable
from musicrnn.sampling.predictor import Predictor

_UNDER_A_MELODY_OF = 100  # the velocity for which a groove's own are written
_SOFTEST = 0.6


def chosen_groove(
    model: Model, piece: Piece, options: Options, seed: int, style: str = ""
) -> Groove | None:
    """Return the groove that is asked for. Chords alone get one too, from the bundled band."""
    if options.has_groove or piece.notes or options.mood or not model.info.get(ANY_INSTRUMENTS):
        return options.groove_for(piece.meter, seed)
    return load_genre(genre_for_chart(style, piece.meter)).groove(piece.meter, seed)


def lacks_drums(options: Options) -> bool:
    return any(all(p.role != Role.DRUMS for p in groove.players) for groove in options.groove)


def with_groove(
    model: Model | None,
    piece: Piece,
    groove: Groove,
    stretch: Stretch,
    options: Options,
    rng: np.random.Generator,
) -> Piece:
    """Return a piece that has chords, with even notes in `stretch` for each role in `options.add`.

    With no model, the groove is played in the plainest way.
    """
    players = dict(enumerate(_players(groove, options), len(piece.parts)))
    roles = heard_roles(piece) | {part: player.role for part, player in players.items()}
    if len(options.instrument) > (count := sum(role != Role.DRUMS for role in options.add)):
        raise OptionError(
            f"too many names: the backing has {counted(count, 'pitched part')}.", instrument=True
        )
    every = groove_bars(piece, stretch[0], options.repeat or 1, options.density)
    bars = [bar for bar in every if bar.line < stretch[1]]
    piece = replace(piece, parts=(*piece.parts, *_parts(list(players.values()))))
    if not (bars and players):
        return piece
    pitched = {part: player for part, player in players.items() if player.role != Role.DRUMS}
    limits = {
        part: (player, _playable(piece, player, options, is_first=part == min(pitched)))
        for part, player in pitched.items()
    }
    with threadpool_limits(1):
        predictor = Predictor(model, options, rng) if model and pitched else None
        notes = write_groove(piece, roles, limits, groove, bars, predictor)
    notes = _under_the_melody(notes, piece, roles)
    for part in players.keys() - pitched.keys():
        notes += drum_notes(players[part], groove, bars, piece.chords, part, int(rng.integers(99)))
    return piece.with_notes((*piece.notes, *notes))


def _players(groove: Groove, options: Options) -> list[Player]:
    """Return those for each role, on the instruments asked for. A role that it lacks is plain."""
    players, programs = list[Player](), iter(options.instrument)
    for role in options.add:
        first, *others = [p for p in groove.players if p.role == role] or [groove.plain(role)]
        program = first.program if role == Role.DRUMS else next(programs, first.program)
        players += replace(first, program=program), *others
    return players


def _parts(players: Sequence[Player]) -> list[Part]:
    parts = []
    for i, player in enumerate(players):
        number = 1 + sum(other.role == player.role for other in players[:i])
        name = player.role.name.title() + f" {number}" * (number > 1)
        parts.append(Part(name, player.program, player.role == Role.DRUMS))
    return parts


def _playable(piece: Piece, player: Player, options: Options, *, is_first: bool) -> frozenset[int]:
    low, high = (is_first and options.range) or instrument_range(player.program)
    is_free = options.scale is None and len(piece.key_changes) > 1
    marks = playable(Options() if is_free else options, piece.key, low, high)
    return frozenset(np.flatnonzero(marks).tolist())


def _under_the_melody(notes: list[Note], piece: Piece, roles: dict[int, Role]) -> list[Note]:
    melody = [note.velocity for note in piece.notes if roles[note.part] == Role.MELODY]
    share = min(max(statistics.fmean(melody or [127]) / _UNDER_A_MELODY_OF, _SOFTEST), 1)
    return [replace(note, velocity=max(round(note.velocity * share), 1)) for note in notes]
