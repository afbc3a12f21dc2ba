"""What is done to a new piece once its notes are written."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain

import numpy as np

from musicrnn.analysis.excerpts import excerpt, joined, semitones, transposed
from musicrnn.analysis.style.plan import Role
from musicrnn.analysis.tonality.chords import label_chords
from musicrnn.arrangement.choosing import can_add_parts
from musicrnn.arrangement.lineup import RHYTHM_SECTION, missing_roles
from musicrnn.chart.chart import Chart
from musicrnn.chart.modulation import with_sections
from musicrnn.model import BAND, Model, as_model
from musicrnn.options.table import Options
from musicrnn.piece import Piece


def with_range_before_transposing(options: Options, chart: Chart) -> Options:
    """`--range` holds for the result, which is transposed last."""
    if options.transpose is None or not options.range:
        return options
    up = semitones(options.transpose, chart.key)
    return replace(options, range=(max(options.range[0] - up, 0), min(options.range[1] - up, 127)))


def finished(
    model: Model, piece: Piece, chart: Chart, options: Options, rng: np.random.Generator
) -> Piece:
    """Drop a primer, give each section its key and tempo, add a backing, and count it in."""
    sections, start = chart.sections, 0 if options.drop_primer else chart.start
    if options.drop_primer:
        piece = replace(excerpt(piece, chart.start, piece.end_steps), tempo_changes=()).tightened()
        sections = tuple(
            s._replace(lines=tuple(n - chart.start for n in s.lines)) for s in sections
        )
    if options.repeat or options.is_backed_later:
        piece = _in_choruses(with_sections(piece, sections, options.range), options)
        piece = _with_backing(model, piece, start, options, rng)
    else:
        piece = with_sections(
            _with_backing(model, piece, start, options, rng), sections, options.range
        )
    if options.transpose is not None:
        piece = transposed(piece, semitones(options.transpose, chart.key))
    if options.count_in:
        from musicrnn.editing.choruses import counted_in_piece

        piece = counted_in_piece(piece, options.count_in)
    return piece


def _in_choruses(piece: Piece, options: Options) -> Piece:
    """Leave out the melody if that is asked, and go round. A turnaround gets a bar of the tonic."""
    from musicrnn.editing.choruses import closing_chord

    if not options.melody:
        piece = replace(piece, chords=label_chords(piece), length_steps=piece.end_steps)
        piece = replace(piece, notes=(), parts=())
    if not options.repeat:
        return piece
    pieces = [piece] * options.repeat
    if tonic := closing_chord(piece):
        last_bar = excerpt(piece, *piece.bar_lines[-2:])
        pieces.append(replace(last_bar, notes=(), sections=()).with_symbols([(0, tonic)]))
    return joined(pieces)


def _with_backing(
    model: Model, piece: Piece, start: int, options: Options, rng: np.random.Generator
) -> Piece:
    """Add a pattern, and then what a groove or a learned rhythm section has and the piece lacks."""
    if options.has_left_hand and options.melody:
        from musicrnn.harmony.left_hand import with_left_hand

        return with_left_hand(piece, options.grade or 1, rng)
    programs = options.instrument[options.melody :]
    if options.accompany not in (None, BAND):
        from musicrnn.harmony.accompaniment import accompany

        piece = accompany(piece, options.accompany, *(programs or _pattern_sounds(options))[:1])
        programs = ()
    if not (options.has_groove or options.accompany == BAND or not piece.notes):
        return piece
    from musicrnn.operations.arrange import add_parts_to_piece
    from musicrnn.operations.backing import chosen_groove, lacks_drums, with_groove
    from musicrnn.performance.swing import swung

    model = model if can_add_parts(model) else as_model(BAND)
    has_drums = not lacks_drums(options) if options.drums is None else options.drums
    lacking = missing_roles(piece) if piece.parts[1:] else RHYTHM_SECTION
    lacking = (Role.DRUMS,) if options.accompany not in (None, BAND) else lacking
    roles = tuple(role for role in RHYTHM_SECTION[: 2 + has_drums] if role in lacking)
    if not (groove := chosen_groove(model, piece, options, piece.seed or 0)):
        band = Options(add=roles, instrument=programs, repeat=options.repeat, mood=options.mood)
        band = band if options.melody else replace(band, scale=options.scale, mode=options.mode)
        return add_parts_to_piece(model, piece, band, rng)
    piece = replace(piece, chords=label_chords(piece))
    band = replace(options, add=roles, instrument=programs, range=None)
    piece = with_groove(model, piece, groove, (start, piece.end_steps), band, rng)
    is_swung = groove.swung_pair and options.swing is None and not options.allowed_lengths
    return swung(piece, groove.swung_pair) if is_swung else piece


def _pattern_sounds(options: Options) -> tuple[int, ...]:
    """Return the instruments on which the groove or the mood has its chords."""
    players = (player for groove in options.groove for player in groove.players)
    of_mood = options.character.sounds[2:3] if options.character else ()
    return (*(p.program for p in players if p.role == Role.CHORDS), *chain(*of_mood))
