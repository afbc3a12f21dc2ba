"""Measure the sampler's speed, memory and tuning, a band's balance, and scores of real files.

    python benchmarks/audio.py DATA

DATA holds the folders nottingham, hymns, lieder, piano, band and game. Needs Linux or macOS.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from musicrnn.formats.finding import find_files
from musicrnn.formats.mixing import balanced
from musicrnn.formats.reading import read_recordings
from musicrnn.formats.sources import as_recording
from musicrnn.parsing.instruments import instrument_range
from musicrnn.piece import Note, Part, Piece, Recording
from musicrnn.rendering.audio.bank import FOLDER, RATE_HZ
from musicrnn.rendering.audio.stream import audio_blocks, duration_s, stem_blocks
from musicrnn.rendering.music import as_written
from musicrnn.rendering.notation.engraving import engrave
from musicrnn.rendering.notation.musicxml_writing import musicxml
from musicrnn.rendering.stems import stem_files
from musicrnn.rendering.writing import write

_FIRST_UNPITCHED = 116  # General MIDI's drums and sound effects
SCORES = {"nottingham/melody/valid": 20, "hymns": 20, "lieder": 10, "piano": 6, "band": 2}


def cost_of_wav(midi: Path) -> str:
    """Time the whole command, start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "musicrnn", "render", str(midi), "-o", folder]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    minutes = duration_s(read_recordings(midi)[0]) / 60
    return f"{minutes:.1f} min, {usage.ru_utime + usage.ru_stime:.2f} CPU s, {megabytes:.0f} MB"


def speed(data: Path) -> None:
    tune = as_written(read_recordings(find_files([data / "nottingham/melody/valid"])[0])[0]).piece
    notes = [
        replace(note, onset_steps=note.onset_steps + number * tune.end_steps)
        for number in range(8)
        for note in tune.notes
    ]
    minute = tuple(note for note in notes if note.end_steps <= 24 * tune.tempo_bpm)
    with tempfile.TemporaryDirectory() as folder:
        write(replace(tune, notes=minute), Path(folder, "melody.mid"))
        print("melody:", cost_of_wav(Path(folder, "melody.mid")))
    for name in ("piano", "band"):
        largest = max(find_files([data / name]), key=lambda path: path.stat().st_size)
        print(f"{name}, {largest.name}:", cost_of_wav(largest))


def cents_off(program: int, pitch: int) -> float:
    """The power-weighted error of the first two harmonics, each within a semitone."""
    piece = Piece((Note(0, 48, pitch),), parts=(Part("", program),))
    wave = next(audio_blocks(as_recording(piece))).mean(axis=0)
    power = abs(np.fft.rfft(wave * np.hanning(len(wave)), 1 << 17)[1:]) ** 2
    harmonic = np.fft.rfftfreq(1 << 17, 1 / RATE_HZ)[1:] / (440 * 2 ** ((pitch - 69) / 12))
    cents = 1200 * np.log2(harmonic / np.clip(harmonic.round(), 1, 2))
    return abs(float(np.average(cents, weights=power * (abs(cents) < 100))))


def tuning() -> None:
    errors = [
        cents_off(program, pitch)
        for program in range(_FIRST_UNPITCHED)
        for pitch in range(*instrument_range(program), 11)
    ]
    median, most, worst = np.percentile(errors, [50, 95, 100])
    print(f"cents off, {len(errors)} notes: median {median:.1f}, 95% {most:.1f}, worst {worst:.1f}")
    print(f"samples: {sum(path.stat().st_size for path in FOLDER.iterdir()) / 1e6:.2f} MB")


def levels_db(recording: Recording) -> list[float]:
    """Return each part's power, over the half of its blocks in which it is loudest."""
    parts = list(stem_files(recording, Path(), Path("x.wav")).values())
    powers = np.array([(block**2).mean(axis=(1, 2)) for block in stem_blocks(recording, parts)])
    return list(10 * np.log10(np.sort(powers, axis=0)[len(powers) // 2 :].mean(axis=0) + 1e-12))


def balance(folder: Path) -> None:
    """Mix eight bars of real bands, as a composed piece would be: without their own volumes."""
    rows: dict[str, list[tuple[float, float]]] = {"unmixed": [], "mixed": []}
    for path in find_files([folder])[::9]:
        piece = as_written(read_recordings(path)[0]).piece
        start, end = (piece.bar_lines[min(bar, len(piece.measures))] for bar in (8, 16))
        notes = [n for n in piece.notes if start <= n.onset_steps and n.end_steps <= end]
        if len(parts := {note.part for note in notes}) < 3 or 0 not in parts:
            continue
        moved = tuple(replace(note, onset_steps=note.onset_steps - start) for note in notes)
        plain = as_recording(Piece(moved, tempo_bpm=piece.tempo_bpm, parts=piece.parts))
        for name, recording in (("unmixed", plain), ("mixed", balanced(plain))):
            melody, *others = levels_db(recording)
            rows[name].append((melody - max(others), melody - min(others)))
    for name, pairs in rows.items():
        loudest, softest = np.percentile(pairs, [10, 50, 90], axis=0).T.round(1)
        print(f"{len(pairs)} bands, {name}: the melody's dB, at 10%, 50% and 90% of them,")
        print(f"  over the loudest other part {loudest}, and over the softest {softest}")


def scores(folder: Path, count: int) -> None:
    """Engrave files at even steps through a folder. `engrave` raises if it drops a note."""
    files = find_files([folder])
    notes = heads = 0
    spent_s = 0.0
    for path in files[:: len(files) // count][:count]:
        piece = as_written(read_recordings(path)[0]).piece
        start_s = time.process_time()
        engrave(xml := musicxml(piece))
        spent_s += time.process_time() - start_s
        notes += sum(not piece.parts[note.part].is_drum for note in piece.notes)
        written = ElementTree.fromstring(xml).findall(".//note[pitch]")
        heads += sum(head.find("tie[@type='stop']") is None for head in written)
    print(f"{folder}: {count} scores, {heads} of {notes} pitched notes, {spent_s:.1f} CPU s")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure audio and scores.")
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    warnings.simplefilter("ignore")
    speed(data)
    tuning()
    balance(data / "game")
    for name, count in SCORES.items():
        scores(data / name, count)


if __name__ == "__main__":
    main()
