"""Taste: every hand-set push on what a network would write. None of them is a guarantee."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from typing import Any


def _bias(on: float, off: float = 0) -> Any:
    return field(default=on, metadata={"off": off})


@dataclass(frozen=True)
class Biases:
    """Amounts are nats unless they are named otherwise. `without` switches one off."""

    # The interleaved encoding. Left alone, its network mixes the habits of all its pieces, so a
    # melody leans toward those of its template: its steps, leaps, accidentals and repeats.
    habit_share: float = _bias(0.6)  # under 1, as the network takes up a habit once it has heard it
    beyond_compass: float = _bias(-3.0)
    repeat_pull: float = _bias(3.0)  # for each share of bars that it repeats more than its corpus
    repeat: float = _bias(0.6)  # one slip ends a repeat, so drawn tunes repeat less than real ones
    chord_tone: float = _bias(0.5)  # most pieces were learned without their chords
    density_pull: float = _bias(3.0)  # for each halving or doubling towards the length wanted
    # A melody needs to be adventurous, and chords and lower voices only to be right.
    voice_temperature: float = _bias(0.75, 1)
    chords_temperature: float = _bias(0.9, 1)
    avoids_circling: bool = _bias(True, False)
    avoids_crossing: bool = _bias(True, False)
    avoids_vamps: bool = _bias(True, False)
    accent_share: float = _bias(1)  # of the stress that each place in the bar is given
    # The planned encoding.
    part_temperature: float = _bias(0.7, 1)
    melody_temperature: float = _bias(0.85, 1)
    chord_temperature: float = _bias(0.8, 1)
    clash: float = _bias(-1.6)  # a semitone from another part's note
    lone_kick: float = _bias(-1.5)  # where the bass starts no note
    buried: float = _bias(-3.0)  # a melody's note, if not above the others on the same instrument
    damps: bool = _bias(True, False)  # ringing notes, at a semitone or at a chord that lacks them
    lacking_plan_odds: float = _bias(0.25, 1)  # of keeping a plan with no tune, or no beat...
    melody_lift: int = _bias(14)  # in velocity over the other parts; it is put above chords too
    # The choice among takes.
    takes: int = _bias(4, 1)
    edit_takes: int = _bias(24, 1)
    overshoot: float = _bias(0.5)  # takes fall between the template and the average: aim beyond it
    open_ending_cost: float = _bias(0.15)  # a take that closes by itself needs no second pass
    unheard_degree_cost: float = _bias(1.0)

    def without(self, name: str) -> Biases:
        return replace(self, **{f.name: f.metadata["off"] for f in fields(self) if f.name == name})
