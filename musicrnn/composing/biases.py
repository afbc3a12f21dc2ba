"""Taste: every hand-set push on what a network would write. None of them is a guarantee."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from typing import Any


def _bias(on: float, off: float = 0) -> Any:
    return field(default=on, metadata={"off": off})


@dataclass(frozen=True)
class Biases:
    """Amounts are nats unless they are named otherwise. `without` switches one off."""

    # A melody and its chords need to be adventurous, and the other parts only to be right.
    melody_temperature: float = _bias(0.85, 1)
    part_temperature: float = _bias(0.7, 1)
    # Parts that are written one at a time.
    clash: float = _bias(-1.6)  # a semitone from another part's note
    lone_kick: float = _bias(-1.5)  # where the bass starts no note
    buried: float = _bias(-3.0)  # a melody's note, if not above the others on the same instrument
    damps: bool = _bias(True, False)  # held notes, at a semitone or at a chord that lacks them
    lacking_plan_odds: float = _bias(0.25, 1)  # of keeping a plan with no tune, or no beat...
    melody_lift: int = _bias(14)  # in velocity over the other parts; it is put above chords too
    # Voices that are written together. Their network is not told the density or what follows.
    density_pull: float = _bias(3.0)  # for each halving or doubling towards the length wanted
    edit_takes: int = _bias(24, 1)  # of which the one that joins best is kept

    def without(self, name: str) -> Biases:
        return replace(self, **{f.name: f.metadata["off"] for f in fields(self) if f.name == name})
