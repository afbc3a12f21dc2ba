"""Taste: every hand-set push on what is planned and sampled. None of them is a guarantee.

A constant stays here only while `benchmarks/ablation.py` shows that it does something.
"""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from typing import Any


def _bias(on: float, off: float = 0) -> Any:
    return field(default=on, metadata={"off": off})


@dataclass(frozen=True)
class Biases:
    """`without` switches one off."""

    # Choosing the reference.
    lacking_plan_odds: float = _bias(0.25, 1)  # of keeping a plan with no tune, harmony or beat
    length_ratio: float = _bias(1.25, 1e9)  # by which a tune's length may differ from that asked
    steady_parts: bool = _bias(True, False)  # an added part takes after one that can stand alone

    # Planning.
    most_off_key: int = _bias(8, 100)  # percent of the notes and chords of a song, mood or theme
    follows_chords: bool = _bias(True, False)  # fewer notes outside the user's chords are planned
    moving_sections: bool = _bias(True, False)  # a section's chords do not stay on one root
    range_leeway: int = _bias(2)  # semitones beyond the range of the reference's part
    clearance: int = _bias(10)  # semitones from the middle of the chords up to the melody's
    velocity_span: int = _bias(20, 127)  # that a part's usual velocity may lie from mezzo forte
    melody_lift: int = _bias(14)  # in velocity over the other parts

    # Sampling. A melody and its chords need to be adventurous, and the other parts only right.
    melody_temperature: float = _bias(0.85, 1)
    part_temperature: float = _bias(0.7, 1)
    clash: float = _bias(-1.6)  # nats, for a semitone from another part's note
    chord_clash: float = _bias(-1.6)  # nats, likewise, from a chord that a groove is going to play
    lone_kick: float = _bias(-1.5)  # nats, where the bass starts no note
    buried: float = _bias(-3.0)  # nats, for a melody's note under the others on one instrument
    off_contour: float = _bias(-3.0)  # nats, where a sequence or a repeat leaves its model's shape
    join: float = _bias(-0.6)  # nats a semitone, past two, of the leap out of reworked bars
    damps: bool = _bias(True, False)  # a note that would ring into a chord that lacks it
    theme_fit: float = _bias(8.0)  # nats, for a chord that holds all of the theme's notes over it

    # The chorale engine, whose network is told neither the density nor what follows.
    density_pull: float = _bias(3.0)  # nats, for each halving or doubling towards the length wanted
    edit_takes: int = _bias(24, 1)  # of which the one that joins best is kept

    def without(self, name: str) -> Biases:
        return replace(self, **{f.name: f.metadata["off"] for f in fields(self) if f.name == name})
