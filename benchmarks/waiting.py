"""How long a folder takes to read, in CPU seconds on one core and as a multiple of mido's parse.

python benchmarks/waiting.py FOLDER [--texture full]

`inspect` stops after tidying. `train` also works out the network's inputs, into an empty cache.
"""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import mido
from threadpoolctl import threadpool_limits

from musicrnn.analysis.survey import survey_file
from musicrnn.analysis.tidy import Reading
from musicrnn.formats.finding import find_files
from musicrnn.formats.reading import read_tunes
from musicrnn.parallel import collect_seldom
from musicrnn.training.corpus import read_corpus
from musicrnn.training.starting import choose_encoding


def cpu_s(job: Callable[[], object]) -> float:
    began_s = time.process_time()
    job()
    return time.process_time() - began_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--texture", choices=("melody", "full"), default="melody")
    args = parser.parse_args()
    collect_seldom()  # as a command does
    files, reading = find_files([args.folder]), Reading(args.texture)
    readers = {
        "mido": partial(mido.MidiFile, clip=True),
        "our parser": read_tunes,
        "inspect": partial(survey_file, reading=reading),
    }
    times_s = dict.fromkeys(readers, 0.0)

    def time_the_others(done: int, _: int) -> None:
        """They take turns with training, file by file, so that a busy machine slows all alike."""
        for name, read in readers.items():
            times_s[name] += cpu_s(partial(read, files[done - 1]))

    def train() -> None:
        read_corpus(files, choose_encoding(files, reading, None), reading, time_the_others, 1)

    with tempfile.TemporaryDirectory() as cache, threadpool_limits(1):
        os.environ["MUSICRNN_CACHE"] = cache
        times_s["train"] = cpu_s(train) - sum(times_s.values())
    for name, time_s in times_s.items():
        print(f"{name:12}{time_s:7.2f} s{time_s / times_s['mido']:6.1f} times mido")


if __name__ == "__main__":
    main()
