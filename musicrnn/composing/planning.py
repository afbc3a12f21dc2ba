"""Settle everything that the controls leave open about a new piece, as a Task for `fill`."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from musicrnn.analysis.style.profile import Profile
from musicrnn.analysis.tonality.key import find_key
from musicrnn.composing import forms, templates
from musicrnn.composing.controls import Controls
from musicrnn.composing.lengths import settle_length
from musicrnn.composing.presets import with_presets
from musicrnn.composing.progressions import progression
from musicrnn.composing.spans import Section, Span, cut
from musicrnn.composing.task import Task
from musicrnn.composing.teaching import allows_pickup
from musicrnn.encoding.encodings import PLANNED
from musicrnn.errors import MusicWarning, OptionError
from musicrnn.harmony.progression import implied_key, lay_out
from musicrnn.model import Model, require_planned
from musicrnn.parsing.forms import INTRO
from musicrnn.parsing.theory import pitch_name, scale_degrees
from musicrnn.piece import MODE_SHARPS, MODES, STEPS_PER_QUARTER, Key, Meter, Piece

_BEATS_A_MINUTE, _FASTEST_BPM = (40, 200), 210


def plan_piece(model: Model, controls: Controls, rng: np.random.Generator) -> Task:
    """Return the task. A primer that is to be dropped is in its piece, before its `downbeat`."""
    for name in ("like", "theme", "grade", "max_leap", "note_values"):
        if getattr(controls, name):
            require_planned(model, f"--{name.replace('_', '-')}")
    if not controls.ties:
        require_planned(model, "--no-ties")
    controls = with_presets(model, controls, rng)
    primer, is_band = controls.primer, model.encoding.name == PLANNED
    own = primer.piece if primer and not primer.is_typed else None
    template, key, meter = _template(model, controls, own, rng)
    given = own or controls.like
    usual_bpm = given.tempo_bpm if given else controls.pace or _sensible(template.tempo_bpm, meter)
    piece = _opening(controls, key, meter)
    may_open_late = allows_pickup(controls, meter) and not is_band
    has_pickup = _has_pickup(controls, template, piece, meter, may=may_open_late)
    before = len(piece.measures) if controls.drop_primer else int(has_pickup)
    primed = len(piece.measures) - before
    length = settle_length(
        controls, template, meter, controls.tempo or usual_bpm, primed, has_pickup
    )
    piece = replace(piece, length_steps=piece.end_steps + (length.bars - primed) * meter.bar_steps)
    lines = piece.bar_lines[before : before + length.bars + 1]
    sections = forms.lay_out_form(length.form, lines)
    has_form = bool(controls.form or controls.intro)
    controls = replace(controls, chords=progression(model, controls, sections, key))
    skeleton = None
    if model.is_planned and not (own and len(own.parts) > 1):  # which has a plan of its own
        from musicrnn.composing.planned.templates import fitted

        template, skeleton = fitted(model, template, controls, sections, key, rng)
    has_intro = controls.loop and sections[0].kind == INTRO and len(sections) > 1
    piece = replace(
        piece, tempo_bpm=length.tempo_bpm, loop=controls.loop,
        loop_start_steps=sections[has_intro].start * controls.loop,
        parts=templates.cast_parts(template, controls, own),
        chords=lay_out(controls.chords, meter, length.bars, lines[0]) if controls.chords else (),
    )  # fmt: skip
    _refuse_primer_clashes(controls, piece, sections)
    return Task(
        piece, _spans(controls, piece, sections), _in_its_mode(controls, key), template, skeleton,
        dict(enumerate(skeleton.parts if skeleton else ())), is_new_piece=True,
        goes_on=bool(primer), sections=tuple(sections) * has_form,
        downbeat=None if has_pickup else lines[0], has_pickup=has_pickup and not primer,
    )  # fmt: skip


def _template(
    model: Model, controls: Controls, own: Piece | None, rng: np.random.Generator
) -> tuple[Profile, Key, Meter]:
    """Return the piece to take after, and the key and meter. `own` is a primer from a file."""
    primer, theme = controls.primer, controls.theme
    key, mode = _known_key(controls)
    meter = controls.meter or (own.measures[-1][1] if own else theme.meter if theme else None)
    if primer or theme or controls.note_values:
        meter = meter or Meter()
    middle = sum(controls.range) / 2 if controls.range else None
    if primer and not middle:
        middle = float(np.mean([note.pitch for note in primer.piece.top_line()] or [72]))
    if controls.like:
        template = replace(Profile.of(controls.like), source=-1)
    else:
        known = key.tonic if key else None, mode, meter, middle
        template = templates.draw_template(model, controls, known, rng)
    meter = meter or template.meter
    if str(meter) not in model.info["meters"]:
        text = f"{model.name} has learned from no piece in {meter}, so the rhythm may be plain."
        warnings.warn(text, MusicWarning, stacklevel=4)
    return template, replace(key or template.key, mode=mode or template.key.mode), meter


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
    away = {own.kind for own in controls.form if own.key or own.shift}
    at_home = (
        bar for name, own in controls.section_chords.items() if name not in away for bar in own
    )
    if not key and (primer := controls.primer):
        key = find_key(primer.piece.notes) if primer.is_typed else primer.piece.key
    elif not key and (chords := controls.chords or tuple(at_home)):
        key = implied_key(chords)
    if key and mode and not controls.key:  # the same notes, heard from that mode's tonic
        key = Key((key.sharps - MODE_SHARPS[mode]) * 7 % 12, mode)
    key = key or (controls.theme.key if controls.theme else None)
    if controls.scale and not mode:
        degrees = scale_degrees(controls.scale, "major")
        if degrees == scale_degrees(controls.scale, "minor") and len(degrees) <= 7:
            mode = templates.nearest_mode(
                degrees, ("major", "minor") if "minor" in controls.scale else tuple(MODES)
            )
    return key, mode or (key.mode if key else None)


def _in_its_mode(controls: Controls, key: Key) -> Controls:
    """Keep new notes to the key where a primer has the other third, as they would take it up."""
    if not (controls.primer and controls.key) or controls.scale:
        return controls
    degrees = {(note.pitch - key.tonic) % 12 for note in controls.primer.piece.top_line()}
    if degrees & {3, 4} != {3, 4} - set(MODES[key.mode]):
        return controls
    text = f"the primer is not in {key}, and stays as it is. --theme would fit it to the key."
    warnings.warn(text, MusicWarning, stacklevel=4)
    return replace(controls, scale="diatonic")


def _sensible(tempo_bpm: float, meter: Meter) -> float:
    """Halve or double a file's tempo until its beat is one that a player would count."""
    slowest, fastest = (
        bpm * max(meter.beat_steps / STEPS_PER_QUARTER, 1) for bpm in _BEATS_A_MINUTE
    )
    while not slowest <= tempo_bpm <= min(fastest, _FASTEST_BPM):
        tempo_bpm *= 2 if tempo_bpm < slowest else 0.5
    return tempo_bpm


