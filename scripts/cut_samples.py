"""Cut the sampler's recordings from the FluidR3Mono sound font.

    apt install fluidr3mono-gm-soundfont
    python scripts/cut_samples.py /usr/share/sounds/sf3/FluidR3Mono_GM.sf3

Each instrument becomes one Ogg file in musicrnn/rendering/audio/samples, and zones.json says
where each recording lies in it. The font's filters are applied here, each recording is retuned
to its measured pitch, and the instruments are brought to one loudness.
"""

from __future__ import annotations

import argparse
import io
import json
import struct
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from musicrnn.rendering.audio.bank import (
    DRUMS,
    FOLDER,
    RATE_HZ,
    Samples,
    Zone,
    close_loop,
    unrolled,
)

# The program that is cut, and then the others that it stands in for.
INSTRUMENTS = {
    "piano": (0, 1, 2, 3), "electric-piano": (4, 5), "harpsichord": (6, 7),
    "music-box": (10, 8, 9, 98, 108, 112), "vibraphone": (11, 14, 88, 96, 100, 114),
    "marimba": (12, 13, 113), "organ": (19, 16, 17, 18),
    "accordion": (21, 20, 22, 23), "nylon-guitar": (24, 99), "steel-guitar": (25, 15),
    "electric-guitar": (27, 26, 28, 31), "overdriven-guitar": (29, 30, 84),
    "acoustic-bass": (32, 47), "electric-bass": (33, 34, 35, 36, 37, 38, 39),
    "violin": (40, 41, 110), "cello": (42, 43), "harp": (46, 107),
    "pizzicato": (45, *range(115, 128)),
    "strings": (48, 44, 49, 50, 51, 55, 89, 90, 92, 93, 95, 97, 101, 102, 103),
    "choir": (52, 91, 94), "voice": (53, 54, 85), "trumpet": (56, 59, 61, 62, 63),
    "trombone": (57, 58, 60), "saxophone": (65, 64, 66, 67), "oboe": (68, 69, 109, 111),
    "bassoon": (70,), "clarinet": (71,), "flute": (73, 72, 75, 76, 77, 82),
    "recorder": (74, 78, 79), "square": (80, 83), "sawtooth": (81, 86, 87),
    "banjo": (105, 104, 106), "drums": (DRUMS,),
}  # fmt: skip
VELOCITY = 96  # which of the font's layers is cut
SPACING = 3  # semitones between recordings, at least
COMPRESSION = 0.6
LOUDNESS = 0.1  # RMS of the loudest quarter second of an instrument's median recording
MAX_DRUM_S = 4.0

# Generators, by their numbers in the SoundFont 2.04 specification, section 8.1.2.
CUTOFF, ENVELOPE_TO_CUTOFF, HOLD, DECAY, SUSTAIN, RELEASE = 8, 11, 35, 36, 37, 38
KEY_TO_HOLD, KEY_TO_DECAY, INSTRUMENT, KEYS, VELOCITIES, ATTENUATION = 39, 40, 41, 43, 44, 48
COARSE, FINE, SAMPLE, MODE, SCALE, EXCLUSIVE, ROOT = 51, 52, 53, 54, 56, 57, 58
DEFAULTS = {CUTOFF: 13500, HOLD: -12000, DECAY: -12000, RELEASE: -12000, SCALE: 100, ROOT: -1}
RECORDS = {
    "phdr": "<20sHHH12x", "pbag": "<H2x", "pgen": "<Hh", "inst": "<20sH", "ibag": "<H2x",
    "igen": "<Hh", "shdr": "<20xIIIIIBb4x",
}  # fmt: skip

Generators = dict[int, int]


