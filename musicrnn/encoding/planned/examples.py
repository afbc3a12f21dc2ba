"""A whole piece in the planned encoding: its chords, and then each part in turn."""

from __future__ import annotations

import zlib
from dataclasses import replace

import numpy as np

from musicrnn.analysis.style.bars import Bar, struck
from musicrnn.analysis.style.plan_reading import PlannedPiece, read_plan
from musicrnn.analysis.tonality.half_bars import at_changes
from musicrnn.encoding.features import FIRST_HEARD, TARGET, Encoded, Encoding, Example
from musicrnn.encoding.planned import chord_inputs, inputs, step_inputs, token_inputs
from musicrnn.encoding.planned.chord_tracker import ChordTracker, chord_number
from musicrnn.encoding.planned.context import Others, PieceContext
from musicrnn.encoding.planned.plan_cost import plan_nats
from musicrnn.encoding.planned.rows import Columns, PartRows, WholePartRows
from musicrnn.encoding.planned.tracker import PartTracker
from musicrnn.encoding.planned.vocabulary import CHORD, GROUPS, KINDS, POSITION, bar_tokens
from musicrnn.nn.parameters import Array
from musicrnn.piece import MAX_LINES, MAX_PITCHED_PARTS, Piece

COLUMNS = Columns(
    PartTracker, inputs.PLACE, inputs.BAR, (*token_inputs.TOKEN, *token_inputs.PARTNER),
    step_inputs.OTHERS, step_inputs.AHEAD, step_inputs.STEP, chord_inputs.CHORDS,
)  # fmt: skip
# A part hears those written before it. In the variant it hears any of the others, and has no
# partner, so that the network can write any part given any others.
_VARIANT = [f.name for f in token_inputs.PARTNER] + [
    f.name for f in step_inputs.OTHERS + step_inputs.AHEAD
]
_VARIANT_SHARE = 0.4
_HEARD_SHARE = 0.7
_KEPT_BARS = 96  # of a plan, in a model file


def planned_encoding(name: str) -> Encoding:
    def encode(piece: Piece, *, is_detailed: bool = True) -> Encoded:
        planned = read_plan(piece, is_detailed=is_detailed)
        form_nats, rest_nats = plan_nats(planned.plan, is_detailed=is_detailed)
        example = _example(planned, encoding.variant_columns)
        return encoded(replace(example, form_nats=form_nats, plan_nats=rest_nats), planned)

    encoding = Encoding(
        name, "full", MAX_PITCHED_PARTS, KINDS, GROUPS, COLUMNS.features, encode, COLUMNS.allowed,
        _VARIANT, _VARIANT_SHARE, most_heard_parts=MAX_LINES,
    )  # fmt: skip
    return encoding


def encoded(example: Example, planned: PlannedPiece) -> Encoded:
    first = planned.piece.has_pickup
    plan = planned.plan.cut(first, first + _KEPT_BARS)
    return Encoded(example, plan.to_text(), at_changes(planned.chords, planned.bars.halves()))


def _example(planned: PlannedPiece, variant_columns: list[int]) -> Example:
    piece, plan = planned.piece, planned.plan
    context = PieceContext(piece, planned.bars, plan, has_pickup=piece.has_pickup)
    for part, bars in enumerate(planned.parts):
        context.hear(part, context.moved(part, bars))
    chords = chord_rows(COLUMNS, context, planned)
    rows, variants = list(chords), [block[:, variant_columns] for block in chords]
    steps = COLUMNS.step_table(context)
    rng = np.random.default_rng(zlib.crc32(repr(plan).encode()))
    for place, part in enumerate(plan.order):
        if not any(context.parts[part]):
            continue
        maker = WholePartRows(COLUMNS, Others(context, plan.order[:place]), steps)
        bookkeeping = _note_part(context, part, maker)
        rows.append(maker.take())
        rows[-1][:, [TARGET, FIRST_HEARD]] = bookkeeping
        heard = [other for other in plan.order if other != part and rng.random() < _HEARD_SHARE]
        no_partner = np.zeros((len(bookkeeping), len(token_inputs.PARTNER)), np.uint16)
        variants.append(np.hstack([no_partner, COLUMNS.heard(Others(context, heard), maker.times)]))
    whole = np.concatenate(rows)
    copied = len(piece.notes) - int(np.count_nonzero(whole[:, TARGET] < POSITION))
    return Example(whole, np.concatenate(variants), copied)


def chord_rows(columns: Columns, context: PieceContext, planned: PlannedPiece) -> list[Array]:
    """Return the rows of the chords that the plan leaves open, if any. The last chord is given."""
    if not (chords := [chord_number(chord, context.shift) for chord in planned.chords]):
        return []
    tracker, rows = ChordTracker(context, [*[None] * (len(chords) - 1), chords[-1]]), []
    while tracker.is_open:
        rows.append(columns.chord_row(tracker))
        rows[-1][[TARGET, FIRST_HEARD]] = CHORD + chords[tracker.half], True
        tracker.advance(chords[tracker.half])
    return [np.array(rows)] if rows else []


def _note_part(context: PieceContext, part: int, maker: WholePartRows) -> list[tuple[int, bool]]:
    """Return each token of a part, and whether its bar is heard for the first time."""
    tracker, heard, tokens = PartTracker(context, part), set[object](), list[tuple[int, bool]]()
    for number, bar in enumerate(context.parts[part]):
        if not bar or context.is_copy(part, number):
            tracker.skip(bar)
            continue
        tracker.begin()
        is_new = (notes := struck(bar)) not in heard
        tokens += [(token, is_new) for token in note_bar(tracker, maker, bar)]
        heard.add(notes)
    return tokens


def note_bar(tracker: PartTracker, maker: PartRows | WholePartRows, bar: Bar) -> list[int]:
    """Note a row for each token of the bar that has begun, and return the tokens."""
    tokens = bar_tokens(bar, tracker.plan.velocity, tracker.levels.copy(), is_drum=tracker.is_drum)
    for token in tokens:
        maker.note(tracker)
        tracker.advance(token)
    return tokens
