"""The Reference: parts to take after, and how a new piece's is cut from a training piece."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from musicrnn.analysis.style.bars import LONGEST_BAR_STEPS
from musicrnn.analysis.style.plan import BarPlan, Change, PartPlan, Plan, Relation, Role
from musicrnn.analysis.style.plan_reading import read_plan
from musicrnn.analysis.style.profile import PartProfile, Profile
from musicrnn.arrangement import character
from musicrnn.arrangement.borrowing import fewer_parts, window
from musicrnn.arrangement.lineup import lineup
from musicrnn.arrangement.phrases import SUNG_COMPASS, VOICE, phrase_plan
from musicrnn.arrangement.song_plan import song_plan
from musicrnn.arrangement.tunes import (
    has_tune,
    in_manner_of,
    is_keyboard,
    on_the_beat,
    sung_onsets,
    voice_for,
    with_melody,
    with_reprise,
)
from musicrnn.chart.chart import Chart
from musicrnn.chart.modulation import key_of
from musicrnn.chart.strains import chart_strains, plain_strains
from musicrnn.model import ANY_INSTRUMENTS, CHORD_SOURCE, COMPASS, Model
from musicrnn.options.table import Options
from musicrnn.piece import Key, Meter, Part

_SONG_BARS = 48  # of a plan, for a song's sections to choose from
_TWO_OCTAVES = 24


@dataclass(frozen=True)
class Reference:
    """Who plays, and a plan for each of them. It holds no notes and no chords."""

    parts: tuple[Part, ...]
    plan: Plan
    key: Key
    meter: Meter  # in whose bars the plan counts
    source: int | None  # the network's input for the folder that it came from
    is_laid_out: bool = False  # the plan has a bar for each bar of the chart's sections
    compass: int = _TWO_OCTAVES  # the most semitones that its melody may span
    is_sung: bool = False  # its melody keeps to what one person can sing

    @property
    def roles(self) -> list[Role]:
        return [Role(part.role) for part in self.plan.parts]


def reference_for_piece(
    model: Model, profile: Profile, chart: Chart, options: Options, rng: np.random.Generator
) -> Reference:
    """Cut a training piece's plan, or that of `--like`, to a chart, and fit it to the options."""
    if not (profile.plan or options.like):
        return _voices_alone(profile, lineup(profile.voices, options, chart.parts))
    # A repeated section takes no more of the plan, and named ones choose from all of it.
    bars = sum({section.label: section.bars for section in chart.sections}.values())
    bars = bars or sum(line >= chart.start for line in chart.bar_lines[:-1])
    bars = max(bars, _SONG_BARS * chart.is_song)
    if like := options.like:
        plan, kept = window(read_plan(like).plan, bars, start=like.has_pickup, keeps_dust=True)
    else:
        plan, kept = window(Plan.from_text(profile.plan), bars)
        if not chart.sections and (reprised := with_reprise(plan, bars)) is not plan:
            plan, playing = fewer_parts(reprised, {})
            kept = [kept[part] for part in playing]
    wanted = options.character
    if options.drums is False and plan.parts[1:] and plan.parts[-1].role == Role.DRUMS:
        plan, kept = replace(plan, parts=plan.parts[:-1]), kept[:-1]
    has_new_sounds = wanted and wanted.sounds and model.info.get(ANY_INSTRUMENTS) and not like
    if has_new_sounds and len(options.instrument) < 2:
        plan, few = fewer_parts(plan, character.SMALL_BAND)
        kept = [kept[part] for part in few]
    if chart.is_song:
        plan, playing = fewer_parts(song_plan(plan, chart, options.biases), {})
        kept = [kept[part] for part in playing]
    if options.is_backed_later and model.texture == "full" and plan.parts[0].role != Role.DRUMS:
        plan, kept = character.melody_only(plan), kept[:1]
    if options.has_groove and len(chart.meters[-1].beats) == 3:  # whose figures need the whole bar
        plan = replace(plan, changes=tuple(c * (1 - i % 2) for i, c in enumerate(plan.changes)))
    if wanted:
        plan = character.with_slow_bass(plan, wanted, chart.bar_s(profile.meter))
    voices = [profile.voices[part] for part in kept]
    if wanted and has_new_sounds:
        plan = character.with_sounds(plan, wanted, rng)
        sounds = (Part("", part.program, part.role == Role.DRUMS) for part in plan.parts)
        voices = [replace(voice, part=part) for voice, part in zip(voices, sounds, strict=True)]
    if (chart.is_song or wanted or options.groove or chart.theme) and not like:
        plan = _nearer_home(plan, options.biases.most_off_key)
    if model.texture == "melody":  # a tune moves with its key
        up = (chart.key.tonic - profile.key.tonic + 6) % 12 - 6
        plan = replace(plan, parts=tuple(part.moved(up) for part in plan.parts))
    parts = lineup(voices, options, chart.parts)
    compass = model.info.get(COMPASS, _TWO_OCTAVES)
    reference = Reference(
        parts, plan, profile.key, profile.meter, profile.source, chart.is_song, compass
    )
    if like or plan.parts[0].role == Role.DRUMS:
        return replace(reference, compass=127)
    return _with_a_tune(reference, model, chart, options, rng)


