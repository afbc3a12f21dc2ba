"""What training on a folder buys: its takes beside those of `base` with the same plans.

python benchmarks/tuning.py FOLDER [-m MODEL] [--count 120]

Without a model, one is trained with `--texture full` and the defaults. Each take is compared with
the piece of the folder that is most like it, by the share of its rhythms, melodic figures and
harmonies that the two have in common. Both models get the same seeds, and so the same plans.
"""

from __future__ import annotations

import argparse
import warnings
from bisect import bisect_right
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from likeness import BARS, describe_parts

import musicrnn
from musicrnn import Model, Piece
from musicrnn.formats.finding import find_files
from musicrnn.parallel import each

MEASURES = "rhythms", "figures", "harmonies", "clashing"


def shares(piece: Piece) -> list[dict[object, float]]:
    """Return how often each rhythm, figure and harmony comes in a piece's first bars."""
    lines = piece.bar_lines[: BARS + 1]
    piece = replace(piece, notes=tuple(n for n in piece.notes if n.onset_steps < lines[-1]))
    rhythms, figures = Counter[object](), Counter[object]()
    sounding = np.zeros((lines[-1], 12), bool)
    for index, part in enumerate(piece.parts):
        line = piece.top_line(index)
        for a, b, c in zip(line, line[1:], line[2:], strict=False):
            position = a.onset_steps - lines[bisect_right(lines, a.onset_steps) - 1]
            rhythms[part.is_drum, position, b.onset_steps - a.onset_steps] += 1
            figures[b.pitch - a.pitch, c.pitch - b.pitch] += not part.is_drum
    for note in piece.notes:
        if not piece.parts[note.part].is_drum:
            sounding[note.onset_steps : note.end_steps, (note.pitch - piece.key.tonic) % 12] = True
    harmonies = Counter[object](row.tobytes() for row in sounding[::6] if row.any())
    bags = rhythms, figures, harmonies
    return [{kind: count / max(bag.total(), 1) for kind, count in bag.items()} for bag in bags]


def measure(model: Model, seeds: range, real: list[list[dict[object, float]]]) -> list[list[float]]:
    warnings.simplefilter("ignore")
    rows = []
    for seed in seeds:
        take = musicrnn.compose(model, bars=BARS, seed=seed)
        ours = shares(take)
        common = [
            [
                sum(min(share, other.get(kind, 0)) for kind, share in bag.items())
                for bag, other in zip(ours, theirs, strict=True)
            ]
            for theirs in real
        ]
        rows.append([*max(common, key=sum), describe_parts(take)[0]])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-m", "--model")
    parser.add_argument("--count", type=int, default=120)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    if args.model:
        tuned = musicrnn.load_model(args.model)
    else:
        tuned = musicrnn.train(args.folder, texture="full")
    base = musicrnn.load_model("base")
    pieces = [p for path in find_files([args.folder]) for p in musicrnn.read(path, texture="full")]
    real, tables = list(map(shares, pieces)), []
    for model in replace(tuned, layout=base.layout, network=base.network), tuned:
        jobs = [(model, range(first, args.count, 2), real) for first in (0, 1)]
        tables.append(np.vstack(list(each(measure, jobs, args.count))))
    bits = tuned.info["curve"][0][2], tuned.info["bits_per_note"]
    print(" " * 10, *(f"{name:>10}" for name in (*MEASURES, "bits")))
    for name, table, its_bits in zip(("untuned", "tuned"), tables, bits, strict=True):
        print(f"{name:10}", *(f"{value:10.3f}" for value in (*table.mean(axis=0), its_bits)))
    errors = (tables[1] - tables[0]).std(axis=0) / args.count**0.5
    print(f"{'error':10}", *(f"{value:10.3f}" for value in errors), " of the difference")
    print(f"the folder's clashing: {np.mean([describe_parts(piece)[0] for piece in pieces]):.3f}")


if __name__ == "__main__":
    main()
