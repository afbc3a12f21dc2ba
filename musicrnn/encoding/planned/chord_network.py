"""What the chord network is told. It writes the chords of the bundled styles, by the half bar.

It has the inputs with which any planned model writes its chords, and also hears which kind of music
is wanted and where in the song it is. Where the plan leaves the changes open, it may hold a chord.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby, pairwise, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from musicrnn.analysis.style.plan import Change, ChordStyle
from musicrnn.analysis.style.plan_reading import PlannedPiece, read_plan
from musicrnn.encoding.features import (
    FIRST_HEARD,
    TARGET,
    Encoded,
    Encoding,
    Example,
    Feature,
    Layout,
    one_hot,
)
from musicrnn.encoding.planned import chord_inputs, inputs
from musicrnn.encoding.planned.chord_tracker import ChordTracker, chord_number
from musicrnn.encoding.planned.context import PieceContext
from musicrnn.encoding.planned.tables import graded
from musicrnn.encoding.planned.vocabulary import CHORD, GROUPS, KINDS, TOKENS
from musicrnn.nn import storage
from musicrnn.nn.network import Network, Size
from musicrnn.nn.parameters import Array
from musicrnn.parsing.forms import USUAL_BARS
from musicrnn.piece import Piece

KIND, PATH = "chord network", Path(__file__).parents[2] / "styles" / f"chords{storage.SUFFIX}"
SONG_SOURCES = "songs", "jazz", "blues"  # which it has learned with their sections
SOURCES = *SONG_SOURCES, "hymns", "lieder", "fiddle tunes", "game music"
_SECTIONS = "", *USUAL_BARS
_SHARES = 3, 10, 25, 45, 70, 90


class SongTracker(ChordTracker):
    """`sections` has the kind of each, by its first bar."""

    def __init__(
        self,
        context: PieceContext,
        given: Sequence[int | None],
        style: ChordStyle,
        sections: Mapping[int, str],
    ) -> None:
        super().__init__(context, given)
        kinds = {0: ""} | ({} if sections else {int(context.has_pickup): ""}) | dict(sections)
        self.style = style
        self.places = [
            (kinds[first], kinds.get(end, ""), bar - first, end - bar)
            for first, end in pairwise([*sorted(kinds), len(given) // 2])
            for bar in range(first, end)
        ]

    @property
    def place(self) -> tuple[str, str, int, int]:
        """The section, the next one, and the bars of it that have gone and that are left."""
        return self.places[self.half // 2]

    @property
    def goal(self) -> tuple[int, int | None]:
        """In how many half bars a chord that is settled comes, within four bars, and which."""
        later = range(self.half + 1, min(self.half + 9, len(self.given)))
        known = ((half - self.half, self.settled(half)) for half in later)
        return next((goal for goal in known if goal[1] is not None), (0, None))

    def row(self) -> Array:
        return np.array([0] * (FIRST_HEARD + 1) + [f.value(self) for f in _FEATURES], np.uint16)


def _of_the_bar(feature: Feature[inputs.Place]) -> Feature[Any]:
    def value(c: Any) -> Any:
        return feature.value(inputs.Place(c.context, c.half // 2))

    return replace(feature, value=value)


def _held_halves(c: SongTracker) -> int:
    return len(list(takewhile(lambda chord: chord == c.chords[-1], c.chords[:-10:-1])))


def _opening(c: SongTracker) -> int | None:
    return c.chords[2 * (c.half // 2 - c.place[2])] if c.place[2] else None


_FEATURES: list[Feature[Any]] = [
    one_hot("previous", TOKENS + 1, lambda c: c.previous),
    one_hot("source", len(SOURCES), lambda c: SOURCES.index(c.style.source)),
    graded("sevenths", (0, *_SHARES), lambda c: c.style.sevenths),
    graded("power chords", (0, *_SHARES), lambda c: c.style.power_chords),
    graded("off key", (0, 1, *_SHARES), lambda c: c.style.off_key),
    graded("changes", (0, 1, 3, 5, 7, 9, 12, 15), lambda c: c.style.changes),
    *(_of_the_bar(f) for f in inputs.PLACE if f.name in ("meter", "mode", "scale", "bars left")),
    one_hot("section", len(_SECTIONS), lambda c: _SECTIONS.index(c.place[0])),
    one_hot("next section", len(_SECTIONS), lambda c: _SECTIONS.index(c.place[1])),
    one_hot("half of section", 33, lambda c: min(2 * c.place[2] + c.half % 2, 32)),
    one_hot("half of phrase", 8, lambda c: 2 * (c.place[2] % 4) + c.half % 2),
    one_hot("bars left in section", 10, lambda c: min(c.place[3], 9)),
    one_hot("change", len(Change), lambda c: c.changes[c.half]),
    one_hot("held", 10, _held_halves),
    one_hot("halves to goal", 9, lambda c: c.goal[0]),
    chord_inputs.chord("goal", lambda c: c.goal[1], is_input=True),
    chord_inputs.chord("section's opening", _opening),
    chord_inputs.earlier_chord(1),
    *(feature for feature in chord_inputs.CHORDS if feature.name != "change"),
]


def example(
    planned: PlannedPiece, style: ChordStyle | None = None, sections: Mapping[int, str] = {}
) -> Example:
    """Return the rows of the chords that a plan leaves open. The last chord is given.

    If the style tells how often they change, that is counted afresh in each section.
    """
    piece = planned.piece
    context = PieceContext(piece, planned.bars, planned.plan, has_pickup=piece.has_pickup)
    chords = [chord_number(chord, context.shift) for chord in planned.chords]
    given = [*[None] * (len(chords) - 1), chords[-1]]
    tracker, rows = SongTracker(context, given, style or ChordStyle(SOURCES[0]), sections), []
    while tracker.is_open:
        if tracker.style.changes >= 0:
            bar, (*_, gone, left) = tracker.half // 2, tracker.place
            runs = len(list(groupby(chords[2 * (bar - gone) : 2 * (bar + left)])))
            tracker.style = tracker.style._replace(changes=round(8 * (runs - 1) / (gone + left)))
        rows.append(tracker.row())
        rows[-1][TARGET] = CHORD + chords[tracker.half]
        tracker.advance(chords[tracker.half])
    whole = np.array(rows, np.uint16).reshape(-1, layout().encoding.width)
    return Example(whole, whole[:, :0])


def _encode(piece: Piece) -> Encoded:
    return Encoded(example(read_plan(piece)))


@cache
def layout() -> Layout:
    def allowed(rows: Array) -> Array:
        return np.broadcast_to(np.arange(TOKENS) >= CHORD, (*rows.shape[:-1], TOKENS))

    return Encoding(KIND, "full", 0, KINDS, GROUPS, _FEATURES, _encode, allowed).layout()


@cache
def load_chord_network() -> Network:
    with storage.loading(PATH, KIND) as (header, arrays):
        network = layout().network(Size(**header["size"]))
        network.parameters.assign(arrays)
        return network
