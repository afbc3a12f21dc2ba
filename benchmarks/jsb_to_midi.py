"""Write the JSB chorales as MIDI, one track a voice, for `voices.py`.

python benchmarks/jsb_to_midi.py Jsb16thSeparated.json DATA/jsb

The JSON is at github.com/czhuang/JSB-Chorales-dataset. It gives four pitches for each sixteenth,
and equal neighbours become one note.
"""

from __future__ import annotations

import argparse
import json
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import musicrnn
from musicrnn.formats.performing import perform

PARTS = tuple(musicrnn.Part(name, 52) for name in ("Soprano", "Alto", "Tenor", "Bass"))
SIXTEENTH_STEPS = 6


def chorale(sixteenths: list[list[int]]) -> musicrnn.Recording:
    notes = []
    for part, voice in enumerate(zip(*sixteenths, strict=True)):
        onset = 0
        for pitch, run in groupby(voice):
            length = SIXTEENTH_STEPS * len(list(run))
            if pitch > 0:  # a rest is negative, or not a number
                notes.append(musicrnn.Note(onset, length, int(pitch), part))
            onset += length
    recording = perform(musicrnn.Piece(tuple(notes), parts=PARTS))
    return replace(recording, keys=(), from_score=False)  # so that key and bar lines are found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    for split, chorales in json.loads(args.json.read_text(encoding="utf-8")).items():
        for number, sixteenths in enumerate(chorales):
            musicrnn.write(chorale(sixteenths), args.folder / split / f"{number:03}.mid")


if __name__ == "__main__":
    main()
