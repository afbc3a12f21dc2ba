"""Choose the training piece that a new piece takes after."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from musicrnn.analysis.style.plan import Change, Plan, Role
from musicrnn.analysis.style.profile import CHOIR, HANDS, Profile
from musicrnn.arrangement.bar_plans import has_beat
from musicrnn.arrangement.borrowing import window
from musicrnn.arrangement.character import misfit
from musicrnn.arrangement.tunes import has_tune
from musicrnn.errors import OptionError
from musicrnn.model import Model
from musicrnn.options.table import Options
from musicrnn.parsing.instruments import PIANOS
from musicrnn.piece import MODES, STEPS_PER_QUARTER, Meter

_FEWEST_TO_CHOOSE_FROM = 12  # pieces of about the length that is asked for
_ORDINARY_METERS, _ORDINARY_BEATS = ("4/4", "3/4", "2/4", "2/2", "6/8"), (56, 170)  # a minute
# For the bias `lacking_plan_odds`.
_DRAWS, _JUDGED_BARS, _AMPLE_PLANS = 40, 32, 250
_LONGEST_CHORD_BARS = 8
_CHORDAL_THICKNESS = 17  # notes at an onset, in tenths


def can_add_parts(model: Model) -> bool:
    """Say whether a model has plans of pieces with several parts, for new parts to take after."""
    return model.texture == "full" and bool(model.corpus.profiles[0].plan)


def choose_profile(
    model: Model, options: Options, mode: str | None, meter: Meter | None, rng: np.random.Generator
) -> Profile:
    """Draw a training piece, in the mode and meter if those are settled. `--like` stands in."""
    if options.like:
        profile = replace(Profile.of(options.like), source=-1)
    else:
        pool = _candidates(model, options, mode, meter)
        nats = misfit(options.character, pool) if options.character else np.zeros(len(pool))
        weights = np.exp(nats.min() - nats)

        def draw() -> Profile:
            return pool[int(rng.choice(len(pool), p=weights / weights.sum()))]

        profile = _suitable(draw, model, options, rng) if can_add_parts(model) else draw()
    return replace(profile, has_pickup=False) if can_add_parts(model) else profile


def _candidates(
    model: Model, options: Options, mode: str | None, meter: Meter | None
) -> list[Profile]:
    """Narrow the training pieces by each wish in turn, unless that would leave too few."""
    pool, named = list(model.corpus.profiles), len(options.instrument)

    def narrow(test: Callable[[Profile], object], fewest: int = 1) -> None:
        if len(passing := list(filter(test, pool))) >= max(fewest, 1):
            pool[:] = passing

    if model.texture == "full" and named > 1:
        sizes = Counter(len(profile.pitched_voices) for profile in pool)
        if named > max(sizes):
            raise OptionError(
                f"{named} names, but this model writes {sizes.most_common(1)[0][0]} parts."
                " Give one name, or one for each part from the top down.",
                instrument=True,
            )
        narrow(lambda p: len(p.pitched_voices) >= named)
    narrow(lambda p: p.names == CHOIR, len(pool) // 2 + 1)
    narrow(lambda p: p.names == HANDS and model.corpus.has_hands)
    if model.texture == "full" and named > 1:
        narrow(lambda p: len(p.pitched_voices) == named)
    if options.drums is not None:
        narrow(lambda p: p.has_drums if options.drums else p.pitched_voices)
    narrow(lambda p: p.meter == meter)
    if mode:
        narrow(lambda p: (3 in MODES[p.key.mode]) == (3 in MODES[mode]))
    if 2 * len(model.corpus.profiles) >= _AMPLE_PLANS:  # in a small folder, every piece counts
        narrow(lambda p: str(p.meter) in _ORDINARY_METERS, len(pool) // 2)
        if not (options.tempo or options.pace):
            narrow(_has_ordinary_tempo, len(pool) // 2)
    if (bars := options.bars) and model.texture == "melody":  # a whole form beats the start of one
        ratio = options.biases.length_ratio
        narrow(lambda p: 1 / ratio < p.bars / bars < ratio, _FEWEST_TO_CHOOSE_FROM)
    return pool


def _has_ordinary_tempo(profile: Profile) -> bool:
    quarters = max(profile.meter.beat_steps / STEPS_PER_QUARTER, 1)
    return _ORDINARY_BEATS[0] <= profile.tempo_bpm / quarters <= _ORDINARY_BEATS[1]


def _suitable(
    draw: Callable[[], Profile], model: Model, options: Options, rng: np.random.Generator
) -> Profile:
    """Draw until a piece is kept. Each thing that its plan lacks makes that less likely.

    A small corpus is chosen from less strictly, or a few of its pieces would stand for it all.
    """
    odds = options.biases.lacking_plan_odds ** min(len(model.corpus.profiles) / _AMPLE_PLANS, 1)
    has_drums = model.corpus.has_drums if options.drums is None else options.drums
    has_drums &= not options.is_backed_later
    fewest = math.inf
    for _ in range(_DRAWS):
        profile = draw()
        plan, _ = window(Plan.from_text(profile.plan), options.bars or _JUDGED_BARS)
        is_short = sum(part.role != Role.DRUMS for part in plan.parts) < len(options.instrument)
        lacks = sum(_lacks(plan, has_drums=has_drums)) + 99 * is_short
        if options.mood and model.corpus.has_drums and not options.is_backed_later:
            lacks += len({Role.BASS, Role.CHORDS} - {part.role for part in plan.parts})
        if rng.random() < odds**lacks and not is_short:
            return profile
        if lacks < fewest:
            best, fewest = profile, lacks
    return best


def _lacks(plan: Plan, *, has_drums: bool) -> tuple[bool, bool, bool]:
    """Say whether a plan lacks a tune, moving harmony and a steady beat."""
    bars, melody = len(plan.chord_lags), plan.parts[0]
    is_line = melody.thickness < _CHORDAL_THICKNESS or melody.program in PIANOS
    holds = [change in (Change.HOLD, Change.SAME_ROOT) for change in plan.changes]
    return (
        not (is_line and has_tune(melody)),
        holds.count(False) < bars / 5 or _longest_run(holds) + 1 >= 2 * _LONGEST_CHORD_BARS,
        has_drums and 2 * sum(map(has_beat, plan.parts[-1].bars)) < bars,
    )


def _longest_run(flags: Sequence[bool]) -> int:
    return max((len(list(run)) for flag, run in groupby(flags) if flag), default=0)
