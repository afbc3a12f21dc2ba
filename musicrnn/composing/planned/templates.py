"""Choose the training piece whose plan is borrowed: for a whole new piece, or for added parts."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from musicrnn.analysis.style.plan import Change, PartPlan, Plan, Relation, Role
from musicrnn.analysis.style.plan_reading import PHRASE_BARS, read_plan
from musicrnn.analysis.style.profile import Profile
from musicrnn.composing.controls import Controls
from musicrnn.composing.planned.casting import SMALL_BAND, near_home, recast, with_beat
from musicrnn.composing.planned.entries import has_beat
from musicrnn.composing.planned.sections import song_plan
from musicrnn.composing.planned.skeleton import (
    carries_tune,
    fewer_parts,
    window,
)
from musicrnn.composing.spans import Section
from musicrnn.errors import OptionError
from musicrnn.model import BAND, Model
from musicrnn.parsing.instruments import PIANOS
from musicrnn.piece import Key, Meter, Part, Piece

_DRAWS, _USUAL_BARS = 40, 32
_SONG_BARS = 48
_LONG_BARS = 2 * PHRASE_BARS  # for a tune to pause, or a chord to hold
_STYLES_OF_ANY_SOUND = BAND, "pop"  # a piano stays one, and a user's style keeps its instruments
_AMPLE_PLANS = 250
_DONOR_BARS = 16
_SOUND_EFFECTS = (*range(96, 104), *range(112, 128), 47, 55)  # programs that carry no part alone
_TEMPO_SPREAD = 0.15  # of a donor's tempo about the piece's, as a logarithm


def draw_suitable(
    draw: Callable[[], Profile], model: Model, controls: Controls, rng: np.random.Generator
) -> Profile:
    """Draw templates until one is kept. Each thing that its plan lacks makes that less likely.

    A small corpus is chosen from less strictly, or a few of its pieces would stand for it all.
    """
    odds = controls.biases.lacking_plan_odds ** min(len(model.corpus.profiles) / _AMPLE_PLANS, 1)
    has_drums = model.corpus.has_drums if controls.drums is None else controls.drums
    fewest = math.inf
    for _ in range(_DRAWS):
        template = draw()
        plan, _ = window(Plan.from_text(template.plan), controls.bars or _USUAL_BARS)
        is_short = sum(part.role != Role.DRUMS for part in plan.parts) < len(controls.instrument)
        lacks = sum(_lacks(plan, has_drums=has_drums)) + 99 * is_short
        if controls.character and model.corpus.has_drums:  # which has sounds for a whole band
            lacks += len({Role.BASS, Role.CHORDS} - {part.role for part in plan.parts})
        if rng.random() < odds**lacks and not is_short:
            return template
        if lacks < fewest:
            best, fewest = template, lacks
    return best


def _lacks(plan: Plan, *, has_drums: bool) -> tuple[bool, ...]:
    """Say whether a plan lacks a tune, a tune that lasts, moving harmony, a figure and a beat."""
    bars, melody = len(plan.chord_lags), plan.parts[0]
    idles = [bar.pitches < 2 for bar in melody.bars]
    holds = [change in (Change.HOLD, Change.SAME_ROOT) for change in plan.changes]
    return (
        not carries_tune(melody) or sum(idles) > bars / 2,
        _longest_run(idles) > _LONG_BARS,
        holds.count(False) < bars / 5 or _longest_run(holds) + 1 >= 2 * _LONG_BARS,
        len(plan.parts) > 1 and not any(map(_keeps_a_figure, plan.parts[1:])),
        has_drums and sum(map(has_beat, plan.parts[-1].bars)) < 0.5 * bars,
    )


def _longest_run(flags: Sequence[bool]) -> int:
    return max((len(list(run)) for flag, run in groupby(flags) if flag), default=0)


def _keeps_a_figure(part: PartPlan) -> bool:
    kept = sum(bar.relation >= Relation.SAME_RHYTHM for bar in part.bars)
    return part.role != Role.DRUMS and kept >= 0.7 * (len(part.bars) - 1)


def fitted(
    model: Model,
    template: Profile,
    controls: Controls,
    sections: Sequence[Section],
    key: Key,
    rng: np.random.Generator,
) -> tuple[Profile, Plan]:
    """Return a template with the parts that stay, and its plan, fitted to a piece's sections."""
    is_song = any(own.heading.is_named for own in sections)
    # A repeated section takes no more of the plan, and named ones choose from all of it.
    bars = sum({own.label: own.bars for own in sections}.values())
    bars = max(bars, _SONG_BARS * is_song)
    if like := controls.like:
        plan, kept = window(read_plan(like).plan, bars, start=like.has_pickup)
    else:
        plan, kept = window(Plan.from_text(template.plan), bars)
    if controls.drums is False and plan.parts[1:] and plan.parts[-1].role == Role.DRUMS:
        plan, kept = replace(plan, parts=plan.parts[:-1]), kept[:-1]
    if (wanted := controls.character) and wanted.beat and controls.meter == Meter():
        plan = with_beat(plan, wanted.beat, rng)
    is_recast = wanted and wanted.sounds and model.name in _STYLES_OF_ANY_SOUND and not like
    if is_recast and len(controls.instrument) < 2:
        plan, few = fewer_parts(plan, SMALL_BAND)
        kept = [kept[part] for part in few]
    if is_song:
        plan = song_plan(plan, sections, opens_with_tune=bool(controls.primer))
        plan, playing_on = fewer_parts(plan, {})
        kept = [kept[part] for part in playing_on]
    voices = [template.voices[part] for part in kept]
    if wanted and is_recast:
        plan = recast(plan, wanted, rng)
        parts = (Part("", own.program, own.role == Role.DRUMS) for own in plan.parts)
        voices = [replace(voice, part=part) for voice, part in zip(voices, parts, strict=True)]
    if (is_song or wanted or controls.theme) and not like:
        plan = near_home(plan)
    up = (key.tonic - template.key.tonic + 6) % 12 - 6 if model.texture == "melody" else 0
    plan = replace(plan, parts=tuple(part.moved(up) for part in plan.parts))
    return replace(template, voices=tuple(voices)), plan


