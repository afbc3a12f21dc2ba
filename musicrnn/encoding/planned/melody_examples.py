"""A melody in the planned encoding. It is learned twice: with its plan, and with that withheld.

Composing needs the first. Only the second is scored, since a plan is read from the whole piece.
There a token opens each bar, to say that it is new or which earlier bar it repeats.
"""

from __future__ import annotations

import zlib
from dataclasses import replace

import numpy as np

from musicrnn.analysis.style.bars import Bar, struck
from musicrnn.analysis.style.plan import PartPlan, Plan, Role
from musicrnn.analysis.style.plan_reading import PlannedPiece, read_plan
from musicrnn.encoding.features import FIRST_HEARD, TARGET, Encoded, Encoding, Example
from musicrnn.encoding.planned.context import Others, PieceContext
from musicrnn.encoding.planned.examples import chord_rows, encoded, note_bar
from musicrnn.encoding.planned.melody_form import NEW_BAR
from musicrnn.encoding.planned.melody_inputs import COLUMNS
from musicrnn.encoding.planned.melody_tracker import MelodyTracker
from musicrnn.encoding.planned.rows import WholePartRows
from musicrnn.encoding.planned.tracker import NO_PITCH
from musicrnn.encoding.planned.vocabulary import GROUPS, KINDS, POSITION
from musicrnn.nn.parameters import Array
from musicrnn.piece import Note, Piece

VELOCITY = 80  # of every note: a melody's loudness is not learned
_NO_PLAN = Plan((PartPlan(Role.MELODY, 0, 66, 66, 66, 0, 10, 1, 0, VELOCITY, 0, 0),), (), (), ())
_FOLLOWED_SHARE = 0.3  # of the bars before a new one, which are told its first note as in a rework


def planned_melody_encoding(name: str) -> Encoding:
    return Encoding(name, "melody", 1, KINDS, GROUPS, COLUMNS.features, _encode, COLUMNS.allowed)


def _encode(piece: Piece, *, is_detailed: bool = True) -> Encoded:
    from musicrnn.harmony.harmoniser import find_chords  # which composing does not wait for

    notes = [Note(n.onset_steps, n.length_steps, n.pitch, n.part, VELOCITY) for n in piece.notes]
    piece = replace(piece, notes=tuple(notes), chords=piece.chords or find_chords(piece))
    planned = read_plan(piece, {0: Role.MELODY}, is_detailed=is_detailed)
    context = PieceContext(piece, planned.bars, planned.plan, has_pickup=piece.has_pickup)
    bars = context.moved(0, planned.parts[0])
    unscored = np.concatenate([*chord_rows(COLUMNS, context, planned), _with_plan(context, bars)])
    scored = _without_plan(planned, bars)
    copied = len(notes) - int(np.count_nonzero(scored[:, TARGET] < POSITION))
    rows = np.concatenate([unscored, scored])
    return encoded(Example(rows, rows[:, :0], copied, unscored=len(unscored)), planned)


def _with_plan(context: PieceContext, bars: list[Bar]) -> Array:
    tracker, maker, tokens = MelodyTracker(context, 0), _maker(context), list[int]()
    rng = np.random.default_rng(zlib.crc32(repr(context.plan).encode()))
    for number, (bar, later) in enumerate(zip(bars, [*bars[1:], ()], strict=True)):
        if not bar or context.is_copy(0, number):
            tracker.skip(bar)
            continue
        is_known = later and (context.is_copy(0, number + 1) or rng.random() < _FOLLOWED_SHARE)
        tracker.begin(later[0].pitches[0] if is_known else NO_PITCH)
        tokens += note_bar(tracker, maker, bar)
    rows = maker.take()
    rows[:, TARGET] = tokens
    return rows


def _without_plan(planned: PlannedPiece, bars: list[Bar]) -> Array:
    """The context is built from nothing but the key and the bars, so no more than that can leak."""
    piece = planned.piece
    context = PieceContext(
        Piece((), piece.key), planned.bars, _NO_PLAN, has_pickup=piece.has_pickup
    )
    tracker, maker, heard, marked = MelodyTracker(context, 0), _maker(context), set[object](), []
    for bar in bars:
        tracker.begin()
        tracker.ask()
        maker.note(tracker)
        tokens = [tracker.answer(bar)]
        if tokens == [NEW_BAR] and bar:
            tokens += note_bar(tracker, maker, bar)
        else:
            tracker.skip(bar)
        is_new = (notes := struck(bar)) not in heard
        marked += [(token, is_new) for token in tokens]
        heard.add(notes)
    rows = maker.take()
    rows[:, [TARGET, FIRST_HEARD]] = marked
    return rows


def _maker(context: PieceContext) -> WholePartRows:
    return WholePartRows(COLUMNS, Others(context, ()), COLUMNS.step_table(context))
