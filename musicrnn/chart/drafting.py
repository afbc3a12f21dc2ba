"""Draft the Chart of a new piece. What the options leave open comes from a piece to take after."""

from __future__ import annotations

from dataclasses import replace

from musicrnn.analysis.style.bars import has_short_pickup
from musicrnn.analysis.style.profile import Profile
from musicrnn.chart.chart import Chart
from musicrnn.chart.lengths import BEATS_A_MINUTE, settle_length
from musicrnn.chart.progressions import form_progression, over_bars
from musicrnn.chart.sections import Section, lay_out_form
from musicrnn.chart.theme import Theme
from musicrnn.chart.untied_values import allows_pickup
from musicrnn.errors import OptionError, cure
from musicrnn.options.table import Options
from musicrnn.parsing.forms import INTRO
from musicrnn.parsing.implied import implied_key, refuse_other_key
from musicrnn.parsing.theory import nearest_mode, pitch_name, scale_degrees
from musicrnn.piece import MODE_SHARPS, MODES, STEPS_PER_QUARTER, Key, Meter, Piece

_FASTEST_BPM = 210
_MOST_SHARPS = 3
_DROP_PRIMER = cure("add {}", drop_primer=True)


def draft_chart(options: Options, profile: Profile) -> Chart:
    """Settle the key, meter, tempo, bars, sections and any chords.

    A primer that is to be dropped is in the chart, before its `start`.
    """
    key, mode = asked_key(options)
    plain_mode = nearest_mode(MODES[profile.key.mode], ("major", "minor"))
    is_plain = (options.has_groove or any(h.is_named for h in options.form)) and not options.like
    drawn = replace(profile.key, mode=mode or (plain_mode if is_plain else profile.key.mode))
    key = replace(key, mode=drawn.mode) if key else drawn if options.like else _ordinary(drawn)
    if options.key and not any(heading.key or heading.shift for heading in options.form):
        typed = (options.chords, *options.section_chords.values())
        refuse_other_key((chord for bars in typed for bar in bars for chord in bar), key)
    meter = asked_meter(options) or profile.meter
    opening = _opening(options, key, meter)
    has_pickup = _has_pickup(options, profile, opening, meter)
    before = len(opening.measures) if options.drop_primer else int(has_pickup)
    primed = len(opening.measures) - before
    length = settle_length(
        options, profile, meter, _tempo_bpm(options, profile, meter), primed, has_pickup
    )
    piece = replace(
        opening, length_steps=opening.end_steps + (length.bars - primed) * meter.bar_steps
    )
    sections = lay_out_form(length.form, piece.bar_lines[before:])
    has_intro = sections[0].kind == INTRO and len(sections) > 1
    chart = Chart(
        key,
        length.tempo_bpm,
        tuple(meter for _, meter in piece.measures),
        has_pickup=has_short_pickup(opening) if opening.notes else has_pickup,
        sections=tuple(sections) if options.form or options.intro else (),
        loop_start=sections[has_intro].start if options.loop else None,
        theme=_theme(options),
        parts=options.primer.piece.parts if options.primer and not options.primer.is_typed else (),
        notes=opening.notes,
        tempo_changes=opening.tempo_changes,
        start=sections[0].start,
    )
    chart = over_bars(chart, form_progression(options, sections, key))
    _refuse_primer_clashes(options, chart, sections[0])
    return chart


def asked_key(options: Options) -> tuple[Key | None, str | None]:
    """Return the key, whose tonic alone counts, and the mode, as far as the options settle them."""
    key, mode = options.key, options.mode
    away = {heading.kind for heading in options.form if heading.key or heading.shift}
    at_home = (
        bar for name, bars in options.section_chords.items() if name not in away for bar in bars
    )
    if not key and (primer := options.primer):
        from musicrnn.analysis.tonality.key import find_key

        key = find_key(primer.piece.notes) if primer.is_typed else primer.piece.key
    elif not key and (chords := options.chords or tuple(at_home)):
        key = implied_key(chords)
    if key and mode and not options.key:  # the same notes, heard from that mode's tonic
        key = Key((key.sharps - MODE_SHARPS[mode]) * 7 % 12, mode)
    if not key and (theme := _theme(options)):
        key = theme.key
    if options.scale and not mode:
        degrees = scale_degrees(options.scale, "major")
        if degrees == scale_degrees(options.scale, "minor") and len(degrees) <= 7:
            modes = ("major", "minor") if "minor" in options.scale else tuple(MODES)
            mode = nearest_mode(degrees, modes)
    return key, mode or (key.mode if key else None)


