"""Find the Reference for parts that are added to music that exists."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from musicrnn.analysis.style.plan import PartPlan, Plan, Role
from musicrnn.analysis.style.plan_reading import PHRASE_BARS
from musicrnn.analysis.style.profile import Profile
from musicrnn.arrangement import character
from musicrnn.arrangement.bar_plans import has_beat, without_partners
from musicrnn.arrangement.borrowing import borrowed_bars, played_bars, window
from musicrnn.arrangement.phrases import SUNG_COMPASS, phrase_plan
from musicrnn.arrangement.reference import Reference
from musicrnn.arrangement.tunes import sung_onsets, voice_for
from musicrnn.chart.chart import Chart
from musicrnn.chart.strains import chart_strains
from musicrnn.errors import OptionError, counted, cure
from musicrnn.model import ANY_INSTRUMENTS, BAND, Model
from musicrnn.options.readers import VOCAL
from musicrnn.options.table import Options
from musicrnn.parsing.instruments import BASSES, PIANOS
from musicrnn.piece import Meter, Part

_ADDED_BARS = 16  # of a plan, round which an added part goes
_MOST_SEARCHED = 40  # pieces, for one that has every role
_SOUND_EFFECTS = (*range(96, 104), *range(112, 128), 47, 55)  # programs that carry no part alone


def reference_for_vocal(
    chart: Chart,
    marks: Sequence[tuple[int, str]],
    options: Options,
    rng: np.random.Generator,
) -> Reference:
    """Plan a line for one singer. `marks` name the sections of the music."""
    voice = voice_for(options)
    plan = phrase_plan(chart_strains(chart, marks), voice, sung_onsets(chart, options), rng)
    part = Part(VOCAL.title(), (*options.instrument, voice.program)[0])
    return Reference((part,), plan, chart.key, Meter(), None, True, SUNG_COMPASS, is_sung=True)


def reference_for_roles(
    model: Model, chart: Chart, options: Options, rng: np.random.Generator
) -> Reference:
    """Find a part for each role in `options.add`, in pieces near the chart's meter and tempo.

    The parts come from one piece where they can, since those belong together.
    """
    roles, profiles, meter = options.add, model.corpus.profiles, chart.meters[0]
    if len(options.instrument) > (pitched := sum(role != Role.DRUMS for role in roles)):
        cause = f"{len(options.instrument)} names for {counted(pitched, 'pitched part')}."
        raise OptionError(
            cause, cure("give one for each, in the order of {}", add=True), instrument=True
        )
    nats = character.tempo_misfit(chart.tempo_bpm, profiles) - rng.gumbel(size=len(profiles))
    if wanted := options.character:
        nats += character.misfit(wanted, profiles)
    other_meter = [
        (p.meter.bar_steps != meter.bar_steps, p.meter.is_compound != meter.is_compound)
        for p in profiles
    ]
    found: list[tuple[Profile, Plan, list[PartPlan | None]]] = []
    for index in sorted(range(len(profiles)), key=lambda i: (other_meter[i], nats[i])):
        plan, _ = window(Plan.from_text(profiles[index].plan), _ADDED_BARS)
        spare = [p for p in plan.parts if _is_steady(p) or not options.biases.steady_parts]
        found.append((profiles[index], plan, [_take(spare, role) for role in roles]))
        is_covered = all(map(any, zip(*(parts for *_, parts in found), strict=True)))
        if all(found[-1][2]) or (is_covered and len(found) >= _MOST_SEARCHED):
            break
    found.sort(key=lambda piece: piece[2].count(None))
    profile, plan, _ = found[0]
    plans, is_band = [], model.corpus.has_drums
    for i, role in enumerate(roles):
        steady = (part for *_, taken in found if (part := taken[i]))
        others = (
            p for _, plan, _ in found for p in plan.parts if p.role == role and played_bars(p)
        )
        if not (part := next(steady, None) or next(others, None)):
            cause = f"{model.name} has learned no such part."
            raise OptionError(cause, cure("use {}", model=BAND), add=role.name.lower())
        if role == Role.BASS and part.program not in PIANOS:
            part = character.as_line(part)
        if (
            role == Role.BASS
            and part.program not in BASSES
            and (is_band or part.program not in PIANOS)
        ):
            part = replace(character.as_line(part), program=BASSES[is_band])
        plans.append(_throughout(part, len(plan.chord_lags)))
    plan = replace(plan, parts=tuple(plans))
    if wanted and len(wanted.sounds) > 1 and model.info.get(ANY_INSTRUMENTS):
        plan = character.with_sounds(plan, wanted, rng)
    if wanted:
        plan = character.with_slow_bass(plan, wanted, chart.bar_s(profile.meter))
    programs = iter(options.instrument or (wanted.sounds[0] if wanted and options.genre else ()))
    parts = [
        Part(role.name.title(), 0, True)
        if role == Role.DRUMS
        else Part(role.name.title(), next(programs, part.program))
        for role, part in zip(roles, plan.parts, strict=True)
    ]
    return Reference(tuple(parts), plan, profile.key, profile.meter, profile.source)


def _take(parts: list[PartPlan], role: Role) -> PartPlan | None:
    index = next(
        (i for i, part in enumerate(parts) if part.role == role and played_bars(part)), None
    )
    return None if index is None else parts.pop(index)


def _throughout(part: PartPlan, bars: int) -> PartPlan:
    """Return a part that plays in every bar, by going round the whole phrases that it played."""
    played = played_bars(part)
    played = [bar for bar in played if has_beat(part.bars[bar])] or played
    played = played[: len(played) // PHRASE_BARS * PHRASE_BARS or None]
    borrowing = {bar: (bar // len(played), played[bar % len(played)]) for bar in range(bars)}
    return replace(part, bars=tuple(without_partners(borrowed_bars(part, borrowing)).values()))


def _is_steady(part: PartPlan) -> bool:
    """Say whether a part could be the only one of its role: the bias `steady_parts`."""
    bars = part.bars
    if part.role == Role.DRUMS:
        return sum(map(has_beat, bars)) >= 0.75 * len(bars)
    played = [bar for bar in bars if bar.onsets]
    is_line = part.thickness < 13 and sum(bar.pitches > 1 for bar in played) > len(played) / 2
    is_fit = {
        Role.BASS: part.thickness < 13 or part.program in PIANOS,
        Role.CHORDS: part.thickness >= 25 or part.program in PIANOS,
    }.get(Role(part.role), is_line and part.register >= 58)
    is_present = len(played) >= max(0.75 * len(bars), min(PHRASE_BARS, len(bars)))
    return is_fit and is_present and part.program not in _SOUND_EFFECTS
