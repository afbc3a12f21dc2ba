"""Grades for sight-reading, moods and genres. Each fills in only what the controls leave open."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from musicrnn.composing.controls import Controls
from musicrnn.errors import OptionError
from musicrnn.model import BAND, Model
from musicrnn.parsing.forms import BLUES, BLUES_BARS, Heading
from musicrnn.parsing.instruments import instrument_range
from musicrnn.parsing.teaching import parse_note_values
from musicrnn.parsing.theory import parse_key, parse_meter
from musicrnn.piece import Key, Meter


class _Grade(NamedTuple):
    keys: str
    meters: str
    note_values: str
    max_leap: int
    compass: tuple[int, int]  # in semitones from the tonic
    bars: int
    tempo: int


_SIMPLE = "whole, dotted half, half, quarter"
_DOTTED = f"{_SIMPLE}, dotted quarter, eighth"
_QUICK = f"{_DOTTED}, sixteenth"
_GRADES = {
    1: _Grade("C G F", "4/4 3/4", _SIMPLE, 4, (0, 7), 8, 80),
    2: _Grade("C G F D Am Dm", "4/4 3/4 2/4", f"{_SIMPLE}, eighth", 5, (-1, 9), 8, 84),
    3: _Grade("C G F D Bb Am Dm Em", "4/4 3/4 2/4", _DOTTED, 7, (-5, 12), 16, 88),
    4: _Grade("G F D Bb A Eb Dm Em Gm Bm", "4/4 3/4 6/8", _QUICK, 9, (-5, 14), 16, 92),
    5: _Grade("D Bb A Eb E Ab Gm Bm Cm F#m", "4/4 3/4 2/4 6/8", "", 12, (-5, 17), 16, 100),
}  # fmt: skip
_FIRST_WITH_PICKUPS, _FIRST_WITH_ACCIDENTALS = 3, 4


def with_presets(model: Model, controls: Controls, rng: np.random.Generator) -> Controls:
    if controls.drums and not (controls.accompany or model.corpus.knows_drums):
        raise OptionError(f"--drums: {model.name} has learned none. Use -m band.")
    return _with_character(model, _with_grade(controls, rng), rng)


def _with_character(model: Model, c: Controls, rng: np.random.Generator) -> Controls:
    if not (wanted := c.character):
        return c
    has_mode = c.key or c.scale or c.chords or c.section_chords or c.primer or c.like
    has_length = c.bars or c.seconds or c.form or c.primer or c.like
    is_blues = c.genre == BLUES and not (c.form or c.chords) and not (c.bars or 0) % BLUES_BARS
    has_meter = c.primer or c.theme or c.like
    may_drum = c.drums is None and (model.corpus.knows_drums or c.accompany == BAND)
    return replace(
        c, mode=c.mode or (None if has_mode else wanted.mode),
        meter=c.meter or (Meter() if wanted.beat and not has_meter else None),
        pace=c.pace or float(rng.integers(*wanted.tempos, endpoint=True)),
        bars=c.bars if has_length or is_blues or c.theme else wanted.bars,
        form=(Heading(BLUES),) if is_blues else c.form,
        drums=wanted.has_drums if may_drum else c.drums,
    )  # fmt: skip


def _with_grade(controls: Controls, rng: np.random.Generator) -> Controls:
    if not controls.grade:
        return controls
    c, grade = controls, _GRADES[controls.grade]
    if not (c.primer or c.chords or c.section_chords):  # which have a key and a place of their own
        keys = [parse_key(name) for name in grade.keys.split()]
        keys = [key for key in keys if c.mode in (None, key.mode)] or [Key(2 if c.mode else 0)]
        key = c.key or keys[rng.integers(len(keys))]
        is_simple = controls.grade < _FIRST_WITH_ACCIDENTALS
        c = replace(
            c, key=key, mode=c.mode or (None if c.scale else key.mode),
            scale=c.scale or ("diatonic" if is_simple else None),
            range=c.range or _compass(grade, key, c.instrument),
            meter=c.meter or parse_meter(rng.choice(grade.meters.split())),
            pickup=c.pickup if c.pickup or controls.grade >= _FIRST_WITH_PICKUPS else False,
            bars=c.bars or (None if c.seconds or c.form else grade.bars),
        )  # fmt: skip
    values = parse_note_values(grade.note_values) if grade.note_values else ()
    return replace(
        c, note_values=c.note_values or values, max_leap=c.max_leap or grade.max_leap,
        pace=c.pace or grade.tempo,
    )  # fmt: skip


def _compass(grade: _Grade, key: Key, programs: tuple[int, ...]) -> tuple[int, int]:
    """Start from the tonic around middle C, or from the nearest octave that an instrument has."""
    low, high = instrument_range(programs[0] if programs else 0)
    below, above = grade.compass
    tonics = range(key.tonic, 128, 12)
    tonic = min(tonics, key=lambda t: (max(low - t - below, t + above - high, 0), abs(t - 63.9)))
    return max(tonic + below, low), min(tonic + above, high)
