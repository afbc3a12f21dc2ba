"""Fit the network and its training to the amount of music, where the user leaves that open."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from musicrnn.encoding.encodings import INTERLEAVED_MELODY, PLANNED, PLANNED_MELODY, VOICES
from musicrnn.encoding.features import Example
from musicrnn.model import Model
from musicrnn.nn.cells import CELLS
from musicrnn.nn.network import Size
from musicrnn.parsing.choices import check_number, choose
from musicrnn.training.corpus import EncodedPiece
from musicrnn.training.settings import Settings

# Planned pieces are slower to read.
DEFAULT_MINUTES = {INTERLEAVED_MELODY: 4.5, VOICES: 4.5, PLANNED_MELODY: 4.0, PLANNED: 3.5}
FEWEST_TO_SPLIT = 8
MOST_HELD_OUT_TOKENS = 100_000
_DROPOUTS = {2: 0, 10: 0.2, 25: 0.28, 100: 0.42}  # by passes over the corpus
_TUNING_DROPOUT = 0.3
_VOICES_TUNING_TOKENS, _FEWEST_TUNING_EPOCHS = 4_000_000, 16  # a larger folder needs fewer passes
_PLANNED_DROPOUT = 0.15
_SMALL_TOKENS, _LARGE_TOKENS = 50_000, 2_000_000
_TOKENS_A_MINUTE = 3_000_000  # a laptop's pace: a guess, so that settings never depend on a clock
_USEFUL_EPOCHS = {  # beyond which a network only memorises, afresh and when it is fine-tuned
    (INTERLEAVED_MELODY, True): 12,
    (PLANNED_MELODY, False): 40,
    (PLANNED_MELODY, True): 8,
    (VOICES, False): 200,
    (VOICES, True): 60,
    (PLANNED, False): 30,
    (PLANNED, True): 3,
}
_LIMITS = {
    "minutes": (0.001, 100_000),
    "epochs": (1, 100_000),
    "hidden": (1, 2048),
    "layers": (1, 8),
    "window": (1, 1024),
    "workers": (1, 32),
    "seed": (0, 2**64),
}


@dataclass(frozen=True)
class Choices:
    """The options of `train` that shape a run. What is None is fitted to the data."""

    minutes: float | None = None
    epochs: int | None = None
    cell: str | None = None
    hidden: int | None = None
    layers: int | None = None
    window: int | None = None
    workers: int | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        if self.cell is not None:
            object.__setattr__(self, "cell", choose(self.cell, CELLS, "--cell", "a cell"))
        for name, (low, high) in _LIMITS.items():
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), low, high)

    @property
    def size(self) -> dict[str, Any]:
        named = {field.name: getattr(self, field.name, None) for field in fields(Size)}
        return {name: value for name, value in named.items() if value is not None}


def split(
    tunes: Sequence[EncodedPiece], seed: int
) -> tuple[list[EncodedPiece], list[EncodedPiece]]:
    """Return the pieces to learn from, and a tenth to hold out, unless there are too few."""
    if len(tunes) < FEWEST_TO_SPLIT:
        return list(tunes), []
    order = np.random.default_rng(seed).permutation(len(tunes))
    count = len(affordable([tunes[i].example for i in order[: max(2, round(len(tunes) / 10))]]))
    return [tunes[i] for i in sorted(order[count:])], [tunes[i] for i in sorted(order[:count])]


def affordable(pieces: Sequence[Example], tokens: int = MOST_HELD_OUT_TOKENS) -> list[Example]:
    """Return as many of the first pieces as can be scored again and again, the last one cut."""
    kept = []
    for piece in pieces:
        if tokens > 0:
            kept.append(piece.opening(tokens))
        tokens -= len(piece.scored)
    return kept


def fit_settings(tokens: int, encoding: str, base: Model | None, choices: Choices) -> Settings:
    """Return the settings for a corpus of so many tokens.

    What matters most is how often each piece will be seen: the more passes, the more dropout.
    Weight decay is set so that a weight fades over about as many passes on any corpus.
    """
    is_small = tokens < _SMALL_TOKENS
    hidden = 128 if is_small or encoding == PLANNED_MELODY else 256
    size = Size(hidden=hidden, embedding=128 if encoding == PLANNED else Size.embedding)
    size = base.network.size if base else replace(size, **choices.size)
    minutes = choices.minutes or (None if choices.epochs else DEFAULT_MINUTES[encoding])
    epochs = choices.epochs or _USEFUL_EPOCHS[encoding, base is not None]
    if base and encoding == VOICES and not choices.epochs:
        epochs = min(epochs, max(_VOICES_TUNING_TOKENS // tokens, _FEWEST_TUNING_EPOCHS))
    passes = min(epochs, minutes * _TOKENS_A_MINUTE / tokens) if minutes else epochs
    dropout = float(np.interp(np.log(passes), np.log(list(_DROPOUTS)), list(_DROPOUTS.values())))
    dropout *= min(300_000 / tokens, 1) ** 0.5  # a large corpus is hard to memorise anyway
    settings = Settings(
        encoding, size, epochs, minutes and minutes * 60,
        batch=16 if is_small else 32,
        window=choices.window or Settings.window,
        learning_rate=Settings.learning_rate / (1 if size.cell == "lstm" else 3),
        weight_decay=round(min(max(64_000 / tokens * max(passes / 100, 1) ** 0.5, 0.04), 0.8), 3),
        dropout=round(dropout, 2),
        recurrent_dropout=round(dropout, 2),
        seed=choices.seed or 0,
        inputs=base.layout.inputs if base else (),
    )  # fmt: skip
    if encoding == PLANNED:
        return _for_plans(settings, tokens, passes, is_tuned=base is not None)
    if base:  # smaller steps, and little decay, keep what the base has learned
        rate = settings.learning_rate * min(max(tokens / 200_000, 0.06), 0.6)
        if encoding == VOICES:  # its many tokens say little that is new, so it is memorised sooner
            rate = min(rate, 0.2 * settings.learning_rate)
        return replace(
            settings, learning_rate=round(rate, 5), weight_decay=min(settings.weight_decay, 0.15),
            dropout=_TUNING_DROPOUT, recurrent_dropout=_TUNING_DROPOUT,
        )  # fmt: skip
    # Many inputs together give a piece away, so some of the dropout goes to hiding them.
    if encoding == VOICES:
        return replace(
            settings, dropout=round(0.7 * dropout, 2), input_dropout=round(dropout / 4, 2)
        )
    return replace(settings, input_dropout=settings.dropout)


def _for_plans(settings: Settings, tokens: int, passes: float, *, is_tuned: bool) -> Settings:
    """Repeats are left out of these tokens, so they are fewer, and none is easy."""
    dropout = 0.0 if passes < 4 else _PLANNED_DROPOUT if is_tuned else settings.dropout
    return replace(
        settings, batch=64 if tokens > _LARGE_TOKENS else settings.batch,
        learning_rate=round(settings.learning_rate * (0.3 if is_tuned else 2 / 3), 5),
        weight_decay=min(settings.weight_decay, 0.1), dropout=dropout, recurrent_dropout=dropout,
    )  # fmt: skip
