"""Fit each part's range and loudness to its instrument, to the controls and to the melody."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from musicrnn.analysis.style.plan import PartPlan, Role
from musicrnn.composing.task import Task
from musicrnn.parsing.instruments import instrument_range

_LEEWAY, _LEAST_REACH = 2, 7  # semitones beyond a part's own range, and each way from its middle
_MOST_REACH = 24
_CLEARANCE, _HIGHEST_MELODY = 5, 77  # as mean pitches, on an instrument that plays every part
_VELOCITIES = 56, 96  # of an accompanying part; a file's own go with volumes that were not kept


def fit_registers(task: Task, parts: Sequence[PartPlan]) -> list[PartPlan]:
    """Return the plans, in which `low` and `high` are now limits for new notes."""
    plans, controls, heard = list(parts), task.controls, {note.part for note in task.piece.notes}
    pitched = [i for i, plan in enumerate(plans) if plan.role != Role.DRUMS]
    new = task.spans.keys() - heard
    for i in task.spans.keys() & pitched:
        plans[i] = _on_instrument(plans[i], is_own=i in heard and not controls.instrument)
    if controls.range and task.lead in pitched:
        low, high = controls.range
        plans[task.lead] = replace(plans[task.lead], register=(low + high) // 2, low=low, high=high)
    for i in new:
        plans[i] = replace(plans[i], velocity=int(np.clip(plans[i].velocity, *_VELOCITIES)))
    melody = next((i for i in pitched if plans[i].role == Role.MELODY), None)
    if melody is None or len(pitched) == 1:
        return plans
    lower, lift = [i for i in pitched if i in new and i != melody], controls.biases.melody_lift
    is_one_sound = len({plans[i].program for i in pitched}) == 1  # so a melody must be on top
    under = [
        plans[i].register
        for i in pitched
        if i != melody and (is_one_sound or plans[i].role == Role.CHORDS)
    ]
    if under and melody in new and not controls.range and controls.biases.melody_lift:
        plans[melody] = _over(plans[melody], max(under))
    for i in (i for i in lower if not (controls.range and i == task.lead)):
        if is_one_sound or (melody not in new and plans[i].role == Role.CHORDS):
            plans[i] = _under(plans[i], plans[melody].register)
    if lift and melody in new:
        loudest = max(plans[i].velocity for i in pitched if i != melody)
        plans[melody] = replace(plans[melody], velocity=max(plans[melody].velocity, loudest + lift))
    for i in lower if lift else ():
        softer = max(plans[melody].velocity - lift, _VELOCITIES[0] // 2)
        plans[i] = replace(plans[i], velocity=min(plans[i].velocity, softer))
    return plans


def _on_instrument(plan: PartPlan, *, is_own: bool = False) -> PartPlan:
    """Move a part into its instrument's range, which the user's own part may go beyond."""
    lowest, highest = instrument_range(plan.program)
    if is_own:
        lowest, highest = min(lowest, plan.low), max(highest, plan.high)
    else:
        inside = max(lowest + _CLEARANCE, min(plan.register, highest - _LEAST_REACH))
        plan = plan.moved(inside - plan.register)
    middle = plan.register
    low = max(lowest, middle - _MOST_REACH, min(plan.low - _LEEWAY, middle - _LEAST_REACH))
    high = min(highest, middle + _MOST_REACH, max(plan.high + _LEEWAY, middle + _LEAST_REACH))
    return replace(plan, low=min(low, highest - 12), high=max(high, lowest + 12))


def _over(melody: PartPlan, register: int) -> PartPlan:
    wanted = min(register + 2 * _CLEARANCE, _HIGHEST_MELODY)
    return (
        _on_instrument(melody.moved(wanted - melody.register))
        if wanted > melody.register
        else melody
    )


def _under(plan: PartPlan, register: int) -> PartPlan:
    plan = _on_instrument(plan.moved(min(register - 2 * _CLEARANCE - plan.register, 0)))
    return replace(
        plan, high=min(plan.high, max(register, plan.low + 12, plan.register + _LEAST_REACH))
    )
