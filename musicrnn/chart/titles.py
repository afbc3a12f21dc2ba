"""A title for a new piece, such as `Jig in D major, No. 12`. The number is its seed."""

from __future__ import annotations

from musicrnn.analysis.style.profile import CHOIR, HANDS
from musicrnn.chart.chart import Chart
from musicrnn.model import CHORD_SOURCE, Model
from musicrnn.options.table import Options
from musicrnn.piece import Piece

_DANCES = {"6/8": "Jig", "9/8": "Slip Jig", "3/4": "Waltz", "2/2": "Reel", "2/4": "Polka"}
_BY_SOURCE = {"lieder": "Air", "songs": "Tune", "game music": "Theme"}


def title_for(model: Model, piece: Piece, chart: Chart, options: Options) -> str:
    key = str(piece.key).replace("b ", " flat ").replace("# ", " sharp ")
    return options.title or f"{_kind(model, piece, chart, options)} in {key}, No. {piece.seed}"


def _kind(model: Model, piece: Piece, chart: Chart, options: Options) -> str:
    names, source = tuple(part.name for part in piece.parts), model.info.get(CHORD_SOURCE)
    if options.grade:
        return f"Grade {options.grade} Study"
    if manner := options.genre or options.mood:
        what = "Song" if chart.is_sung else "Tune" if options.genre else "Theme"
        return f"{manner.title()} {what if options.melody else 'Backing'}"
    if names == CHOIR or chart.is_sung:
        return "Hymn" if names == CHOIR else "Song"
    if not source:  # the user's style
        return model.name.replace("_", " ").title()
    if names == HANDS:
        return "Piano Piece"
    return _BY_SOURCE.get(source) or _DANCES.get(str(piece.meter), "Fiddle Tune")
