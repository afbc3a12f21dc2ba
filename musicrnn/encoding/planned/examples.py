"""A whole piece in the planned encoding: its chords, and then each part in turn."""

from __future__ import annotations

import zlib

import numpy as np

from musicrnn.analysis.style.bars import struck
from musicrnn.analysis.style.plan_reading import PlannedPiece, read_plan
from musicrnn.analysis.tonality.half_bars import at_changes
from musicrnn.encoding.features import FIRST_HEARD, TARGET, Encoded, Encoding, Example
from musicrnn.encoding.planned import inputs, step_inputs
from musicrnn.encoding.planned.chord_tracker import ChordTracker, chord_number
from musicrnn.encoding.planned.plan_cost import plan_nats
from musicrnn.encoding.planned.rows import FEATURES, PartRows, allowed, chord_row, step_table
from musicrnn.encoding.planned.scene import Others, Scene
from musicrnn.encoding.planned.tracker import PartTracker
from musicrnn.encoding.planned.vocabulary import CHORD, GROUPS, KINDS, POSITION, bar_tokens
from musicrnn.nn.parameters import Array
from musicrnn.piece import MAX_PITCHED_PARTS, Piece

# A part hears those written before it. In the variant it hears any of the others, and has no
# partner, so that the network can write any part given any others.
_VARIANT = [f.name for f in inputs.PARTNER] + [
    f.name for f in step_inputs.OTHERS + step_inputs.AHEAD
]
_VARIANT_SHARE = 0.4
_HEARD_SHARE = 0.7
_KEPT_BARS = 96  # of a plan, in a model file


def planned_encoding(name: str) -> Encoding:
    def encode(piece: Piece) -> Encoded:
        planned = read_plan(piece)
        skeleton = planned.plan.cut(piece.has_pickup, piece.has_pickup + _KEPT_BARS)
        chords = at_changes(planned.chords, planned.bars.halves())
        return Encoded(_example(planned, encoding.variant_columns), skeleton.to_text(), chords)

    encoding = Encoding(
        name, "full", MAX_PITCHED_PARTS, KINDS, GROUPS, FEATURES, encode, allowed,
        _VARIANT, _VARIANT_SHARE,
    )  # fmt: skip
    return encoding


def _example(planned: PlannedPiece, variant_columns: list[int]) -> Example:
    piece, plan = planned.piece, planned.plan
    scene = Scene(piece, planned.bars, plan, has_pickup=piece.has_pickup)
    for part, bars in enumerate(planned.parts):
        scene.hear(part, scene.moved(part, bars))
    chords = _chord_rows(scene, [chord_number(chord, scene.shift) for chord in planned.chords])
    rows, variants = list(chords), [own[:, variant_columns] for own in chords]
    steps, rng = step_table(scene), np.random.default_rng(zlib.crc32(repr(plan).encode()))
    for place, part in enumerate(plan.order):
        if not any(scene.parts[part]):
            continue
        maker = PartRows(Others(scene, plan.order[:place]), steps)
        bookkeeping, times = _note_part(scene, part, maker), np.array(maker.times)
        rows.append(maker.take())
        rows[-1][:, [TARGET, FIRST_HEARD]] = bookkeeping
        heard = [other for other in plan.order if other != part and rng.random() < _HEARD_SHARE]
        variant = np.zeros_like(rows[-1])
        PartRows(Others(scene, heard), steps).hear(variant, times)
        variants.append(variant[:, variant_columns])
    whole = np.concatenate(rows)
    copied = len(piece.notes) - int(np.count_nonzero(whole[:, TARGET] < POSITION))
    return Example(whole, np.concatenate(variants), copied, *plan_nats(plan))


def _chord_rows(scene: Scene, chords: list[int]) -> list[Array]:
    """Return the rows of the chords that the plan leaves open, if any. The last chord is given."""
    if not chords:
        return []
    tracker, rows = ChordTracker(scene, [*[None] * (len(chords) - 1), chords[-1]]), []
    while tracker.is_open:
        rows.append(chord_row(tracker))
        rows[-1][[TARGET, FIRST_HEARD]] = CHORD + chords[tracker.half], True
        tracker.advance(chords[tracker.half])
    return [np.array(rows)] if rows else []


def _note_part(scene: Scene, part: int, maker: PartRows) -> list[tuple[int, bool]]:
    """Return each token of a part, and whether its bar is heard for the first time."""
    tracker, heard, tokens = PartTracker(scene, part), set[object](), []
    for number, bar in enumerate(scene.parts[part]):
        if not bar or scene.is_copy(part, number):
            tracker.skip(bar)
            continue
        tracker.begin()
        is_first = struck(bar) not in heard
        heard.add(struck(bar))
        levels = tracker.levels.copy()
        for token in bar_tokens(bar, tracker.plan.velocity, levels, is_drum=tracker.is_drum):
            maker.note(tracker)
            tracker.advance(token)
            tokens.append((token, is_first))
    return tokens
