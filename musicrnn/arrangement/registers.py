"""Fit each part's range and loudness to its instrument, to the options and to the melody."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from musicrnn.analysis.style.plan import PartPlan, Role
from musicrnn.arrangement.arrangement import Arrangement
from musicrnn.biases import Biases
from musicrnn.options.table import Options
from musicrnn.parsing.instruments import instrument_range

_LEAST_REACH, _MOST_REACH = 7, 24  # semitones each way from a part's middle
_LOWEST_MIDDLE = 5  # semitones above an instrument's lowest note
_HIGHEST_MELODY = 77  # the mean pitch up to which the bias `clearance` raises a melody
_MEZZO_FORTE, _SOFTEST = 76, 28  # velocities


def fit_registers(
    draft: Arrangement, parts: Sequence[PartPlan], options: Options, compass: int
) -> tuple[PartPlan, ...]:
    """Return the parts, whose `low` and `high` are now the limits for new notes.

    A melody spans `compass` semitones at most. Only a singer's is kept to that within `--range`.
    """
    plans, lead = list(_fitted(draft, parts, options)), draft.lead
    if plans[lead].role == Role.MELODY and (draft.is_sung or not options.range):
        low, middle, high = plans[lead].low, plans[lead].register, plans[lead].high
        low = max(low, min(middle - compass // 2, high - compass))
        plans[lead] = replace(plans[lead], low=low, high=min(high, low + compass))
    return tuple(plans)


def _fitted(draft: Arrangement, parts: Sequence[PartPlan], options: Options) -> Sequence[PartPlan]:
    plans, biases = list(parts), options.biases
    new = draft.spans.keys() - {note.part for note in draft.piece.notes}
    pitched = [i for i, plan in enumerate(plans) if plan.role != Role.DRUMS]
    for i in draft.spans.keys() & pitched:
        plans[i] = _on_instrument(plans[i], biases, stays=i not in new and not options.instrument)
    movable = set(new) - ({draft.lead} if draft.is_sung else set())
    if options.range and draft.lead in pitched:
        low, high = options.range
        plans[draft.lead] = replace(
            plans[draft.lead], register=(low + high) // 2, low=low, high=high
        )
        movable.discard(draft.lead)
    for i in new:  # a training file's velocities went with volumes that were not kept
        louder = max(
            min(plans[i].velocity - _MEZZO_FORTE, biases.velocity_span), -biases.velocity_span
        )
        plans[i] = replace(plans[i], velocity=_MEZZO_FORTE + louder)
    melody = next((i for i in pitched if plans[i].role == Role.MELODY), None)
    others = [i for i in pitched if i != melody]
    if melody is None or not others:
        return tuple(plans)
    if biases.clearance:
        is_one_sound = len({plans[i].program for i in pitched}) == 1  # so only pitch tells a tune
        rivals = [i for i in others if is_one_sound or plans[i].role == Role.CHORDS]
        if rivals and melody in movable:
            plans[melody] = _over(plans[melody], max(plans[i].register for i in rivals), biases)
        for i in (
            movable.intersection(rivals)
            if is_one_sound or melody not in new or draft.is_sung
            else ()
        ):
            plans[i] = _under(plans[i], plans[melody].register, biases)
    if biases.melody_lift:
        if melody in new:
            lifted = max(plans[i].velocity for i in others) + biases.melody_lift
            plans[melody] = replace(plans[melody], velocity=max(plans[melody].velocity, lifted))
        softer = max(plans[melody].velocity - biases.melody_lift, _SOFTEST)
        for i in new.intersection(others):
            plans[i] = replace(plans[i], velocity=min(plans[i].velocity, softer))
    return tuple(plans)


def _on_instrument(plan: PartPlan, biases: Biases, *, stays: bool = False) -> PartPlan:
    """Move a part into its instrument's range. One of the user's `stays`, and may go beyond it."""
    lowest, highest = instrument_range(plan.program)
    if stays:
        lowest, highest = min(lowest, plan.low), max(highest, plan.high)
    else:
        inside = max(lowest + _LOWEST_MIDDLE, min(plan.register, highest - _LEAST_REACH))
        plan = plan.moved(inside - plan.register)
    middle, leeway = plan.register, biases.range_leeway
    low = max(lowest, middle - _MOST_REACH, min(plan.low - leeway, middle - _LEAST_REACH))
    high = min(highest, middle + _MOST_REACH, max(plan.high + leeway, middle + _LEAST_REACH))
    return replace(plan, low=min(low, highest - 12), high=max(high, lowest + 12))


def _over(melody: PartPlan, register: int, biases: Biases) -> PartPlan:
    up = min(register + biases.clearance, _HIGHEST_MELODY) - melody.register
    return _on_instrument(melody.moved(up), biases) if up > 0 else melody


def _under(plan: PartPlan, register: int, biases: Biases) -> PartPlan:
    plan = _on_instrument(plan.moved(min(register - biases.clearance - plan.register, 0)), biases)
    ceiling = max(register, plan.low + 12, plan.register + _LEAST_REACH)
    return replace(plan, high=min(plan.high, ceiling))
