"""Whether a plan's melody is a tune, and the manner of one that is planned in its place."""

from __future__ import annotations

from dataclasses import replace

from musicrnn.analysis.style.plan import (
    BarPlan,
    Breath,
    Change,
    PartPlan,
    Plan,
    Relation,
    Role,
    first_hearings,
)
from musicrnn.analysis.style.plan_reading import PHRASE_BARS
from musicrnn.arrangement.borrowing import borrowed_plan, laps
from musicrnn.arrangement.phrases import VOICE
from musicrnn.chart.chart import Chart
from musicrnn.chart.strains import STRAIN_BARS
from musicrnn.grooves.genre import load_genre
from musicrnn.options.table import Options
from musicrnn.parsing.instruments import KEYBOARDS
from musicrnn.piece import Meter

_MOST_REPEATS = 40  # percent of a tune's notes that have the pitch of the one before
_SUNG_NOTES_A_SECOND = 2.2
_RETURNS = Relation.SAME, Relation.TRANSPOSED, Relation.SEQUENCE


def _line_pitches(bar: BarPlan) -> int:
    """Count the pitches that a bar's top line can have: a held chord gives it one."""
    return min(bar.pitches, bar.onsets)


def has_tune(melody: PartPlan) -> bool:
    """Say whether a part moves in most bars, has several different ones, and comes back to some."""
    bars = len(melody.bars)
    moving = [bar for bar in melody.bars if _line_pitches(bar) > 1]
    fresh = [bar for bar in moving if bar.relation != Relation.SAME]
    returns = sum(bar.relation in _RETURNS for bar in moving)
    return (
        melody.role == Role.MELODY
        and melody.repeats <= _MOST_REPEATS
        and 2 * len(moving) >= bars
        and sum(_line_pitches(bar) > 2 for bar in fresh) >= min(3, bars / 4)
        and (bars < 2 * STRAIN_BARS or STRAIN_BARS * returns >= bars)
    )


def with_reprise(plan: Plan, bars: int) -> Plan:
    """Bring a tune's opening back in the last quarter, in every part.

    That is done if it would never come again, or the tune would be over by then. The plan is left
    as it is if that gives no tune either.
    """
    melody, again = plan.parts[0], round(3 / 4 * bars / PHRASE_BARS) * PHRASE_BARS
    opening = next((i for i, bar in enumerate(melody.bars) if _line_pitches(bar) > 1), bars)
    firsts = first_hearings([bar.lag * (bar.relation == Relation.SAME) for bar in melody.bars])
    returns = has_tune(melody) and opening in firsts[opening + PHRASE_BARS :]
    start = (opening + 1) // PHRASE_BARS * PHRASE_BARS  # a pickup belongs to the next phrase
    lasts = any(bar.onsets for bar in melody.bars[again:] or melody.bars)
    if (returns and lasts) or bars < 2 * STRAIN_BARS or start >= again:
        return plan
    borrowing = dict(laps(range(bars), 0, len(melody.bars)))
    borrowing |= {bar: borrowing[start + bar - again] for bar in range(again, bars)}
    reprised = borrowed_plan(plan, borrowing)
    return reprised if has_tune(reprised.parts[0]) else plan


def is_keyboard(plan: Plan) -> bool:
    """Say whether a plan is for two hands, of which the right has more to play than a line."""
    return len(plan.parts) == 2 and all(
        part.role != Role.DRUMS and part.program == plan.parts[0].program in KEYBOARDS
        for part in plan.parts
    )


def voice_for(options: Options) -> PartPlan:
    """A genre's melody has its syncopation, and leaves the key a quarter as much as its chords."""
    if not options.genre:
        return VOICE
    genre = load_genre(options.genre)
    return replace(VOICE, syncopes=genre.syncopes, off_key=genre.chords.off_key // 4)


def in_manner_of(melody: PartPlan, voice: PartPlan) -> PartPlan:
    told = {name: getattr(melody, name) for name in ("repeats", "steps", "syncopes", "off_key")}
    told["repeats"] = min(told["repeats"], _MOST_REPEATS)
    return replace(voice, **{name: value for name, value in told.items() if value >= 0})


def sung_onsets(chart: Chart, options: Options) -> float:
    """Return how many notes a bar of 4/4 has at the chart's tempo."""
    pace = options.character.notes_a_second if options.character else None
    return (pace or _SUNG_NOTES_A_SECOND) * chart.bar_s(Meter())


def with_melody(plan: Plan, phrases: Plan) -> Plan:
    """Put another melody over a plan. Where a strain of it returns, so do the chords."""
    others = (
        replace(p, bars=tuple(b._replace(partner=b.partner * (b.partner > 1)) for b in p.bars))
        for p in plan.parts[1:]
    )
    lags = zip(phrases.chord_lags, plan.chord_lags, strict=True)
    tied = tuple(new if new >= STRAIN_BARS else old for new, old in lags)
    return replace(plan, parts=(*phrases.parts, *others), chord_lags=tied)


def on_the_beat(phrases: Plan) -> Plan:
    """Return phrases for a player who need not breathe, over one chord a bar."""
    [part] = phrases.parts
    bars = (b._replace(is_late=0, breath=min(b.breath, Breath.LONG_NOTE)) for b in part.bars)
    changes = (Change.OPEN, Change.HOLD) * len(part.bars)
    return replace(phrases, parts=(replace(part, bars=tuple(bars)),), changes=changes)
