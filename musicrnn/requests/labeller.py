"""A tagger over words. Each word is a few features, such as itself and its last three letters.

Every feature is a one-hot input, so a word's vector is the sum of its features' learned rows.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from musicrnn.nn import storage
from musicrnn.nn.parameters import Array
from musicrnn.nn.tagger import Example, Tagger, TaggerSettings, TaggerSize, fit

Features = tuple[str, ...]  # of one word; the first is the word itself
Sentence = tuple[Sequence[Features], Sequence[str]]  # and a label for each word

_KIND = "tagger of words"
_UNKNOWN = 0  # the row of every feature that training did not show


@dataclass(frozen=True)
class Recipe:
    """How to train. The data decide the `rows` and `tags` of `size`."""

    size: TaggerSize
    settings: TaggerSettings
    word_dropout: float = 0.1  # how often a word is hidden, leaving its spelling and neighbours
    min_count: int = 2  # a rarer feature counts as unknown


class Labeller:
    def __init__(self, features: Sequence[str], labels: Sequence[str], size: TaggerSize) -> None:
        self.rows = {feature: row for row, feature in enumerate(features, _UNKNOWN + 1)}
        self.labels = list(labels)
        self.tagger = Tagger(replace(size, rows=len(features) + 1, tags=len(labels)))

    def encode(self, words: Sequence[Features]) -> Array:
        """Return the rows (words, features) of one sentence."""
        return np.array([[self.rows.get(name, _UNKNOWN) for name in _names(w)] for w in words])

    def log_probabilities(self, words: Sequence[Features]) -> Array:
        """Return (words, labels)."""
        return self.tagger.log_probabilities([self.encode(words)])[0]

    def save(self, path: Path) -> None:
        header = {"features": [*self.rows], "labels": self.labels, "size": asdict(self.tagger.size)}
        weights = self.tagger.parameters.weights
        storage.save(path, _KIND, header, {n: w.astype(np.float16) for n, w in weights.items()})

    @classmethod
    def load(cls, path: Path) -> Labeller:
        with storage.loading(path, _KIND) as (header, arrays):
            labeller = cls(header["features"], header["labels"], TaggerSize(**header["size"]))
            labeller.tagger.parameters.assign(arrays)
        return labeller


def _names(features: Features) -> list[str]:
    """Number the features, so that the word `ing` is not the ending `ing`."""
    return [f"{column}{feature}" for column, feature in enumerate(features)]


def train(
    sentences: Sequence[Sentence],
    recipe: Recipe,
    rng: np.random.Generator,
    on_epoch: Callable[[float, float], None] | None = None,
) -> Labeller:
    counts = Counter(name for words, _ in sentences for word in words for name in _names(word))
    features = sorted(name for name, count in counts.items() if count >= recipe.min_count)
    labels = sorted({label for _, labels in sentences for label in labels})
    labeller = Labeller(features, labels, recipe.size)
    examples = [
        (labeller.encode(words), np.array([labels.index(label) for label in answers]))
        for words, answers in sentences
    ]

    def with_words_hidden() -> list[Example]:
        copies = [(rows.copy(), tags) for rows, tags in examples]
        for rows, _ in copies:
            rows[rng.random(len(rows)) < recipe.word_dropout, 0] = _UNKNOWN
        return copies

    fit(labeller.tagger, with_words_hidden, recipe.settings, rng, on_epoch)
    return labeller