def asked_meter(options: Options) -> Meter | None:
    """Return the meter if the options settle it. Typed notes and note values imply 4/4."""
    if options.meter:
        return options.meter
    if options.primer:
        return options.primer.piece.measures[-1][1]
    if options.theme:
        return options.theme.piece.meter
    return Meter() if options.note_values else None


def _ordinary(key: Key) -> Key:
    """Return the nearest key with three sharps or flats at most."""
    return next(near for up in (0, -1, 1) if abs((near := key.moved(up)).sharps) <= _MOST_SHARPS)


def _theme(options: Options) -> Theme | None:
    return Theme.of(options.theme.piece, is_typed=options.theme.is_typed) if options.theme else None


def _opening(options: Options, key: Key, meter: Meter) -> Piece:
    """Return the primer's bars, in the key and meter that are settled, or else no bars."""
    if not (primer := options.primer):
        return Piece((), key, meter)
    given = primer.piece
    keeps_meter = not primer.is_typed and options.meter in (None, given.meter)
    return Piece(
        given.notes,
        key,
        given.meter if keeps_meter else meter,
        meter_changes=given.meter_changes if keeps_meter else (),
        loop=given.loop and options.loop,
        tempo_changes=() if options.tempo or options.seconds else given.tempo_changes,
        length_steps=primer.end_steps,
    )


def _tempo_bpm(options: Options, profile: Profile, meter: Meter) -> float:
    """A training piece's tempo is halved or doubled until a player would count its beat."""
    given = options.primer.piece if options.primer and not options.primer.is_typed else options.like
    if asked := options.tempo or (given.tempo_bpm if given else options.pace):
        return asked
    tempo_bpm, quarters = profile.tempo_bpm, max(meter.beat_steps / STEPS_PER_QUARTER, 1)
    slowest, fastest = (bpm * quarters for bpm in BEATS_A_MINUTE)
    while not slowest <= tempo_bpm <= min(fastest, _FASTEST_BPM):
        tempo_bpm *= 2 if tempo_bpm < slowest else 0.5
    return tempo_bpm


def _has_pickup(options: Options, profile: Profile, opening: Piece, meter: Meter) -> bool:
    has_room = allows_pickup(options.allowed_lengths, meter)
    if options.pickup and not has_room:
        raise OptionError("none of them is short enough.", note_values=True, pickup=True)
    if opening.notes:
        has_pickup = opening.opens_late and not options.drop_primer
        if options.pickup and not has_pickup:
            raise OptionError("the primer settles how the piece opens.", primer=True, pickup=True)
        if has_pickup and (options.loop or options.pickup is False):
            other = {"loop": True} if options.loop else {"pickup": False}
            cause = "the primer opens with a pickup."
            raise OptionError(cause, "leave one out", _DROP_PRIMER, primer=True, **other)
        return has_pickup
    if options.pickup is not None:
        return options.pickup
    in_whole_bars = options.loop, options.seconds, options.chords, options.form, options.intro
    is_free = has_room and not any(in_whole_bars) and not options.theme
    return is_free and profile.has_pickup and profile.meter == meter


def _refuse_primer_clashes(options: Options, chart: Chart, first: Section) -> None:
    if not (primer := options.primer) or options.drop_primer:
        return
    length = {"seconds" if options.seconds else "bars": True}
    if primer.end_steps >= (chart.bar_lines[-1] if chart.sections else first.end):
        cause = "the primer fills the whole piece, and leaves nothing to compose."
        raise OptionError(cause, "ask for a longer piece", _DROP_PRIMER, primer=True, **length)
    if primer.end_steps > first.end and not chart.is_song:
        cause = "the primer is longer than a section."
        raise OptionError(cause, cure("raise {}", **length), primer=True, form=True)
    if (options.form or options.loop) and len(set(chart.meters)) > 1:
        cause = "changes meter, which a form or a loop cannot follow."
        raise OptionError(cause, cure("give {}", meter=True), primer=True)
    degrees = scale_degrees(options.scale or "chromatic", chart.key.mode)
    low, high = options.range or (0, 127)
    for note in primer.piece.notes:
        is_outside = note.part == 0 and not low <= note.pitch <= high
        is_pitched = not primer.piece.parts[note.part].is_drum
        if is_outside or (is_pitched and (note.pitch - chart.key.tonic) % 12 not in degrees):
            cause = f"the primer has {pitch_name(note.pitch, chart.key)}."
            other = {"range" if is_outside else "scale": True}
            raise OptionError(cause, "change one of them", _DROP_PRIMER, primer=True, **other)
