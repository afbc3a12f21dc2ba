"""Settle everything that the controls leave open about a new piece, as a Task for `fill`."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np

from musicrnn.analysis.style.profile import Profile
from musicrnn.analysis.tonality.key import find_key
from musicrnn.composing import templates
from musicrnn.composing.controls import LIMITS, MAX_BARS, Controls
from musicrnn.composing.spans import Section, Span, cut, form_spans, sections
from musicrnn.composing.task import Task
from musicrnn.errors import MusicWarning, OptionError
from musicrnn.harmony.progression import implied_key, lay_out
from musicrnn.model import Model, require_planned
from musicrnn.parsing.theory import pitch_name, scale_degrees
from musicrnn.piece import MODE_SHARPS, MODES, STEPS_PER_QUARTER, Chord, Key, Meter, Piece

_LONGEST_DEFAULT_BARS = 48


def plan_piece(model: Model, controls: Controls, rng: np.random.Generator) -> Task:
    """Return the task. A primer that is to be dropped is in its piece, before its `downbeat`."""
    if controls.like:
        require_planned(model, "--like")
    primer = controls.primer
    own = primer.piece if primer and not primer.is_typed else None
    key, mode = _known_key(controls)
    meter = controls.meter or (own.measures[-1][1] if own else Meter() if primer else None)
    middle = sum(controls.range) / 2 if controls.range else None
    if primer and not middle:
        middle = float(np.mean([note.pitch for note in primer.piece.top_line()] or [72]))
    tonic = key.tonic if key else None
    if controls.like:
        template = replace(Profile.of(controls.like), source=-1)
    else:
        template = templates.draw_template(model, controls, (tonic, mode, meter, middle), rng)
    key = replace(key or template.key, mode=mode or template.key.mode)
    meter = meter or template.meter
    if str(meter) not in model.info["meters"]:
        text = f"{model.name} has learned from no piece in {meter}, so the rhythm may be plain."
        warnings.warn(text, MusicWarning, stacklevel=3)

    tempo_bpm = controls.tempo or (own.tempo_bpm if own else template.tempo_bpm)
    piece = _opening(controls, key, meter)
    has_pickup = _has_pickup(controls, template, piece, meter)
    before = len(piece.measures) if controls.drop_primer else int(has_pickup)
    primed = len(piece.measures) - before
    bars, tempo_bpm = _length(controls, template, meter, tempo_bpm, primed, has_pickup)
    piece = replace(piece, length_steps=piece.end_steps + (bars - primed) * meter.bar_steps)
    lines = piece.bar_lines[before : before + bars + 1]
    skeleton = None
    if model.is_planned and not (own and len(own.parts) > 1):  # which has a plan of its own
        from musicrnn.composing.planned.templates import fitted

        template, skeleton = fitted(template, controls, bars)
    piece = replace(
        piece, tempo_bpm=tempo_bpm, loop=controls.loop,
        parts=templates.cast_parts(template, controls, own),
        chords=lay_out(controls.chords, meter, bars, lines[0]) if controls.chords else (),
    )  # fmt: skip
    _refuse_clashes(controls, piece, lines)
    return Task(
        piece, _spans(controls, piece, lines), controls, template, skeleton,
        dict(enumerate(skeleton.parts if skeleton else ())), is_new_piece=True,
        goes_on=bool(primer),
        sections=tuple(Section(s, own[0], own[-1]) for s, own in sections(controls.form, lines)),
        downbeat=None if has_pickup else lines[0], has_pickup=has_pickup and not primer,
    )  # fmt: skip


def _opening(controls: Controls, key: Key, meter: Meter) -> Piece:
    """Return the primer's bars, in the key and meter that are settled, or else no bars."""
    if not (primer := controls.primer):
        return Piece((), key, meter)
    given = primer.piece
    keeps_meter = not primer.is_typed and controls.meter in (None, given.meter)
    keeps_tempo = not (controls.tempo or controls.seconds)
    return Piece(
        given.notes, key, given.meter if keeps_meter else meter,
        meter_changes=given.meter_changes if keeps_meter else (),
        loop=given.loop and controls.loop,
        tempo_changes=given.tempo_changes if keeps_tempo else (), length_steps=primer.end_steps,
    )  # fmt: skip


def _known_key(controls: Controls) -> tuple[Key | None, str | None]:
    """Return the key, whose tonic alone counts, and the mode, as far as they are settled."""
    key, mode = controls.key, controls.mode
    if not key and (primer := controls.primer):
        key = find_key(primer.piece.notes) if primer.is_typed else primer.piece.key
    elif not key and controls.chords:
        key = implied_key(controls.chords)
    if key and mode and not controls.key:  # the same notes, heard from that mode's tonic
        key = Key((key.sharps - MODE_SHARPS[mode]) * 7 % 12, mode)
    if controls.scale and not mode:
        degrees = scale_degrees(controls.scale, "major")
        if degrees == scale_degrees(controls.scale, "minor") and len(degrees) <= 7:
            mode = templates.nearest_mode(
                degrees, ("major", "minor") if "minor" in controls.scale else tuple(MODES)
            )
    return key, mode or (key.mode if key else None)


