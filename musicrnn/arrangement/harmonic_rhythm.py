"""Plan open chords: their style, where they change, and which bars have those of earlier ones."""

from __future__ import annotations

from dataclasses import replace

from musicrnn.analysis.style.plan import Change, ChordStyle, Plan
from musicrnn.arrangement.arrangement import Arrangement, Job
from musicrnn.arrangement.borrowing import Borrowing, borrowed_lags
from musicrnn.grooves.genre import load_genre
from musicrnn.model import CHORD_SOURCE, Model
from musicrnn.options.table import Options

_PLAIN_TRIADS = ChordStyle("songs", sevenths=0, power_chords=0, off_key=0, changes=7)


def plan_harmony(draft: Arrangement, source: Plan, borrowing: Borrowing, *, is_ours: bool) -> Plan:
    """Return a plan with no parts. Unless the `source` `is_ours`, its chords may not be copied."""
    chart, bars, count = draft.chart, draft.bars, len(draft.bars.meters)
    is_around = draft.job is Job.COMPOSE and bool(chart.chords)  # which say what is open
    given = 0 if is_around else draft.pitched_bars
    kept = set(range(count)).difference(draft.open_bars(draft.lead)) if is_around else set()
    changes, lags, checks = list(draft.heard.plan.changes), [0] * count, [0] * count
    for bar, lag in borrowed_lags(source.chord_lags, borrowing).items():
        if bar >= given and bar not in kept:
            borrowed, beats = borrowing[bar][1], bars.beats(bar)
            has_halves = beats > 1 and (beats != 3 or source.changes[2 * borrowed] != Change.OPEN)
            changes[2 * bar] = source.changes[2 * borrowed]
            changes[2 * bar + 1] = source.changes[2 * borrowed + 1] * has_halves
            lags[bar], checks[bar] = lag, 0 if is_ours else source.chord_checks[borrowed]
    if chart.has_pickup and not given:  # a pickup has the first bar's chord
        changes[2] = Change.HOLD
    # A change lets the chords lead back to a section. A tune's strains close at home instead.
    leading = (s for s in chart.sections if s.heading.is_named or not draft.is_solo)
    for bar in draft.repeats.keys() & (bars.at(section.start) for section in leading):
        changes[2 * bar] = changes[2 * bar] or Change.TO_HEARD
    ending = [count - 1] if chart.is_loop else list(draft.closing_bars)
    for bar in ending + [bar - 1 for bar in draft.closing_bars if not draft.is_solo]:
        if bar >= given:  # these lead home, whatever the bars that they repeat did
            lags[bar], changes[2 * bar] = 0, changes[2 * bar] or Change.TO_HEARD
    for first, theme_bars, _ in draft.occurrences[:1]:  # whose chords are fitted to the theme
        lags[first : first + len(theme_bars)] = [0] * len(theme_bars)
    lags = [draft.repeats.get(bar, lag) for bar, lag in enumerate(lags)]
    return Plan((), tuple(changes), tuple(lags), tuple(checks), source.off_key)


def with_chord_style(arrangement: Arrangement, model: Model, options: Options) -> Arrangement:
    """A bundled style has the chords of its genre, of pop if it writes a song, or of its source."""
    if CHORD_SOURCE not in model.info:
        return arrangement
    plan, is_song = arrangement.plan, arrangement.chart.is_song or options.is_backed_later
    if options.genre:
        style = load_genre(options.genre).chords
    elif options.has_left_hand:
        style = _PLAIN_TRIADS
    elif is_song and not (options.mood or options.like):
        style = load_genre("pop").chords
    else:
        style = ChordStyle(model.info[CHORD_SOURCE], off_key=plan.off_key)
    if Change.OPEN not in plan.changes:
        style = style._replace(changes=-1)
    return replace(arrangement, chord_style=style, plan=replace(plan, off_key=style.off_key))
