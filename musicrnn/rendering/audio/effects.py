"""What is done to the mix. Each effect turns a stream of blocks into another."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from musicrnn.rendering.audio.bank import RATE_HZ, Samples
from musicrnn.rendering.audio.synthesiser import BLOCK_FRAMES

CEILING = 0.85  # leaves room for the overshoot of MP3 and Ogg
_ROOM_DECAY_S = 0.9  # to fall by 60 dB
_ROOM_DELAY_S = 0.015
_ROOM_GAIN = 0.22
_HOP_FRAMES = 256
_REACH_HOPS = 8


def reverberate(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """Add a small room, by convolving (2, frames) with its echo of a click, one block long."""
    size = 2 * BLOCK_FRAMES
    room = np.fft.rfft(_room_echo(), size)
    tail: Samples = np.zeros((2, BLOCK_FRAMES), np.float32)
    for block in blocks:
        wet = np.fft.irfft(np.fft.rfft(block.mean(axis=0), size) * room).astype(np.float32)
        yield block + tail + wet[:, :BLOCK_FRAMES]
        tail = wet[:, BLOCK_FRAMES:]


def _room_echo() -> Samples:
    """Dying noise, different in each ear, and duller than the sound that causes it."""
    noise = np.random.default_rng(0).standard_normal((2, BLOCK_FRAMES))
    dulling = 1 / np.hypot(1, np.fft.rfftfreq(BLOCK_FRAMES, 1 / RATE_HZ) / 3000)
    times_s = np.arange(BLOCK_FRAMES) / RATE_HZ
    envelope = 1000 ** (-times_s / _ROOM_DECAY_S) * (times_s > _ROOM_DELAY_S)
    echo = np.fft.irfft(np.fft.rfft(noise) * dulling) * envelope
    return np.asarray(echo * _ROOM_GAIN / np.linalg.norm(envelope), np.float32)


def limit(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """Turn the volume smoothly down around any peak above CEILING. The last block is used up.

    Blocks are (parts, 2, frames). All the parts are turned down alike, so they still add up.
    Each hop takes the least gain that any hop in reach needs. An average of those gains over a
    shorter reach cannot then exceed what the hop itself needs.
    """
    margin = 2 * _REACH_HOPS
    before: Samples = np.ones(margin, np.float32)
    for (block, now), (_, after) in itertools.pairwise((b, _needed_gains(b)) for b in blocks):
        needed = np.concatenate([before, now, after[:margin]])
        before = now[-margin:]
        if needed.min() < 1:
            least = sliding_window_view(needed, margin + 1).min(axis=1)
            gains = sliding_window_view(least, margin).mean(axis=1)  # at the edges of the hops
            hops = np.arange(BLOCK_FRAMES) / _HOP_FRAMES
            block = block * np.interp(hops, np.arange(len(gains)), gains).astype(np.float32)
        yield block


def _needed_gains(block: Samples) -> Samples:
    heard = np.maximum(abs(block.sum(axis=0)), abs(block).max(axis=0))  # parts may cancel
    peaks: Samples = heard.reshape(2, -1, _HOP_FRAMES).max(axis=(0, 2))
    return np.asarray(CEILING / np.maximum(peaks, CEILING), np.float32)
