"""Measure pitch, onsets and level from rendered sound."""

import numpy as np

from musicrnn.formats.sources import as_recording
from musicrnn.rendering.audio.bank import RATE_HZ
from musicrnn.rendering.audio.stream import audio_blocks


def rendered(music, **options):
    """Return the sound as an array of shape (2, frames)."""
    return np.concatenate(list(audio_blocks(as_recording(music), **options)), axis=1)


def span(sound, start_s, end_s):
    return sound[:, round(start_s * RATE_HZ) : round(end_s * RATE_HZ)]


def level_db(sound, start_s, end_s):
    return 10 * np.log10(np.mean(span(sound, start_s, end_s) ** 2.0) + 1e-20)


def heard_pitch(sound, start_s, end_s):
    """Return a fractional MIDI pitch by YIN (de Cheveigné and Kawahara, 2002)."""
    wave = span(sound, start_s, end_s).mean(axis=0).astype(float)
    fine, size = 8, 2 * len(wave)  # lags in eighths of a frame, for the high notes
    power = abs(np.fft.rfft(wave * np.hanning(len(wave)), size)) ** 2
    window = abs(np.fft.rfft(np.hanning(len(wave)), size)) ** 2
    lags = fine * RATE_HZ // 25
    likeness = np.fft.irfft(power, fine * size)[:lags] / np.fft.irfft(window, fine * size)[:lags]
    difference = (1 - likeness / likeness[0])[1:]
    relative = difference * np.arange(1, lags) / np.cumsum(difference)
    first = int(np.argmax(relative < relative.min() + 0.1))
    lag = 1 + first + int(np.argmin(difference[first : round(first * 1.2)]))
    # A piano's stretched overtones pull YIN sharp, so take the spectrum's own peak near it.
    hertz = np.fft.rfftfreq(1 << 18, 1 / RATE_HZ)
    near = abs(hertz * lag / (fine * RATE_HZ) - 1) < 0.04
    power = abs(np.fft.rfft(wave * np.hanning(len(wave)), 1 << 18)) ** 2
    return 69 + 12 * np.log2(np.average(hertz[near], weights=power[near]) / 440)
