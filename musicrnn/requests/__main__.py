"""Train the bundled tagger again: `python -m musicrnn.requests`."""

from __future__ import annotations

import random

import numpy as np

from musicrnn.nn.tagger import TaggerSettings, TaggerSize
from musicrnn.requests import features, templates
from musicrnn.requests.labeller import Recipe, train
from musicrnn.requests.understanding import TAGGER_PATH

SENTENCES = 120_000
RECIPE = Recipe(
    TaggerSize(rows=0, tags=0, hidden=64, embedding=48),
    TaggerSettings(epochs=3, dropout=0.2),
    word_dropout=0.1,
    min_count=14,
)


def main() -> None:
    rng = random.Random(0)
    requests = (templates.invent(rng) for _ in range(SENTENCES))
    sentences = [(features.describe(words), slots) for words, slots in requests]

    def report(progress: float, loss: float) -> None:
        print(f"{progress:4.0%}  {loss:.4f} nats a word", flush=True)

    train(sentences, RECIPE, np.random.default_rng(0), report).save(TAGGER_PATH)
    print(TAGGER_PATH)


if __name__ == "__main__":
    main()