def _with_a_tune(
    reference: Reference, model: Model, chart: Chart, options: Options, rng: np.random.Generator
) -> Reference:
    """Make the melody one line. A song, a genre and a plan with no tune get one in phrases."""
    plan, melody = reference.plan, reference.plan.parts[0]
    if is_keyboard(plan) and not chart.is_sung:
        return replace(reference, compass=127)
    is_bundled = CHORD_SOURCE in model.info
    is_genre = options.has_groove and is_bundled and ANY_INSTRUMENTS in model.info
    if not (chart.is_sung or is_genre or options.has_left_hand) and has_tune(melody):
        return replace(
            reference, plan=replace(plan, parts=(character.as_line(melody), *plan.parts[1:]))
        )
    is_alone = is_bundled and len(plan.parts) == 1
    is_laid_out = is_alone or reference.is_laid_out
    form = chart_strains(chart) if is_laid_out else plain_strains(len(plan.chord_lags))
    voice, onsets = voice_for(options), sung_onsets(chart, options) / Meter().bar_steps
    onsets *= min(reference.meter.bar_steps, LONGEST_BAR_STEPS)
    if not (is_bundled and ANY_INSTRUMENTS in model.info) and melody.role == Role.MELODY:
        voice, onsets = in_manner_of(melody, voice), min(melody.density, 1.5 * onsets)
    if options.has_left_hand:  # on the beat, and busier with each grade
        voice, onsets = replace(VOICE, syncopes=0, repeats=10), 2 + (options.grade or 0) * 0.8
    if not chart.is_sung:
        voice = voice.moved(max(melody.register - voice.register, 0))
    voice = replace(voice, program=melody.program, velocity=melody.velocity)
    phrases = phrase_plan(form, voice, onsets, rng)
    phrases = on_the_beat(phrases) if options.has_left_hand else phrases
    plan = replace(phrases, off_key=plan.off_key) if is_alone else with_melody(plan, phrases)
    shifts = [
        key_of(section.heading, chart.key).tonic - chart.key.tonic for section in chart.sections
    ]
    spread = int(np.ptp([(shift + 5) % 12 for shift in shifts])) if shifts else 0
    compass = max(SUNG_COMPASS - spread, 12) if chart.is_sung else reference.compass
    return replace(
        reference, plan=plan, is_laid_out=is_laid_out, compass=compass, is_sung=chart.is_sung
    )


def reference_for_voices(profile: Profile) -> Reference:
    """Return a training piece's voices below its melody, for a model that has no plans."""
    lower = replace(profile, voices=profile.voices[1:])
    return _voices_alone(lower, lineup(profile.voices, Options())[1:], first=1)


def _voices_alone(profile: Profile, parts: Sequence[Part], first: int = 0) -> Reference:
    """A model that keeps no plans knows only each voice's range, so each just goes on playing."""

    def plan(index: int, voice: PartProfile) -> PartPlan:
        role = Role.DRUMS if voice.part.is_drum else Role.COUNTER if index else Role.MELODY
        bar = BarPlan(Relation.NEW, onsets=1, pitches=1, notes=1)
        return replace(PartPlan.unplayed(role, voice.part.program), bars=(bar,))

    plans = tuple(plan(index, voice) for index, voice in enumerate(profile.voices, first))
    whole = Plan(plans[: len(parts)], (Change.HOLD,) * 2, (0,), (0,))
    return Reference(tuple(parts), whole, profile.key, profile.meter, profile.source)


def _nearer_home(plan: Plan, most: int) -> Plan:
    """A file's far chords belong to its changes of key, which are not borrowed with its bars."""
    parts = (replace(part, off_key=min(part.off_key, most)) for part in plan.parts)
    return replace(plan, parts=tuple(parts), off_key=min(plan.off_key, most))