def _has_pickup(controls: Controls, template: Profile, given: Piece, meter: Meter) -> bool:
    if given.notes:
        has_pickup = given.opens_late and not controls.drop_primer
        if controls.pickup and not has_pickup:
            raise OptionError(
                "--primer and --pickup clash: the primer settles how the piece opens."
            )
        if has_pickup and (controls.loop or controls.pickup is False):
            raise OptionError(
                f"--primer and {'--loop' if controls.loop else '--no-pickup'} clash: the primer"
                " opens with a pickup. Leave one out, or add --drop-primer."
            )
        return has_pickup
    if controls.pickup is not None:
        return controls.pickup
    is_whole_bars = controls.loop or controls.seconds or controls.chords or controls.form
    return (
        template.has_pickup
        and template.meter == meter
        and not (is_whole_bars or template.plan or controls.like)
    )


def _length(
    controls: Controls,
    template: Profile,
    meter: Meter,
    tempo_bpm: float,
    primed: int,
    has_pickup: bool,
) -> tuple[int, float]:
    """Return the bars and the tempo, given how many full bars a primer reaches into."""
    unit = len(controls.form) or 1
    bar_quarters = meter.bar_steps / STEPS_PER_QUARTER
    if controls.seconds:
        bars = unit * max(
            1, round((controls.seconds * tempo_bpm / 60 / bar_quarters - has_pickup) / unit)
        )
        if bars > MAX_BARS:
            raise OptionError(
                f"--seconds {controls.seconds:g}: is {bars:,} bars at this tempo, and"
                f" {MAX_BARS:,} is the most. Shorten it, or give a slower --tempo."
            )
        exact = (bars + has_pickup) * bar_quarters * 60 / controls.seconds
        if not controls.tempo and not (controls.primer and not controls.primer.is_typed):
            tempo_bpm = round(float(np.clip(exact, *LIMITS["tempo"])), 2)
        if abs(exact / tempo_bpm - 1) > 0.1:
            text = (
                f"whole bars at this tempo last {controls.seconds * exact / tempo_bpm:.1f} seconds."
            )
            warnings.warn(text, MusicWarning, stacklevel=4)
        return bars, tempo_bpm
    if controls.bars:
        return controls.bars, tempo_bpm
    if controls.form:
        return unit * max(8 if unit <= 8 else 4, -(-(primed + 1) // 4) * 4), tempo_bpm
    if controls.like and not primed:
        return min(template.bars, MAX_BARS), tempo_bpm
    bars = 32 if template.bars > _LONGEST_DEFAULT_BARS else max(8, round(template.bars / 4) * 4)
    bars, unit = max(bars, primed + 8 if primed else 0), len(controls.chords) or 4
    return -(-bars // unit) * unit, tempo_bpm


def _spans(controls: Controls, piece: Piece, lines: tuple[int, ...]) -> dict[int, tuple[Span, ...]]:
    """Lay the form out for each part, from where its share of the primer ends."""
    spans = form_spans(controls.form or ("A",), lines)
    if lines[0] and (controls.form or controls.drop_primer):
        spans.insert(0, Span(0, lines[0]))
    else:
        spans[0] = replace(spans[0], start=0)
    by_part = dict.fromkeys(range(len(piece.parts)), tuple(spans))
    if primer := controls.primer:
        later = cut(spans, (primer.end_steps + lag for lag in (0, *(span.lag for span in spans))))
        for part in range(len(primer.piece.parts)):
            by_part[part] = tuple(span for span in later if span.start >= primer.end_steps)
    return by_part


def _refuse_clashes(controls: Controls, piece: Piece, bar_lines: tuple[int, ...]) -> None:
    key, measures, chords = piece.key, piece.measures, piece.chords
    if len(controls.chords) >= len(bar_lines):
        text = (
            f"--chords: has {len(controls.chords)} bars and the piece {len(bar_lines) - 1}, so the"
            " later chords are left out. Ask for a longer piece, or put several in a bar with |."
        )
        warnings.warn(text, MusicWarning, stacklevel=4)
    heard: dict[str, list[tuple[Chord, ...]]] = {}
    for label, lines in sections(controls.form, bar_lines) if controls.form and chords else ():
        under = [
            controls.chords[bar_lines.index(line) % len(controls.chords)] for line in lines[:-1]
        ]
        if heard.setdefault(label, under) != under:
            raise OptionError(
                f"--form and --chords clash: section {label} would come back over other chords."
                " Make the progression as long as a section, or as the piece."
            )
    if not controls.primer or controls.drop_primer:
        return
    length = "--seconds" if controls.seconds else "--bars"
    if controls.primer.end_steps >= bar_lines[-1]:
        raise OptionError(
            f"--primer and {length} clash: the primer fills the whole piece, and leaves nothing to"
            " compose. Ask for a longer piece, or add --drop-primer."
        )
    if controls.form and controls.primer.end_steps > sections(controls.form, bar_lines)[0][1][-1]:
        raise OptionError(
            f"--primer and --form clash: the primer is longer than a section. Raise {length}."
        )
    if (controls.form or controls.loop or chords) and len({meter for _, meter in measures}) > 1:
        raise OptionError(
            "--primer changes meter, which --form, --loop and --chords cannot follow. Give --meter."
        )
    degrees = scale_degrees(controls.scale or "chromatic", key.mode)
    low, high = controls.range or (0, 127)
    for note in controls.primer.piece.notes:
        is_outside = note.part == 0 and not low <= note.pitch <= high
        is_pitched = not controls.primer.piece.parts[note.part].is_drum
        if is_outside or (is_pitched and (note.pitch - key.tonic) % 12 not in degrees):
            raise OptionError(
                f"--primer and {'--range' if is_outside else '--scale'} clash: the primer has"
                f" {pitch_name(note.pitch, key)}. Change one of them, or add --drop-primer."
            )
