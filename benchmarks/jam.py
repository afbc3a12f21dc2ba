"""How late an answer's first note is ready, over 100 turns of `jam`.

python benchmarks/jam.py [-m folk] [--turns 100]

A stand-in for the keyboard hands over two played bars of a tune, at the moment at which a real
port would: some way into the pause that ends a turn. It does not wait out the rest of the pause.
"""

from __future__ import annotations

import argparse
import time
from pathlib import Path

import numpy as np

import musicrnn
from musicrnn.live.receiving import TimedNote
from musicrnn.live.sending import timed_messages
from musicrnn.live.turns import Jam
from musicrnn.options.table import Options
from musicrnn.rendering.settings import Rendering

PAUSE_S, STEP_S = 1.0, 60 / 100 / 24


class Keyboard:
    def __init__(self) -> None:
        self.tunes = iter(sorted((Path(__file__).parents[1] / "midi_corpus").glob("*.mid")))
        self.rng = np.random.default_rng(0)

    def phrase(self, silence_s: float) -> list[TimedNote]:
        notes = musicrnn.read(next(self.tunes))[0].notes[:12]
        self.handed_s = time.perf_counter()
        zero_s = self.handed_s - silence_s - notes[-1].end_steps * STEP_S
        return [
            TimedNote(
                zero_s + note.onset_steps * STEP_S + self.rng.normal(0, 0.01),
                zero_s + note.end_steps * STEP_S, note.pitch, 80, 0,
            )
            for note in notes
        ]  # fmt: skip

    def stays_silent(self, until_s: float) -> bool:
        self.ready_s, self.turn_s = time.perf_counter(), until_s
        return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model", default="folk")
    parser.add_argument("--turns", type=int, default=100)
    args = parser.parse_args()
    jam, keyboard = Jam(musicrnn.load_model(args.model), Options(pause=PAUSE_S), 0), Keyboard()
    composing, late = [], []
    for _ in range(args.turns):
        timed_messages(jam.listen(keyboard, Rendering().for_sound))
        composing.append(keyboard.ready_s - keyboard.handed_s)
        late.append(
            max(keyboard.ready_s - keyboard.turn_s, 0) + time.perf_counter() - keyboard.ready_s
        )
    for name, turns in (
        ("first ten", slice(10)),
        ("last ten", slice(-10, None)),
        ("all", slice(None)),
    ):
        print(f"{name:10}composing takes {1000 * np.median(composing[turns]):.0f} ms;", end=" ")
        print(f"after the turn, median {1000 * np.median(late[turns]):.0f} ms,", end=" ")
        print(f"worst {1000 * max(late[turns]):.0f} ms")


if __name__ == "__main__":
    main()