def _has_pickup(
    controls: Controls, template: Profile, given: Piece, meter: Meter, *, may: bool
) -> bool:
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
    c = controls
    is_whole_bars = c.loop or c.seconds or c.chords or c.form or c.intro or c.theme
    return may and template.has_pickup and template.meter == meter and not is_whole_bars


def _spans(
    controls: Controls, piece: Piece, sections: Sequence[Section]
) -> dict[int, tuple[Span, ...]]:
    """Lay the form out for each part, from where its share of the primer ends."""
    spans = forms.form_spans(sections)
    if sections[0].start and (len(sections) > 1 or controls.drop_primer):
        spans.insert(0, Span(0, sections[0].start))
    else:
        spans[0] = replace(spans[0], start=0)
    by_part = dict.fromkeys(range(len(piece.parts)), tuple(spans))
    if primer := controls.primer:
        later = cut(spans, (primer.end_steps + lag for lag in (0, *(span.lag for span in spans))))
        for part in range(len(primer.piece.parts)):
            by_part[part] = tuple(span for span in later if span.start >= primer.end_steps)
    return by_part


def _refuse_primer_clashes(controls: Controls, piece: Piece, sections: Sequence[Section]) -> None:
    if not controls.primer or controls.drop_primer:
        return
    key, length = piece.key, "--seconds" if controls.seconds else "--bars"
    if controls.primer.end_steps >= sections[-1].end:
        raise OptionError(
            f"--primer and {length} clash: the primer fills the whole piece, and leaves nothing to"
            " compose. Ask for a longer piece, or add --drop-primer."
        )
    if controls.primer.end_steps > sections[0].end:
        raise OptionError(
            f"--primer and --form clash: the primer is longer than a section. Raise {length}."
        )
    is_laid_out = controls.form or controls.loop or piece.chords
    if is_laid_out and len({meter for _, meter in piece.measures}) > 1:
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
