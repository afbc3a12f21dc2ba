"""Make a song of the user's tune: keep its bars wherever they come, and write the rest."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from musicrnn.analysis.excerpts import excerpt
from musicrnn.analysis.selection import whole_bars
from musicrnn.analysis.style.plan import Role
from musicrnn.analysis.style.plan_reading import read_plan
from musicrnn.analysis.tidy import Tidied
from musicrnn.analysis.tonality.chords import Chords
from musicrnn.analysis.tonality.half_bars import chords_at
from musicrnn.arrangement.arrangement import Job
from musicrnn.arrangement.lineup import heard_roles
from musicrnn.arrangement.phrases import VOICE, phrase_plan
from musicrnn.arrangement.planner import plan_arrangement
from musicrnn.arrangement.reference import Reference
from musicrnn.arrangement.spans import song_spans
from musicrnn.arrangement.tunes import in_manner_of
from musicrnn.chart.chart import Chart, ChartChords
from musicrnn.chart.strains import chart_strains
from musicrnn.editing.opening import open_music
from musicrnn.editing.song_layout import Placed, in_section_keys, place_sections, song_recording
from musicrnn.editing.splicing import splice, with_chords
from musicrnn.errors import MusicWarning
from musicrnn.harmony.file_chords import with_harmony
from musicrnn.model import Model
from musicrnn.operations.engine import write_notes
from musicrnn.options.table import Options
from musicrnn.parsing.forms import CHORUS, INTRO
from musicrnn.piece import Chord, Piece


def as_song(model: Model, tidied: Tidied, options: Options, rng: np.random.Generator) -> Tidied:
    """Return the file laid out by `options.form`, with a melody and chords in every section."""
    placed, key = place_sections(tidied, options.form), tidied.piece.key
    sections = tuple(p.section for p in placed)
    chords = _given_chords(replace(whole_bars(tidied), chords=with_harmony(tidied).chords), placed)
    has_tune = heard_roles(tidied.piece).get(0) == Role.MELODY
    recording = song_recording(tidied, placed, [(at, chord) for at, chord in chords if chord])
    with warnings.catch_warnings(action="ignore", category=MusicWarning):  # they have been given
        song = open_music(recording, model, options.track)
        tune = song.piece.melody_alone() if has_tune else Piece(())
        meters = tuple(meter for p in placed for meter in p.meters)
        chart = Chart(
            key, song.piece.tempo_bpm, meters, sections=sections, parts=tune.parts, notes=tune.notes
        )
        chart = replace(chart.with_chords(chords), is_strict=False)
        if spans := song_spans(chart):
            reference, options = _in_its_manner(chart, tune, options, rng)
            arrangement = plan_arrangement(
                model, Job.COMPOSE, chart, {0: spans}, options, reference
            )
            written = write_notes(model, arrangement, options, rng)
            written = replace(written, parts=song.piece.parts)
            recording = splice(song, arrangement, written) if has_tune else song.recording
            written = replace(written, chords=_restated(written, placed))
            recording = with_chords(
                replace(song, recording=recording), written, 0, written.end_steps
            )
        song = open_music(in_section_keys(recording, sections), model, options.track)
    keys = tuple((round(song.step_at(tick)), key) for tick, key in song.recording.keys)
    piece = replace(song.piece, key=keys[0][1], key_changes=keys * (len(keys) > 1))
    return replace(song, piece=replace(piece, length_steps=sections[-1].end))


def _given_chords(piece: Piece, placed: Sequence[Placed]) -> ChartChords:
    """Return the file's chords where its bars come. An intro takes the end of its chorus."""
    stretches = {p.section.kind: p.stretch for p in reversed(placed) if p.stretch}
    first, end = stretches.get(CHORUS) or next(reversed(stretches.values()))
    chords: list[tuple[int, Chord | None]] = []
    for section, _, stretch in placed:
        opening = end - (section.end - section.start)
        if (
            not stretch
            and section.kind == INTRO
            and opening >= first
            and opening in piece.bar_lines
        ):
            stretch = opening, end
        cut = excerpt(piece, *stretch).symbols if stretch and piece.chords else ()
        chords += [(section.start + at, chord) for at, chord in cut] or [(section.start, None)]
    return tuple(chords)


def _restated(written: Piece, placed: Sequence[Placed]) -> Chords:
    """Give each section a chord where it starts, so that it can change key."""
    starts = [p.section.start for p in placed]
    opening = zip(starts, chords_at(written.chords, starts), strict=True) if written.chords else ()
    return tuple(sorted((dict(opening) | dict(written.chords)).items()))


def _in_its_manner(
    chart: Chart, tune: Piece, options: Options, rng: np.random.Generator
) -> tuple[Reference, Options]:
    """Plan phrases that are as busy as the tune, move as it does, and keep to its range."""
    voice, parts = VOICE, tune.parts
    if tune.notes:
        heard = read_plan(chart.as_piece(parts), {0: Role.MELODY}).plan.parts[0]
        voice = replace(in_manner_of(heard, voice), density=heard.density)
        spare = max(12 - (heard.high - heard.low), 0)
        limits = max(heard.low - spare // 2, 0), min(heard.high + (spare + 1) // 2, 127)
        options = replace(options, range=options.range or limits)
    plan = phrase_plan(chart_strains(chart), voice, voice.density, rng)
    reference = Reference(parts, plan, chart.key, chart.meters[-1], None, True, 127, is_sung=True)
    return reference, replace(options, instrument=())
