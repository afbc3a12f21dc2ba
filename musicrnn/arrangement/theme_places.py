"""Where the melody plays the theme."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from musicrnn.analysis.style.bars import Bars
from musicrnn.chart.chart import Chart
from musicrnn.chart.theme import Occurrence
from musicrnn.errors import OptionError, counted
from musicrnn.parsing.forms import BRIDGE, INTRO, OUTRO

_FEWEST = 3  # occurrences, where there is room


def place_theme(chart: Chart, bars: Bars, closing: Collection[int]) -> tuple[Occurrence, ...]:
    """Open three phrases in four with the theme, or more in a short piece, but no closing bar."""
    if not chart.theme:
        return ()
    meter = chart.meters[0]
    tones = chart.theme.in_meter(meter)
    if bars.steps(0) != meter.bar_steps:
        raise OptionError(f"a bar of {meter} is too long.", theme=True, meter=True)
    tuneful = [s for s in chart.sections if s.kind not in (INTRO, BRIDGE, OUTRO)] or chart.sections
    stretches = [range(bars.at(s.start), bars.at(s.end - 1) + 1) for s in tuneful]
    stretches = stretches or [range(chart.has_pickup, len(bars.meters))]

    def spaced(phrase_bars: int, *, skips_third: bool) -> Iterator[Occurrence]:
        for stretch in stretches:
            for number, first in enumerate(stretch[::phrase_bars]):
                needed = range(first, first + len(tones))
                fits = all(bar in stretch and bar not in closing for bar in needed)
                if fits and not (skips_third and number % 4 == 2):
                    yield Occurrence(first, tones, number % 4 == 1 or stretch != stretches[0])

    phrase = 4 * -(-len(tones) // 2)
    ways = (phrase, True), (phrase, False), (max(phrase // 2, len(tones)), False)
    tries = [tuple(spaced(every, skips_third=skips)) for every, skips in ways]
    if not tries[-1]:
        cause = (
            f"its {counted(len(tones), 'bar')} and an ending do not fit. Ask for a longer piece."
        )
        raise OptionError(cause, theme=True)
    return next((found for found in tries if len(found) >= _FEWEST), tries[-1])
