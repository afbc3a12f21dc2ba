"""A Recording as sound: a stream of stereo blocks, of the whole or of each part."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from musicrnn.errors import MusicError, UnreadableError
from musicrnn.piece import Recording
from musicrnn.rendering.audio.bank import RATE_HZ, Samples
from musicrnn.rendering.audio.effects import limit, reverberate
from musicrnn.rendering.audio.fluidsynth import fluidsynth_blocks
from musicrnn.rendering.audio.schedule import Clock, sounds
from musicrnn.rendering.audio.synthesiser import BLOCK_FRAMES, SoundingNote, mix, voices

MAX_MINUTES = 120
_MAX_GAIN = 2.0
_FULL_LEVEL = 2.6  # of the loudest moment, counted in notes of ordinary velocity
_LEVEL_FRAMES = RATE_HZ // 4
_MAX_PASSES = 32  # of a loop, that may still ring when it comes round
_FLUIDSYNTH_TAIL_FRAMES = 3 * RATE_HZ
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

    A loop is exactly as long as its bars, and what rings past its end is heard at its start.
    """
    return (block[0] for block in stem_blocks(recording, [recording], soundfont=soundfont))


def stem_blocks(
    recording: Recording, parts: Sequence[Recording], *, soundfont: Path | None = None
) -> Iterator[Samples]:
    """Return blocks of shape (parts, 2, frames), which add up to the sound of the whole."""
    if not any(track.notes for track in recording.tracks):
        raise MusicError("The piece has no notes to play. Choose another.")
    length_s = duration_s(recording)
    if length_s > 60 * MAX_MINUTES:
        raise UnreadableError(
            f"too long for audio: {length_s / 60:,.0f} minutes, and the limit is {MAX_MINUTES}."
            " Split the piece, or raise its tempo."
        )
    frames = max(round(length_s * RATE_HZ), 1)
    if soundfont is not None:
        return _through_fluidsynth(parts, recording.loop, soundfont, frames)
    played = [voices(sounds(part)) for part in parts]
    gain = _master_gain([voice for part in played for voice in part])
    if recording.loop:
        played = [_with_other_passes(part, frames) for part in played]
    else:
        frames = max([frames, *(v.end_frame for part in played for v in part)]) + BLOCK_FRAMES
    first_frame = min([0, *(part[0].start_frame for part in played if part)])
    stems = [reverberate(block * gain for block in mix(part, first_frame)) for part in played]
    return _trimmed(limit(_stacked(stems)), -first_frame, frames)


def _through_fluidsynth(
    parts: Sequence[Recording], is_loop: bool, soundfont: Path, frames: int
) -> Iterator[Samples]:
    """FluidSynth knows nothing of loops, so it plays several passes and a late one is kept."""
    before = min(math.ceil(_FLUIDSYNTH_TAIL_FRAMES / frames), _MAX_PASSES) if is_loop else 0
    stems = [fluidsynth_blocks(part, soundfont, passes=before + 1 + is_loop) for part in parts]
    tail = 0 if is_loop else _FLUIDSYNTH_TAIL_FRAMES
    return _trimmed(limit(_stacked(stems)), before * frames, frames + tail)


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
