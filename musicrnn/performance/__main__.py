"""Train the bundled networks again: `python -m musicrnn.performance DATA`."""

from __future__ import annotations

import argparse
from pathlib import Path

from musicrnn.formats.finding import find_files
from musicrnn.performance import training
from musicrnn.performance.networks import BUNDLED, Performer


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the networks behind --humanize.")
    parser.add_argument("data", type=Path, help="holds the folders groove/train and game")
    data = parser.parse_args().data

    def report(progress: float, loss: float) -> None:
        print(f"{progress:4.0%}  {loss:.4f} a note", flush=True)

    drums = list(training.read_parts(find_files([data / "groove" / "train"]), drums=True))
    pitched = training.accented_parts(data / "game", held_out=False)
    networks = {
        "drums": training.train_drums(drums, training.DRUM_SETTINGS, report),
        "pitched": training.train_pitched(pitched, training.PITCHED_SETTINGS, report),
    }
    Performer(networks).save(BUNDLED)
    print(BUNDLED)


if __name__ == "__main__":
    main()