def draw_donors(
    model: Model, piece: Piece, roles: Sequence[Role], rng: np.random.Generator
) -> tuple[Profile, Plan, list[PartPlan]]:
    """Return a template near the piece in meter and tempo, its plan, and a part for each role.

    The parts come from one piece where they can, since those belong together.
    """
    profiles = model.corpus.profiles
    distances = [
        abs(math.log(own.tempo_bpm / piece.tempo_bpm)) / _TEMPO_SPREAD
        + 20 * (own.meter.bar_steps != piece.meter.bar_steps)
        + 10 * (own.meter.is_compound != piece.meter.is_compound)
        for own in profiles
    ]
    found: list[tuple[Profile, Plan, list[PartPlan | None]]] = []
    for index in np.argsort(distances - rng.gumbel(size=len(profiles))).tolist():
        plan, _ = window(Plan.from_text(profiles[index].plan), _DONOR_BARS)
        spare = [part for part in plan.parts if _is_steady(part)]
        found.append((profiles[index], plan, [_pop(spare, role) for role in roles]))
        is_covered = all(map(any, zip(*(parts for *_, parts in found), strict=True)))
        if all(found[-1][2]) or (is_covered and len(found) >= _DRAWS):
            break
    found.sort(key=lambda own: own[2].count(None))
    donors = []
    for i, role in enumerate(roles):
        steady = (part for *_, parts in found if (part := parts[i]))
        others = (p for _, plan, _ in found for p in plan.parts if p.role == role and p.density)
        if not (donor := next(steady, None) or next(others, None)):
            name = role.name.lower()
            raise OptionError(
                f"--add {name}: {model.name} has learned no such part. Use -m {BAND}."
            )
        donors.append(donor)
    return *found[0][:2], donors


def _pop(parts: list[PartPlan], role: Role) -> PartPlan | None:
    index = next((i for i, part in enumerate(parts) if part.role == role), None)
    return None if index is None else parts.pop(index)


def _is_steady(part: PartPlan) -> bool:
    """Say whether a part could be the only one of its role."""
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