@dataclass(frozen=True)
class Font:
    tables: dict[str, list[tuple[Any, ...]]]
    samples: bytes

    def zones(self, level: str, index: int, key: int) -> Iterator[Generators]:
        """Yield the zones of a preset (`p`) or an instrument (`i`) that play a key."""
        headers = self.tables["phdr" if level == "p" else "inst"]
        bags = self.tables[f"{level}bag"]
        shared: Generators = {}
        for bag in range(headers[index][-1], headers[index + 1][-1]):
            zone = shared | dict(self.tables[f"{level}gen"][bags[bag][0] : bags[bag + 1][0]])
            if INSTRUMENT not in zone and SAMPLE not in zone:
                shared = zone
            elif within(zone, KEYS, key) and within(zone, VELOCITIES, VELOCITY):
                yield zone

    def generators(self, program: int, key: int) -> Generators | None:
        """Return the settings of the first layer that plays a key: the preset's add to its own."""
        wanted = (0, 128) if program == DRUMS else (program, 0)
        index = [header[1:3] for header in self.tables["phdr"]].index(wanted)
        for preset in self.zones("p", index, key):
            for zone in self.zones("i", preset[INSTRUMENT], key):
                return {g: (DEFAULTS | zone).get(g, 0) + preset.get(g, 0) for g in range(60)}
        return None


def within(zone: Generators, generator: int, value: int) -> bool:
    high, low = divmod(zone.get(generator, 0x7F00), 256)
    return low <= value <= high


def chunks(data: bytes) -> Iterator[tuple[str, bytes]]:
    at = 0
    while at + 8 <= len(data):
        name, size = struct.unpack_from("<4sI", data, at)
        body, at = data[at + 8 : at + 8 + size], at + 8 + size
        yield from chunks(body[4:]) if name in (b"RIFF", b"LIST") else [(name.decode(), body)]


def read_font(path: Path) -> Font:
    found = dict(chunks(path.read_bytes()))
    tables = {name: list(struct.iter_unpack(form, found[name])) for name, form in RECORDS.items()}
    return Font(tables, found["smpl"])


def chosen_keys(font: Font, program: int) -> list[int]:
    """Return every drum, or one key for each recording, as near as may be to its own pitch."""
    if program == DRUMS:
        return list(range(27, 88))
    nearest: dict[int, tuple[int, int]] = {}
    for key in range(21, 109):
        if found := font.generators(program, key):
            choice = (abs(key - root_key(font, found) + found[COARSE]), key)
            nearest[found[SAMPLE]] = min(choice, nearest.get(found[SAMPLE], choice))
    keys: list[int] = []
    for key in sorted(key for _, key in nearest.values()):
        if not keys or key - keys[-1] >= SPACING:
            keys.append(key)
    return keys


def root_key(font: Font, found: Generators) -> int:
    return found[ROOT] if found[ROOT] >= 0 else int(font.tables["shdr"][found[SAMPLE]][5])


