"""How long a new piece is: the bars of each section, and the tempo that fills `--seconds`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from musicrnn.analysis.style.profile import Profile
from musicrnn.chart import sections
from musicrnn.errors import OptionError, cure, warn
from musicrnn.formats.limits import MAX_QUARTERS
from musicrnn.options.table import MAX_BARS, TEMPOS, Options
from musicrnn.parsing.forms import BLUES, BLUES_BARS, INTRO, USUAL_BARS, Form, Heading
from musicrnn.piece import STEPS_PER_QUARTER, Meter

BEATS_A_MINUTE = 40, 200  # that a player would count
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

    `primed` is how many full bars a primer reaches into. `--intro` comes on top of `--bars`.
    `--seconds` is the time in which the music goes once through: all of it, or its loop.
    """
    form = sections.inherited(options.form) or (Heading("A"),)
    if form[0].kind == BLUES:
        form = sections.blues(_blues_choruses(options, meter, tempo_bpm))
    least = -(-(primed + 1) // 4) * 4
    if form[0].is_named and form[1:] and primed > (form[0].bars or USUAL_BARS[INTRO]):
        form, least = sections.inherited(sections.opened_by(options.form, primed)), 0
    usual = sections.usual_lengths(form, options.section_chords, least)
    intro = (Heading(INTRO, options.intro),) * bool(options.intro)
    if options.seconds:
        form, usual = intro + form, [options.intro] * len(intro) + usual
        once = int(options.loop and form[0].kind == INTRO and len(form) > 1)
        lengths, tempo_bpm = _timed(
            options, form[once:], usual[once:], meter, tempo_bpm, has_pickup
        )
        lengths, intro = usual[:once] + lengths, ()
    elif options.bars:
        lengths = _fitted(form, usual, options.bars)
    else:
        lengths = usual if options.form else [_default_bars(options, profile, primed)]
    form = tuple(heading._replace(bars=bars) for heading, bars in zip(form, lengths, strict=True))
    length = Length(intro + form, tempo_bpm)
    most = MAX_QUARTERS * STEPS_PER_QUARTER // meter.bar_steps if options.seconds else MAX_BARS
    if length.bars > most:
        name = "seconds" if options.seconds else "intro" if sum(lengths) <= most else "form"
        cause = f"makes {length.bars:,} bars, and {most:,} is the most. Shorten the piece."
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
        bars = options.seconds / _bar_s(meter, tempo_bpm) - options.intro * (not options.loop)
        return max(round(bars / BLUES_BARS), 1)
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


def _refuse_strange_tempo(options: Options, form: Form, tempo_bpm: float, meter: Meter) -> None:
    """Sections of fixed lengths may leave only a tempo that nobody would play."""
    beats = tempo_bpm / max(meter.beat_steps / STEPS_PER_QUARTER, 1)
    is_ordinary = BEATS_A_MINUTE[0] <= beats <= BEATS_A_MINUTE[1] * (1 + _TEMPO_LEEWAY)
    if any(heading.bars for heading in form) and not is_ordinary:
        name = "genre" if options.genre == BLUES else "form" if options.form else "intro"
        cause = f"its bars would fill that time at {tempo_bpm:.0f} bpm. Change one of them."
        raise OptionError(cause, seconds=options.seconds, **{name: True})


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
    if is_free:  # a little under the most quarter notes that a file may hold
        tempo_bpm = min(tempo_bpm, 0.85 * MAX_QUARTERS * 60 / seconds)
    bars, body = (
        seconds / _bar_s(meter, tempo_bpm) - has_pickup,
        form[bool(options.intro and not options.loop) :],
    )
    intro = (len(form) - len(body)) * options.intro
    for phrase in (4, 2) if is_free and not any(heading.is_named for heading in body) else ():
        whole = intro + round((bars - intro) / phrase / len(body)) * phrase * len(body)
        if abs(whole - bars) <= _TEMPO_LEEWAY * bars:
            bars = whole
            break
    lengths = sections.nearest_lengths(form, usual, bars)
    timed = list(zip(form, lengths, strict=True))
    fixed_s = sum(n * _bar_s(meter, heading.tempo_bpm) for heading, n in timed if heading.tempo_bpm)
    others = has_pickup + sum(n for heading, n in timed if not heading.tempo_bpm)
    if is_free and others:
        exact = others * _bar_s(meter, 1) / max(seconds - fixed_s, 1e-3)
        _refuse_strange_tempo(options, form, exact, meter)
        tempo_bpm = round(min(max(exact, TEMPOS.low), TEMPOS.high), 4)
    if abs((lasts_s := fixed_s + others * _bar_s(meter, tempo_bpm)) - seconds) >= 0.05:
        cures = [cure("leave out {} for the exact time", tempo=True)] if options.tempo else []
        warn(f"whole bars at this tempo last {lasts_s:.1f} seconds.", *cures)
    return lengths, tempo_bpm
