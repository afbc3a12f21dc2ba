"""Give a Recording a player's loudness and timing, and swing."""

from __future__ import annotations

import warnings
import zlib
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from musicrnn.errors import MusicWarning
from musicrnn.nn.parameters import Array
from musicrnn.performance import phrasing
from musicrnn.performance.beats import SIXTEENTH_STEPS, Beats, find_beats, last_tick, tempos_at
from musicrnn.performance.features import PartNotes, parts_of
from musicrnn.performance.networks import Performer
from musicrnn.performance.warping import Warp, in_fine_ticks, nudging, swinging, warped
from musicrnn.piece import DRUM_CHANNEL, Recording

STRAIGHT = 0.5
_ON_GRID = 0.2  # of a sixteenth; a triplet is a third away
# The spread of what is left to chance, so that no two repeats are quite alike.
_LOUDNESS_NOISE, _DRUM_NOISE_S, _PITCHED_NOISE_S = 0.03, 0.0015, 0.005


@dataclass(frozen=True)
class _Playing:
    """How one part's notes are played at the full amount."""

    velocities: Array
    offsets_ticks: Array


def with_feel(recording: Recording, humanize: float, swing: float = STRAIGHT) -> Recording:
    """Return the same notes, played. The same Recording always gives the same result.

    `humanize` goes from 0, as written, to 1. `swing` is the share of a quarter note that its first
    eighth takes. A loop keeps its length, and any other piece with pitched parts slows at its end.
    """
    if (not humanize and swing == STRAIGHT) or not any(t.notes for t in recording.tracks):
        return recording
    recording = in_fine_ticks(recording)
    beats = find_beats(recording)
    parts = parts_of(recording, beats)
    if swing != STRAIGHT and beats.is_dotted[:-1].all():
        text = "--swing: the beat is already in threes, so nothing is swung."
        warnings.warn(text, MusicWarning, stacklevel=2)
    playing = _play(recording, beats, parts) if humanize else {}
    end_tick = recording.end_tick if recording.loop else last_tick(recording)

    @cache
    def warp(channel: int, key: int | None) -> Warp:
        if channel not in parts:
            return lambda ticks: ticks
        part = parts[channel]
        own = slice(None) if key is None else part.pitches == key
        offsets = humanize * playing[channel].offsets_ticks if playing else 0 * part.ticks
        nudge = nudging(part.ticks[own], offsets[own], end_tick)
        swung = swinging(part.ticks[own], beats, swing)
        return lambda ticks: swung(nudge(ticks))

    if playing:
        recording = _with_velocities(recording, parts, playing, humanize)
        if parts.keys() - {DRUM_CHANNEL} and not recording.loop:
            last_onset = max(int(part.ticks.max()) for part in parts.values())
            recording = phrasing.slowed(recording, beats, last_onset, humanize)
    return warped(recording, warp)


def _play(recording: Recording, beats: Beats, parts: dict[int, PartNotes]) -> dict[int, _Playing]:
    performer = Performer.load()
    pitches = np.concatenate([part.pitches for part in parts.values()])
    rng = np.random.default_rng(zlib.crc32(pitches.astype(np.uint8).tobytes()))
    pitched = {channel: part for channel, part in parts.items() if channel != DRUM_CHANNEL}
    playing, lean = {}, None

    def add(channel: int, loudness: Array, offsets: Array, late_s: Array) -> None:
        part = parts[channel]
        tick_s = tempos_at(recording, part.ticks) / 1e6 / recording.ticks_per_quarter
        loudness = loudness * rng.normal(1, _LOUDNESS_NOISE, len(loudness))
        playing[channel] = _Playing(_velocities(part, loudness), offsets + late_s / tick_s)

    if drums := parts.get(DRUM_CHANNEL):
        loudness, sixteenths = performer.drums(drums)
        offsets = _drum_offsets_ticks(drums, sixteenths, beats)
        add(DRUM_CHANNEL, loudness, offsets, rng.normal(0, _DRUM_NOISE_S, len(offsets)))
        onsets, onset = np.unique(drums.ticks, return_inverse=True)
        lean = onsets, np.bincount(onset, offsets) / np.bincount(onset)
    if pitched:
        melody = max(pitched.values(), key=lambda part: float(np.median(part.pitches)))
        edges = phrasing.phrase_edges(melody, beats)
    for channel, part in pitched.items():
        loudness = performer.pitched(part) * phrasing.swell(part.ticks, edges)
        late_s = rng.normal(0, _PITCHED_NOISE_S, len(loudness))
        if lean:
            add(channel, loudness, np.interp(part.ticks, *lean, left=0, right=0), late_s)
        else:
            add(channel, loudness, 0 * late_s, late_s + phrasing.rubato_s(part.ticks, edges))
    return playing


def _drum_offsets_ticks(part: PartNotes, sixteenths: Array, beats: Beats) -> Array:
    """The drummers' timing was learned from plain sixteenths, so it says nothing of triplets."""
    steps = beats.steps_at(part.ticks)
    is_plain = (abs(part.offsets) < _ON_GRID) & ~beats.is_dotted[beats.index(steps)]
    moved = beats.ticks_at(steps + is_plain * sixteenths * SIXTEENTH_STEPS)
    return np.asarray(moved - beats.ticks_at(steps))


def _velocities(part: PartNotes, loudness: Array) -> Array:
    """Keep the written dynamics. Where accents would not fit under 127, play everything softer."""
    velocities = part.levels() * loudness / loudness.mean()
    return np.asarray(velocities * min(127 / np.percentile(velocities, 98), 1))


def _with_velocities(
    recording: Recording, parts: dict[int, PartNotes], playing: dict[int, _Playing], amount: float
) -> Recording:
    queues = {}
    for channel, part in parts.items():
        mixed = part.velocities + amount * (playing[channel].velocities - part.velocities)
        in_order = np.clip(mixed.round(), 1, 127).astype(int)[np.argsort(part.order)]
        queues[channel] = iter(in_order.tolist())
    tracks = tuple(
        replace(t, notes=tuple(replace(n, velocity=next(queues[n.channel])) for n in t.notes))
        for t in recording.tracks
    )
    return replace(recording, tracks=tracks)
