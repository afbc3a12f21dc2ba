"""Grades for sight-reading, moods and genres. Each fills in only what the options leave open."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from musicrnn.errors import OptionError, cure, warn
from musicrnn.model import BAND, Model
from musicrnn.options.table import Options
from musicrnn.parsing.forms import BLUES, BLUES_BARS, Heading
from musicrnn.parsing.instruments import instrument_range
from musicrnn.parsing.sight_reading import parse_note_values
from musicrnn.parsing.theory import parse_key, parse_meter
from musicrnn.piece import MODES, Key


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


def with_presets(model: Model, options: Options, seed: int, rng: np.random.Generator) -> Options:
    if options.drums and not (
        options.is_backed_later or options.accompany or model.corpus.knows_drums
    ):
        raise OptionError(f"{model.name} has learned none.", cure("use {}", model=BAND), drums=True)
    if options.repeat or not options.melody:  # whole bars
        options = replace(options, pickup=bool(options.pickup))
    if options.accompany in ("auto", BAND) and (
        options.has_groove or (options.mood and model.texture == "full")
    ):
        options = replace(options, accompany=None)  # they have their own
    options = _with_groove(_with_grade(options, rng), seed, rng)
    return _with_primers_mode(_with_character(model, options, rng))


def _with_groove(options: Options, seed: int, rng: np.random.Generator) -> Options:
    """Choose the groove, and take its meter and, unless there is a mood, its tempo."""
    given = options.primer or options.theme
    music = given.piece if given and not given.is_typed else options.like
    meter = options.meter or (music.meter if music else None)
    if not (groove := options.groove_for(meter, seed)):
        return options
    pace = None if options.mood else float(rng.integers(*groove.tempos, endpoint=True))
    return replace(
        options,
        groove=(groove,),
        meter=options.meter or (None if music else groove.meter),
        pace=options.pace or pace,
    )


def _with_primers_mode(options: Options) -> Options:
    """Keep new notes to the key where a primer has the other third, as they would take it up."""
    if not (options.primer and options.key) or options.scale:
        return options
    key = replace(options.key, mode=options.mode or options.key.mode)
    degrees = {(note.pitch - key.tonic) % 12 for note in options.primer.piece.top_line()}
    if degrees & {3, 4} != {3, 4} - set(MODES[key.mode]):
        return options
    fit_it = cure("{} would fit it to the key", theme=True)
    warn(f"the primer is not in {key}, and stays as it is.", fit_it)
    return replace(options, implied_scale="diatonic")


def _with_character(model: Model, options: Options, rng: np.random.Generator) -> Options:
    if not (wanted := options.character):
        return options
    has_music = options.primer or options.like
    has_mode = has_music or options.key or options.scale or options.chords or options.section_chords
    has_length = has_music or options.bars or options.seconds or options.form or options.theme
    is_blues = options.genre == BLUES and not (
        options.form or options.chords or (options.bars or 0) % BLUES_BARS
    )
    may_drum = options.drums is None and (model.corpus.knows_drums or options.accompany == BAND)
    return replace(
        options,
        mode=options.mode or (None if has_mode else wanted.mode),
        pace=options.pace or float(rng.integers(*wanted.tempos, endpoint=True)),
        bars=options.bars if has_length or is_blues else wanted.bars,
        form=(Heading(BLUES),) if is_blues else options.form,
        drums=wanted.has_drums if may_drum else options.drums,
    )


def _with_grade(options: Options, rng: np.random.Generator) -> Options:
    if not (number := options.grade):
        return options
    grade = _GRADES[number]
    if options.has_left_hand:  # which has the notes below
        grade = grade._replace(compass=(max(grade.compass[0], -1), grade.compass[1]))
    options = replace(
        options,
        note_values=options.note_values
        or (parse_note_values(grade.note_values) if grade.note_values else ()),
        max_leap=options.max_leap or grade.max_leap,
        pace=options.pace
        or grade.tempo + 12 * int(rng.integers(-1, 3) if options.has_left_hand else 0),
    )
    if options.primer or options.chords or options.section_chords:  # which settle the key
        return options
    keys = [parse_key(name) for name in grade.keys.split()]
    keys = [key for key in keys if options.mode in (None, key.mode)] or [parse_key("D")]
    key = options.key or keys[rng.integers(len(keys))]
    return replace(
        options,
        key=key,
        mode=options.mode or (None if options.scale else key.mode),
        scale=options.scale or ("diatonic" if number < _FIRST_WITH_ACCIDENTALS else None),
        range=options.range or _compass(grade, key, options.instrument),
        meter=options.meter or parse_meter(rng.choice(grade.meters.split())),
        pickup=options.pickup if options.pickup or number >= _FIRST_WITH_PICKUPS else False,
        bars=options.bars or (None if options.seconds or options.form else grade.bars),
    )


def _compass(grade: _Grade, key: Key, programs: tuple[int, ...]) -> tuple[int, int]:
    """Start from the tonic around middle C, or from the nearest octave that an instrument has."""
    low, high = instrument_range(programs[0] if programs else 0)
    below, above = grade.compass
    tonics = range(key.tonic, 128, 12)
    tonic = min(tonics, key=lambda t: (max(low - t - below, t + above - high, 0), abs(t - 63.9)))
    return max(tonic + below, low), min(tonic + above, high)
