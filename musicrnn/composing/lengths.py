"""How long a new piece is: the bars of each section, and the tempo that fills `--seconds`."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import NamedTuple

from musicrnn.analysis.style.profile import Profile
from musicrnn.composing import forms
from musicrnn.composing.controls import LIMITS, MAX_BARS, Controls
from musicrnn.errors import MusicWarning, OptionError
from musicrnn.parsing.forms import BLUES, BLUES_BARS, INTRO, Form, Heading
from musicrnn.piece import STEPS_PER_QUARTER, Meter

_LONGEST_DEFAULT_BARS = 48
_TEMPO_LEEWAY = 0.12  # by which a free tempo bends, to make whole phrases


class Length(NamedTuple):
    form: Form  # with the bars of every section; one unnamed section if none was asked for
    tempo_bpm: float

    @property
    def bars(self) -> int:
        return sum(own.bars or 0 for own in self.form)


def settle_length(
    controls: Controls,
    template: Profile,
    meter: Meter,
    tempo_bpm: float,
    primed: int,
    has_pickup: bool,
) -> Length:
    """`primed` is how many full bars a primer reaches into. `--intro` comes on top of the rest."""
    form = forms.inherited(controls.form) or (Heading("A"),)
    if form[0].kind == BLUES:
        form = forms.blues(_blues_choruses(controls, meter, tempo_bpm))
    usual = forms.usual_lengths(form, controls.section_chords, -(-(primed + 1) // 4) * 4)
    if controls.seconds:
        lengths, tempo_bpm = _timed(controls, form, usual, meter, tempo_bpm, has_pickup)
    elif controls.bars:
        lengths = _fitted(form, usual, controls.bars)
    else:
        lengths = usual if controls.form else [_default_bars(controls, template, primed)]
    form = tuple(own._replace(bars=bars) for own, bars in zip(form, lengths, strict=True))
    length = Length((Heading(INTRO, controls.intro),) * bool(controls.intro) + form, tempo_bpm)
    if length.bars > MAX_BARS:
        cause = f"--seconds {controls.seconds:g}" if controls.seconds else "--form"
        raise OptionError(
            f"{'--intro' if sum(lengths) <= MAX_BARS else cause}: makes {length.bars:,} bars, and"
            f" {MAX_BARS:,} is the most. Shorten the piece."
        )
    return length


def _default_bars(controls: Controls, template: Profile, primed: int) -> int:
    if controls.like and not primed:
        return min(template.bars, MAX_BARS - controls.intro)
    bars = 32 if template.bars > _LONGEST_DEFAULT_BARS else max(8, round(template.bars / 4) * 4)
    bars, unit = max(bars, primed + 8 if primed else 0), len(controls.chords) or 4
    return -(-bars // unit) * unit


def _blues_choruses(controls: Controls, meter: Meter, tempo_bpm: float) -> int:
    if controls.seconds:
        bars = controls.seconds / _bar_s(meter, tempo_bpm)
        return min(max(round(bars / BLUES_BARS), 1), MAX_BARS)
    count, spare = divmod(controls.bars or 2 * BLUES_BARS, BLUES_BARS)
    if spare:
        raise OptionError(
            f"--bars {controls.bars} and --form clash: a blues goes round in twelve bars."
            f" Try --bars {max(count, 1) * BLUES_BARS}."
        )
    return count


def _fitted(form: Form, usual: Sequence[int], bars: int) -> list[int]:
    if bars % len(form) and not any(own.bars or own.is_named for own in form):
        raise OptionError(
            f"--bars {bars} and --form clash: its {len(form)} sections are equally long."
            f" Try --bars {max(1, round(bars / len(form))) * len(form)}."
        )
    if not (lengths := forms.fitted_lengths(form, usual, bars)):
        raise OptionError(
            f"--bars {bars} and --form clash: its sections cannot add up to that."
            f" Try --bars {sum(forms.nearest_lengths(form, usual, bars))}, or leave it out."
        )
    return lengths


def _bar_s(meter: Meter, tempo_bpm: float) -> float:
    return meter.bar_steps / STEPS_PER_QUARTER * 60 / tempo_bpm


def _timed(
    controls: Controls,
    form: Form,
    usual: Sequence[int],
    meter: Meter,
    tempo_bpm: float,
    has_pickup: bool,
) -> tuple[list[int], float]:
    """Take whole bars near the time, and then bend the tempo to it, unless that was given."""
    seconds, primer = controls.seconds or 0, controls.primer
    is_free = not controls.tempo and not (primer and not primer.is_typed)
    bars = seconds / _bar_s(meter, tempo_bpm) - has_pickup
    for phrase in (4, 2) if is_free else ():
        whole = round(bars / phrase / len(form)) * phrase * len(form)
        if abs(whole - bars) <= _TEMPO_LEEWAY * bars and not any(own.is_named for own in form):
            bars = whole
            break
    lengths = forms.nearest_lengths(form, usual, bars)
    timed = list(zip(form, lengths, strict=True))
    own_s = sum(n * _bar_s(meter, own.tempo_bpm) for own, n in timed if own.tempo_bpm)
    others = has_pickup + sum(n for own, n in timed if not own.tempo_bpm)
    if is_free and others:
        slowest, fastest = LIMITS["tempo"]
        exact = others * _bar_s(meter, 1) / max(seconds - own_s, 1e-3)
        tempo_bpm = round(min(max(exact, slowest), fastest), 4)
    if abs((lasts_s := own_s + others * _bar_s(meter, tempo_bpm)) - seconds) >= 0.05:
        text = f"whole bars at this tempo last {lasts_s:.1f} seconds."
        text += " Leave out --tempo for the exact time." * bool(controls.tempo)
        warnings.warn(text, MusicWarning, stacklevel=5)
    return lengths, tempo_bpm
