"""A Recording as sound: a stream of stereo blocks, of the whole or of each part."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from musicrnn.errors import MusicError
from musicrnn.formats.limits import check_sound
from musicrnn.piece import Recording
from musicrnn.rendering.audio.bank import RATE_HZ, Samples
from musicrnn.rendering.audio.effects import limit, reverberate
from musicrnn.rendering.audio.fluidsynth import fluidsynth_blocks
from musicrnn.rendering.audio.schedule import Clock, sounds
from musicrnn.rendering.audio.synthesiser import BLOCK_FRAMES, SoundingNote, mix, voices

_MAX_GAIN = 2.0
_FULL_LEVEL = 2.6  # of the loudest moment, counted in notes of ordinary velocity
_LEVEL_FRAMES = RATE_HZ // 4
_MAX_PASSES = 32  # of a loop, that may still ring when it comes round
_FLUIDSYNTH_TAIL_FRAMES = 3 * RATE_HZ
_JOIN_FRAMES = RATE_HZ // 16
_ENCODINGS: dict[str, dict[str, Any]] = {
    ".wav": {"format": "WAV"},
    ".flac": {"format": "FLAC"},
    ".ogg": {"format": "OGG", "compression_level": 0.5},
    # Browsers seek exactly only at a constant bit rate.
    ".mp3": {"format": "MP3", "compression_level": 0.65, "bitrate_mode": "CONSTANT"},
}


def encoder(target: Path | BinaryIO, suffix: str) -> soundfile.SoundFile:
    """Give it one block at a time, as a long write crashes the Ogg encoder.

    Give it floats: libsndfile garbles 16-bit stereo on its way to MP3.
    """
    return soundfile.SoundFile(target, "w", RATE_HZ, 2, **_ENCODINGS[suffix])


def encode(blocks: Iterable[Samples], target: BinaryIO, suffix: str) -> None:
    with encoder(target, suffix) as file:
        for block in blocks:
            file.write(block.T)


def duration_s(recording: Recording) -> float:
    """The length of a loop, or the time until the last key comes up."""
    ends = [note.end_tick for track in recording.tracks for note in track.notes]
    is_loop = recording.loop and recording.end_tick > 0
    return Clock(recording).seconds(recording.end_tick if is_loop else max(ends, default=0))


def audio_blocks(recording: Recording, *, soundfont: Path | None = None) -> Iterator[Samples]:
    """Return blocks of shape (2, frames) at RATE_HZ, each made when it is asked for.

    A loop is exactly as long as its bars, and what rings past its end is heard where it starts.
    """
    return (block[0] for block in stem_blocks(recording, [recording], soundfont=soundfont))


def stem_blocks(
    recording: Recording, parts: Sequence[Recording], *, soundfont: Path | None = None
) -> Iterator[Samples]:
    """Return blocks of shape (parts, 2, frames), which add up to the sound of the whole."""
    if not any(track.notes for track in recording.tracks):
        raise MusicError("The piece has no notes to play. Choose another.")
    check_sound(length_s := duration_s(recording), ".wav")
    frames = max(round(length_s * RATE_HZ), 1)
    start = min(round(Clock(recording).seconds(recording.loop_start_tick) * RATE_HZ), frames - 1)
    lead = min(_JOIN_FRAMES, start)
    if soundfont is not None:
        once = partial(_through_fluidsynth, parts, soundfont)
        if not recording.loop:
            return once(0, 0, frames + _FLUIDSYNTH_TAIL_FRAMES)
        # FluidSynth knows nothing of loops, so it plays several passes and a late one is kept.
        period = frames - start
        before = min(math.ceil(_FLUIDSYNTH_TAIL_FRAMES / period), _MAX_PASSES)
        # Its passes differ by some frames, so the end is faded into what came before the start.
        seam = min(_JOIN_FRAMES, period)
        blocks = once(before + 1, start + before * period - seam, seam + period)
        opening = next(blocks)
        while opening.shape[-1] < 2 * seam:
            opening = np.concatenate([opening, next(blocks)], axis=-1)
        body = chain([opening[..., seam:]], blocks)
        loop = _joined(body, iter([opening[..., :seam].copy()]), seam)
        if not start:
            return loop
        lead = min(lead, seam)
        return _joined(once(0, 0, start), chain([opening[..., seam - lead : seam]], loop), lead)
    played = [voices(sounds(part)) for part in parts]
    gain = _master_gain([voice for part in played for voice in part])
    if not recording.loop:
        frames = max([frames, *(v.end_frame for part in played for v in part)]) + BLOCK_FRAMES
        return _synthesised(played, gain, 0, frames)
    looped = [_with_other_passes(_from_frame(part, start), frames - start) for part in played]
    loop = _synthesised(looped, gain, -lead, frames - start)
    return _joined(_synthesised(played, gain, 0, start), loop, lead) if start else loop


def _synthesised(
    played: Sequence[list[SoundingNote]], gain: float, start: int, end: int
) -> Iterator[Samples]:
    first_frame = min([start, *(part[0].start_frame for part in played if part)])
    stems = [reverberate(block * gain for block in mix(part, first_frame)) for part in played]
    return _trimmed(limit(_stacked(stems)), start - first_frame, end - start)


def _through_fluidsynth(
    parts: Sequence[Recording], soundfont: Path, repeats: int, skipped: int, frames: int
) -> Iterator[Samples]:
    stems = [fluidsynth_blocks(part, soundfont, passes=repeats + 1) for part in parts]
    return _trimmed(limit(_stacked(stems)), skipped, frames)


def _from_frame(played: list[SoundingNote], start: int) -> list[SoundingNote]:
    return [replace(v, start_frame=v.start_frame - start) for v in played if v.start_frame >= start]


def _joined(intro: Iterator[Samples], loop: Iterator[Samples], lead: int) -> Iterator[Samples]:
    """Fade the intro's last frames into those that come before the loop, which are its own last.

    The loop then starts the same after the intro as after itself, so neither join clicks.
    """
    last, first = next(intro), next(loop)
    for block in intro:
        last = np.concatenate([last, block], axis=-1)
        yield last[..., :-lead]
        last = last[..., -lead:]
    while first.shape[-1] < lead:
        first = np.concatenate([first, next(loop)], axis=-1)
    share = np.linspace(0, 1, lead, dtype=np.float32)
    first[..., :lead] = share * first[..., :lead] + (1 - share) * last[..., -lead:]
    yield np.concatenate([last[..., :-lead], first], axis=-1)
    yield from loop


def _stacked(stems: Sequence[Iterator[Samples]]) -> Iterator[Samples]:
    return (np.stack(blocks) for blocks in zip(*stems, strict=True))


def _master_gain(played: list[SoundingNote]) -> float:
    """Set the volume from the notes, since a stream cannot wait to see its own peak."""
    power = np.zeros(max((voice.end_frame for voice in played), default=0) // _LEVEL_FRAMES + 3)
    for voice in played:
        sound, first = voice.sound, voice.start_frame // _LEVEL_FRAMES
        heard = 1 if voice.zone.sustain_db < -20 else voice.held_frames // _LEVEL_FRAMES + 1
        share = min(voice.held_frames / _LEVEL_FRAMES, 1)
        gain = max(sound.channel.gain.at(sound.start_s), sound.channel.gain.at(sound.end_s))
        power[first : first + heard] += share * (sound.gain * gain) ** 2
    return _FULL_LEVEL / max(math.sqrt(power.max()), _FULL_LEVEL / _MAX_GAIN)


def _with_other_passes(played: list[SoundingNote], frames: int) -> list[SoundingNote]:
    """Add what can be heard of the passes before a loop, and the start of the next."""
    reach = 2 * BLOCK_FRAMES  # of the room and the limiter
    last = max((voice.end_frame for voice in played), default=0)
    passes = range(-min((last + reach) // frames, _MAX_PASSES), 2)
    moved = (
        replace(voice, start_frame=voice.start_frame + shift)
        for shift in (number * frames for number in passes)
        for voice in played
        if voice.end_frame + shift > -reach and voice.start_frame + shift < frames + reach
    )
    return sorted(moved, key=lambda voice: voice.start_frame)


def _trimmed(blocks: Iterable[Samples], skipped: int, frames: int) -> Iterator[Samples]:
    for index, block in enumerate(blocks):
        first = skipped - index * BLOCK_FRAMES
        if first < BLOCK_FRAMES:
            yield block[..., max(first, 0) : first + frames]
        if first + frames <= BLOCK_FRAMES:
            return