def cut(font: Font, program: int, key: int) -> tuple[Zone, Samples]:
    """Return a key's recording, from its first sound to the end of its loop."""
    found = font.generators(program, key)
    assert found is not None
    start, end, loop_start, loop_end, rate_hz, _, correction = font.tables["shdr"][found[SAMPLE]]
    wave, _ = soundfile.read(io.BytesIO(font.samples[start:end]), dtype="float32")
    cents = (key - root_key(font, found)) * found[SCALE] + 100 * found[COARSE] + found[FINE]
    rate_hz *= 2 ** ((cents + correction) / 1200)
    cutoff_hz = 8.176 * 2 ** ((found[CUTOFF] + max(found[ENVELOPE_TO_CUTOFF], 0)) / 1200)
    wave = low_passed(wave, max(cutoff_hz, 4 * hertz(key)) / rate_hz)
    loops = found[MODE] % 2 == 1
    first = min(int(np.argmax(abs(wave) > 0.02 * abs(wave).max())), loop_start if loops else end)
    wave = wave[max(first - 16, 0) : loop_end if loops else round(MAX_DRUM_S * rate_hz)]
    if not loops:
        wave[-len(wave) // 4 :] *= np.linspace(1, 0, -(-len(wave) // 4))
    zone = Zone(
        key, 0, len(wave), loop_end - loop_start if loops else 0, rate_hz,
        gain=10 ** (-0.4 * max(found[ATTENUATION], 0) / 200),  # fonts expect 0.4 of what they ask
        hold_s=2 ** ((found[HOLD] + found[KEY_TO_HOLD] * (60 - key)) / 1200),
        decay_s=2 ** ((found[DECAY] + found[KEY_TO_DECAY] * (60 - key)) / 1200),
        sustain_db=-min(max(found[SUSTAIN], 0), 1000) / 10,
        release_s=2 ** (found[RELEASE] / 1200),
        group=found[EXCLUSIVE],
    )  # fmt: skip
    peak = float(abs(wave).max()) / 0.9
    zone, wave = replace(zone, gain=zone.gain * peak), wave / peak
    return zone if program == DRUMS else retuned(zone, wave), wave


def hertz(key: int) -> float:
    return float(440 * 2 ** ((key - 69) / 12))


def low_passed(wave: Samples, cutoff: float) -> Samples:
    """Apply a two-pole filter. `cutoff` is in cycles a frame."""
    size = 1 << len(wave).bit_length() + 1
    s = 1j * np.fft.rfftfreq(size) / cutoff
    filtered = np.fft.irfft(np.fft.rfft(wave, size) / (s * s + 2**0.5 * s + 1))
    return filtered[: len(wave)].astype(np.float32)


def retuned(zone: Zone, wave: Samples) -> Zone:
    """Correct the rate by the mean error of the first three harmonics, weighted by their power."""
    held = unrolled(zone, close_loop(zone, wave), np.arange(0.8 * zone.rate_hz))
    power = abs(np.fft.rfft(held * np.hanning(len(held)), 1 << 19)) ** 2
    harmonic = np.fft.rfftfreq(1 << 19, 1 / zone.rate_hz) / hertz(zone.key)
    error = harmonic / np.clip(harmonic.round(), 1, 3)
    near = abs(error - 1) < 0.04
    return replace(zone, rate_hz=zone.rate_hz / np.average(error[near], weights=power[near]))


def loudness(zone: Zone, wave: Samples) -> float:
    held = unrolled(zone, wave, np.arange(4 * (zone.rate_hz // 4)))
    return zone.gain * float(held.reshape(4, -1).std(axis=1).max())


def write_instrument(font: Font, name: str, program: int) -> list[dict[str, float]]:
    cuts = [cut(font, program, key) for key in chosen_keys(font, program)]
    levels = np.array([loudness(*each) for each in cuts])
    # Drums keep their balance. The recordings of one instrument are evened out by half.
    usual = np.median(levels)
    gains = LOUDNESS / (
        np.full_like(levels, 1.25 * usual) if program == DRUMS else (levels * usual) ** 0.5
    )
    zones = []
    path = FOLDER / f"{name}.ogg"
    with soundfile.SoundFile(path, "w", RATE_HZ, 1, compression_level=COMPRESSION) as file:
        for (zone, wave), gain in zip(cuts, gains, strict=True):
            placed = replace(zone, start=file.frames, gain=zone.gain * gain)
            zones.append({field: round(value, 4) for field, value in asdict(placed).items()})
            # The codec smears a sudden stop backwards, so the loop runs on and fades.
            run_on = unrolled(zone, wave, len(wave) + np.arange(2048.0)) * np.linspace(1, 0, 2048)
            file.write(np.concatenate([wave, run_on, np.zeros(1024)]))
    return zones


def main() -> None:
    parser = argparse.ArgumentParser(description="Cut the sampler's recordings from a font.")
    parser.add_argument("font", type=Path, help="FluidR3Mono_GM.sf3")
    font = read_font(parser.parse_args().font)
    lines = []
    for name, programs in INSTRUMENTS.items():
        entry = {"programs": programs, "zones": write_instrument(font, name, programs[0])}
        lines.append(f'"{name}": {json.dumps(entry, separators=(",", ":"))}')
    (FOLDER / "zones.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    print(f"{sum(path.stat().st_size for path in FOLDER.iterdir()) / 1e6:.2f} MB in {FOLDER}")


if __name__ == "__main__":
    main()
