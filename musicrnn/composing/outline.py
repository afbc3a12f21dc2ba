"""Settle everything that the wishes leave open, and turn them into a Plan."""

from __future__ import annotations

import warnings
from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from musicrnn.analysis.style.profile import Profile
from musicrnn.analysis.style.traits import DENSITY
from musicrnn.analysis.tonality.key import find_key
from musicrnn.composing import casting
from musicrnn.composing.character import leanings, recall_nats
from musicrnn.composing.controls import LIMITS, MAX_BARS, Controls
from musicrnn.composing.form import cut, form_spans, origin, sections
from musicrnn.composing.plan import Plan, Player, Span
from musicrnn.encoding.interleaved.context import MAX_BARS_LEFT
from musicrnn.encoding.interleaved.grammar import Frame
from musicrnn.errors import MusicWarning, OptionError
from musicrnn.harmony.progression import implied_key, lay_out
from musicrnn.model import Model
from musicrnn.parsing.theory import pitch_name, scale_degrees
from musicrnn.piece import MODE_SHARPS, MODES, STEPS_PER_QUARTER, Chord, Key, Meter, Piece

_LONGEST_DEFAULT_BARS = 48


@dataclass(frozen=True)
class Outline:
    """A piece without its notes, and where it lies in the Plan that will give them."""

    piece: Piece
    template: Profile
    plan: Plan
    start: int  # of the result: a dropped primer lies before it
    bar_lines: tuple[int, ...]  # of the full bars


def draw_outline(model: Model, wishes: Controls, rng: np.random.Generator) -> Outline:
    primer = wishes.primer
    own = primer.piece if primer and not primer.is_typed else None
    key, mode = _known_key(wishes)
    meter = wishes.meter or (own.measures[-1][1] if own else Meter() if primer else None)
    middle = sum(wishes.range) / 2 if wishes.range else None
    if primer and not middle:
        middle = float(np.mean([note.pitch for note in primer.piece.top_line()] or [72]))
    tonic = key.tonic if key else None
    template = casting.draw_template(model, wishes, (tonic, mode, meter, middle), rng)
    key = replace(key or template.key, mode=mode or template.key.mode)
    meter = meter or template.meter
    given = replace(primer.piece, key=key) if primer else None
    if given and (not own or (wishes.meter and wishes.meter != own.meter)):
        given = replace(given, meter=meter, meter_changes=())
    is_new_meter = str(meter) not in model.info["meters"]
    if is_new_meter:
        text = f"{model.name} has learned from no piece in {meter}, so the rhythm may be plain."
        warnings.warn(text, MusicWarning, stacklevel=3)

    lead = _measures_of_primer(wishes, given, meter)
    has_pickup = _has_pickup(wishes, template, given, meter)
    before = len(lead) if wishes.drop_primer else int(has_pickup)
    tempo_bpm = wishes.tempo or (own.tempo_bpm if own else template.tempo_bpm)
    bars, tempo_bpm = _length(wishes, template, meter, tempo_bpm, len(lead) - before, has_pickup)
    measures = _extended(lead, meter, before + bars + wishes.loop)
    lines = Frame(key, measures).bar_lines
    bar_lines = tuple(lines[before : before + bars + 1])
    chords = lay_out(wishes.chords, meter, bars, bar_lines[0]) if wishes.chords else ()

    parts = casting.cast_parts(template, wishes, given if own else None)
    players = casting.cast_players(model, template, wishes, key, parts, given)
    spans = _spans(wishes, bar_lines, lines[-1])
    _refuse_clashes(wishes, key, bar_lines, measures, chords)
    closing_bar = origin(spans, bar_lines[-2])
    spans = cut(spans, [closing_bar])
    move = template.key.tonic - key.tonic
    frame = Frame(
        template.key, measures, model.texture,
        tuple((onset, replace(chord, root=(chord.root + move) % 12)) for onset, chord in chords),
        _bars_left(spans, lines, loop=wishes.loop),
    )  # fmt: skip
    is_free = not (given or chords or wishes.range or wishes.scale)
    plan = Plan(
        wishes, frame, players,
        {p.role: _with_primer(spans, wishes, p, part) for part, p in enumerate(players)},
        casting.circling_limits(model),
        usual_length_steps=STEPS_PER_QUARTER / 2 ** template.traits[DENSITY],
        leanings=leanings(template, model.profiles) if is_free else None,
        recall_nats=0 if chords else recall_nats(template, model.profiles),
        downbeat=None if has_pickup else bar_lines[0],
        has_pickup=has_pickup and not given,
        closing_bar=closing_bar,
        is_new_meter=is_new_meter,
    )  # fmt: skip
    start = bar_lines[0] if wishes.drop_primer else 0
    kept = given if given and not wishes.drop_primer else Piece((), meter=meter)
    piece = Piece(
        (), key, kept.meter, tempo_bpm, parts, kept.meter_changes,
        tuple((onset - start, chord) for onset, chord in chords), loop=wishes.loop,
    )  # fmt: skip
    return Outline(piece, template, plan, start, bar_lines)


