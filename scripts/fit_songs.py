"""Measure the two tables behind named sections and genres.

    python scripts/fit_songs.py DATA

From DATA/billboard: the log odds of each chord's root at the start, middle and end of each kind of
section, against anywhere in a song. From DATA/groove/train: the plans of beats in each style.
"""

from __future__ import annotations

import argparse
import json
import re
from itertools import groupby
from pathlib import Path

import numpy as np

import musicrnn
from musicrnn import files
from musicrnn.analysis.style.plan_reading import read_plan
from musicrnn.composing.moods import BEATS_PATH, GENRES
from musicrnn.composing.planned.sections import CHORDS_PATH, FIRST, LAST, MIDDLE, PLACES
from musicrnn.parsing.forms import USUAL_BARS
from musicrnn.parsing.theory import parse_key

PRIOR_CHORDS = 20  # of the song-wide shares, added to every count
BEAT_BARS, MOST_BEATS = 8, 12


def section_chords(folder: Path) -> dict[str, object]:
    counts = {kind: np.zeros((2, len(PLACES), 12)) for kind in USUAL_BARS}
    for path in sorted(folder.glob("[0-9]*.txt")):
        _, tonic_name, text, *_ = re.split(r"# tonic: (\S+)", path.read_text(encoding="utf-8"))
        tonic = parse_key(tonic_name).tonic
        is_minor = text.count(f" {tonic_name}:min") > text.count(f" {tonic_name}:maj")
        _, *sections = re.split(r"\s[A-Z]'*, ([a-z-]+)", text)
        for name, chart in zip(sections[::2], sections[1::2], strict=True):
            named = re.findall(r" ([A-G][#b]?):", chart)
            roots = [root for root, _ in groupby((parse_key(n).tonic - tonic) % 12 for n in named)]
            for i, root in enumerate(roots if (kind := name.replace("-", "")) in counts else ()):
                place = LAST if i and i == len(roots) - 1 else MIDDLE if i else FIRST
                counts[kind][int(is_minor), place, root] += 1
    usual = np.sum(list(counts.values()), axis=(0, 2))[:, None]
    usual /= usual.sum(axis=2, keepdims=True)
    smoothed = {kind: own + PRIOR_CHORDS * usual for kind, own in counts.items()}
    return {
        kind: np.log(own / own.sum(axis=2, keepdims=True) / usual).round(1).tolist()
        for kind, own in smoothed.items()
    }


def genre_beats(folder: Path) -> dict[str, list[str]]:
    """Keep beats that have a kick or a ride in every bar, spread over the drummers."""
    beats = {}
    for style in sorted({genre.beat for genre in GENRES.values() if genre.beat}):
        plans = []
        for path in sorted(folder.glob(f"*_{style}*_beat_4-4.mid")):
            plan = read_plan(musicrnn.read(path, texture="full")[0]).plan.cut(1, 1 + BEAT_BARS)
            bars = plan.parts[0].bars
            if len(bars) == BEAT_BARS and all(
                bar.kit & 0b10001 and bar.onsets <= 16 for bar in bars
            ):
                plans.append(plan.to_text())
        beats[style] = plans[:: -(-len(plans) // MOST_BEATS)]
    return beats


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    tables = {
        CHORDS_PATH: section_chords(data / "billboard"),
        BEATS_PATH: genre_beats(data / "groove" / "train"),
    }
    for path, table in tables.items():
        files.write_bytes(path, json.dumps(table, separators=(",", ":")).encode() + b"\n")
        print(path)


if __name__ == "__main__":
    main()
