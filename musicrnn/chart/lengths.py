"""How long a new piece is: the bars of each section, and the tempo that fills `--seconds`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from musicrnn.analysis.style.profile import Profile
from musicrnn.chart import sections
from musicrnn.errors import OptionError, cure, warn
from musicrnn.options.table import MAX_BARS, TEMPOS, Options
from musicrnn.parsing.forms import BLUES, BLUES_BARS, INTRO, USUAL_BARS, Form, Heading
from musicrnn.piece import STEPS_PER_QUARTER, Meter

_LONGEST_DEFAULT_BARS = 48
_TEMPO_LEEWAY = 0.12  # by which a free tempo bends, to make whole phrases


class Length(NamedTuple):
    form: Form  # with the bars of every section; one unnamed section if none was asked for
    tempo_bpm: float

    @property
    def bars(self) -> int:
        return sum(heading.bars or 0 for heading in self.form)


def settle_length(
    options: Options,
    profile: Profile,
    meter: Meter,
    tempo_bpm: float,
    primed: int,
    has_pickup: bool,
) -> Length:
    """Return the bars of each section, and the tempo.

    `primed` is how many full bars a primer reaches into. `--intro` comes on top of the rest.
    """
    form = sections.inherited(options.form) or (Heading("A"),)
    if form[0].kind == BLUES:
        form = sections.blues(_blues_choruses(options, meter, tempo_bpm))
    least = -(-(primed + 1) // 4) * 4
    if form[0].is_named and form[1:] and primed > (form[0].bars or USUAL_BARS[INTRO]):
        form, least = sections.inherited(sections.opened_by(options.form, primed)), 0
    usual = sections.usual_lengths(form, options.section_chords, least)
    if options.seconds:
        lengths, tempo_bpm = _timed(options, form, usual, meter, tempo_bpm, has_pickup)
    elif options.bars:
        lengths = _fitted(form, usual, options.bars)
    else:
        lengths = usual if options.form else [_default_bars(options, profile, primed)]
    form = tuple(heading._replace(bars=bars) for heading, bars in zip(form, lengths, strict=True))
    length = Length((Heading(INTRO, options.intro),) * bool(options.intro) + form, tempo_bpm)
    if length.bars > MAX_BARS:
        name = "intro" if sum(lengths) <= MAX_BARS else "seconds" if options.seconds else "form"
        cause = f"makes {length.bars:,} bars, and {MAX_BARS:,} is the most. Shorten the piece."
        raise OptionError(cause, **{name: True})
    return length


def _default_bars(options: Options, profile: Profile, primed: int) -> int:
    if options.like and not primed:
        return min(profile.bars, MAX_BARS - options.intro)
    bars = 32 if profile.bars > _LONGEST_DEFAULT_BARS else max(8, round(profile.bars / 4) * 4)
    bars, unit = max(bars, primed + 8 if primed else 0), len(options.chords) or 4
    return -(-bars // unit) * unit


def _blues_choruses(options: Options, meter: Meter, tempo_bpm: float) -> int:
    if options.seconds:
        bars = options.seconds / _bar_s(meter, tempo_bpm)
        return min(max(round(bars / BLUES_BARS), 1), MAX_BARS)
    count, spare = divmod(options.bars or 2 * BLUES_BARS, BLUES_BARS)
    if spare:
        raise OptionError(
            "a blues goes round in twelve bars.",
            cure("try {}", bars=max(count, 1) * BLUES_BARS),
            bars=options.bars,
            form=True,
        )
    return count


def _fitted(form: Form, usual: Sequence[int], bars: int) -> list[int]:
    if bars % len(form) and not any(heading.bars or heading.is_named for heading in form):
        raise OptionError(
            f"its {len(form)} sections are equally long.",
            cure("try {}", bars=max(1, round(bars / len(form))) * len(form)),
            bars=bars,
            form=True,
        )
    if not (lengths := sections.fitted_lengths(form, usual, bars)):
        raise OptionError(
            "its sections cannot add up to that.",
            cure("try {}", bars=sum(sections.nearest_lengths(form, usual, bars))),
            "leave it out",
            bars=bars,
            form=True,
        )
    return lengths


def _bar_s(meter: Meter, tempo_bpm: float) -> float:
    return meter.bar_steps / STEPS_PER_QUARTER * 60 / tempo_bpm


def _timed(
    options: Options,
    form: Form,
    usual: Sequence[int],
    meter: Meter,
    tempo_bpm: float,
    has_pickup: bool,
) -> tuple[list[int], float]:
    """Take whole bars near the time, and then bend the tempo to it, unless that was given."""
    seconds, primer = options.seconds or 0, options.primer
    is_free = not options.tempo and not (primer and not primer.is_typed)
    bars = seconds / _bar_s(meter, tempo_bpm) - has_pickup
    for phrase in (4, 2) if is_free else ():
        whole = round(bars / phrase / len(form)) * phrase * len(form)
        if abs(whole - bars) <= _TEMPO_LEEWAY * bars and not any(
            heading.is_named for heading in form
        ):
            bars = whole
            break
    lengths = sections.nearest_lengths(form, usual, bars)
    timed = list(zip(form, lengths, strict=True))
    fixed_s = sum(n * _bar_s(meter, heading.tempo_bpm) for heading, n in timed if heading.tempo_bpm)
    others = has_pickup + sum(n for heading, n in timed if not heading.tempo_bpm)
    if is_free and others:
        exact = others * _bar_s(meter, 1) / max(seconds - fixed_s, 1e-3)
        tempo_bpm = round(min(max(exact, TEMPOS.low), TEMPOS.high), 4)
    if abs((lasts_s := fixed_s + others * _bar_s(meter, tempo_bpm)) - seconds) >= 0.05:
        cures = [cure("leave out {} for the exact time", tempo=True)] if options.tempo else []
        warn(f"whole bars at this tempo last {lasts_s:.1f} seconds.", *cures)
    return lengths, tempo_bpm