def _known_key(wishes: Controls) -> tuple[Key | None, str | None]:
    """Return the key, whose tonic alone counts, and the mode, as far as the wishes settle them."""
    key, mode = wishes.key, wishes.mode
    if not key and (primer := wishes.primer):
        key = find_key(primer.piece.notes) if primer.is_typed else primer.piece.key
    elif not key and wishes.chords:
        key = implied_key(wishes.chords)
    if key and mode and not wishes.key:  # the same notes, heard from that mode's tonic
        key = Key((key.sharps - MODE_SHARPS[mode]) * 7 % 12, mode)
    if wishes.scale and not mode:
        degrees = scale_degrees(wishes.scale, "major")
        if degrees == scale_degrees(wishes.scale, "minor") and len(degrees) <= 7:
            mode = casting.nearest_mode(
                degrees, ("major", "minor") if "minor" in wishes.scale else tuple(MODES)
            )
    return key, mode or (key.mode if key else None)


def _measures_of_primer(
    wishes: Controls, given: Piece | None, meter: Meter
) -> tuple[tuple[int, Meter], ...]:
    if not (given and wishes.primer):
        return ()
    silent_bars = -((given.end_steps - wishes.primer.end_steps) // meter.bar_steps)
    return _extended(given.measures, meter, len(given.measures) + silent_bars)


def _extended(
    measures: tuple[tuple[int, Meter], ...], meter: Meter, count: int
) -> tuple[tuple[int, Meter], ...]:
    end = measures[-1][0] + measures[-1][1].bar_steps if measures else 0
    return (*measures, *((end + i * meter.bar_steps, meter) for i in range(count - len(measures))))


def _has_pickup(wishes: Controls, template: Profile, given: Piece | None, meter: Meter) -> bool:
    if given:
        has_pickup = given.notes[0].onset_steps > 0 and not wishes.drop_primer
        if wishes.pickup and not has_pickup:
            raise OptionError(
                "--primer and --pickup clash: the primer settles how the piece opens."
            )
        if has_pickup and (wishes.loop or wishes.pickup is False):
            raise OptionError(
                f"--primer and {'--loop' if wishes.loop else '--no-pickup'} clash: the primer opens"
                " with a pickup. Leave one out, or add --drop-primer."
            )
        return has_pickup
    if wishes.pickup is not None:
        return wishes.pickup
    is_whole_bars = wishes.loop or wishes.seconds or wishes.chords or wishes.form
    return template.has_pickup and template.meter == meter and not is_whole_bars


def _length(
    wishes: Controls,
    template: Profile,
    meter: Meter,
    tempo_bpm: float,
    primed: int,
    has_pickup: bool,
) -> tuple[int, float]:
    """Return the bars and the tempo, given how many full bars a primer reaches into."""
    unit = len(wishes.form) or 1
    bar_quarters = meter.bar_steps / STEPS_PER_QUARTER
    if wishes.seconds:
        bars = unit * max(
            1, round((wishes.seconds * tempo_bpm / 60 / bar_quarters - has_pickup) / unit)
        )
        if bars > MAX_BARS:
            raise OptionError(
                f"--seconds {wishes.seconds:g}: is {bars:,} bars at this tempo, and {MAX_BARS:,} is"
                " the most. Shorten it, or give a slower --tempo."
            )
        exact = (bars + has_pickup) * bar_quarters * 60 / wishes.seconds
        if not wishes.tempo and not (wishes.primer and not wishes.primer.is_typed):
            tempo_bpm = round(float(np.clip(exact, *LIMITS["tempo"])), 2)
        if abs(exact / tempo_bpm - 1) > 0.1:
            text = (
                f"whole bars at this tempo last {wishes.seconds * exact / tempo_bpm:.1f} seconds."
            )
            warnings.warn(text, MusicWarning, stacklevel=4)
        return bars, tempo_bpm
    if wishes.bars:
        return wishes.bars, tempo_bpm
    if wishes.form:
        return unit * max(8 if unit <= 8 else 4, -(-(primed + 1) // 4) * 4), tempo_bpm
    bars = 32 if template.bars > _LONGEST_DEFAULT_BARS else max(8, round(template.bars / 4) * 4)
    bars, unit = max(bars, primed + 8 if primed else 0), len(wishes.chords) or 4
    return -(-bars // unit) * unit, tempo_bpm


def _spans(wishes: Controls, bar_lines: tuple[int, ...], end: int) -> list[Span]:
    spans = form_spans(wishes.form or ("A",), bar_lines)
    if bar_lines[0] and (wishes.form or wishes.drop_primer):
        spans.insert(0, Span(0, bar_lines[0]))
    else:
        spans[0] = replace(spans[0], start=0)
    if wishes.loop:  # one more bar, the first again, shows how well the end leads back to it
        lag = bar_lines[-1] - bar_lines[0]
        spans.append(Span(bar_lines[-1], end, "all", lag=lag, is_supplied=True, is_join=True))
    return spans


def _bars_left(spans: list[Span], lines: list[int], *, loop: bool) -> tuple[int, ...]:
    """Count each bar from the end as at its last hearing, so that a repeat can close the piece."""
    left = [MAX_BARS_LEFT if loop else len(lines) - 1 - bar for bar in range(len(lines) - 1)]
    for bar, line in enumerate(lines[:-1]):
        left[bisect_left(lines, origin(spans, line))] = left[bar]
    return tuple(left)


def _with_primer(
    spans: list[Span], wishes: Controls, player: Player, part: int
) -> tuple[Span, ...]:
    """Put a part's share of the primer in front. Its repeats are the user's notes too."""
    primer = wishes.primer
    if not primer or part >= len(primer.piece.parts):
        return tuple(spans)
    end = primer.end_steps
    sounds = tuple(player.sound(note) for note in primer.piece.notes if note.part == part)
    later = cut(spans, [end, *(end + span.lag for span in spans)])
    return (
        Span(0, end, "all", sounds, is_supplied=True),
        *(
            replace(span, is_supplied=True) if origin(later, span.start) < end else span
            for span in later
            if span.start >= end
        ),
    )


def _refuse_clashes(
    wishes: Controls,
    key: Key,
    bar_lines: tuple[int, ...],
    measures: tuple[tuple[int, Meter], ...],
    chords: tuple[tuple[int, Chord], ...],
) -> None:
    heard: dict[str, list[tuple[Chord, ...]]] = {}
    for label, lines in sections(wishes.form, bar_lines) if wishes.form and chords else ():
        under = [wishes.chords[bar_lines.index(line) % len(wishes.chords)] for line in lines[:-1]]
        if heard.setdefault(label, under) != under:
            raise OptionError(
                f"--form and --chords clash: section {label} would come back over other chords."
                " Make the progression as long as a section, or as the piece."
            )
    if not wishes.primer or wishes.drop_primer:
        return
    length = "--seconds" if wishes.seconds else "--bars"
    if wishes.primer.end_steps >= bar_lines[-1]:
        raise OptionError(
            f"--primer and {length} clash: the primer fills the whole piece, and leaves nothing to"
            " compose. Ask for a longer piece, or add --drop-primer."
        )
    if wishes.form and wishes.primer.end_steps > sections(wishes.form, bar_lines)[0][1][-1]:
        raise OptionError(
            f"--primer and --form clash: the primer is longer than a section. Raise {length}."
        )
    if (wishes.form or wishes.loop or chords) and len({meter for _, meter in measures}) > 1:
        raise OptionError(
            "--primer changes meter, which --form, --loop and --chords cannot follow. Give --meter."
        )
    degrees = scale_degrees(wishes.scale or "chromatic", key.mode)
    low, high = wishes.range or (0, 127)
    for note in wishes.primer.piece.notes:
        is_outside = note.part == 0 and not low <= note.pitch <= high
        is_pitched = not wishes.primer.piece.parts[note.part].is_drum
        if is_outside or (is_pitched and (note.pitch - key.tonic) % 12 not in degrees):
            raise OptionError(
                f"--primer and {'--range' if is_outside else '--scale'} clash: the primer has"
                f" {pitch_name(note.pitch, key)}. Change one of them, or add --drop-primer."
            )
