"""Fit the network and its training to the amount of music, where the user leaves that open."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from musicrnn.encoding.encodings import PLANNED
from musicrnn.encoding.features import Example
from musicrnn.model import Model
from musicrnn.nn.network import Size
from musicrnn.options.table import Options
from musicrnn.training.corpus import EncodedPiece
from musicrnn.training.recipes import RECIPES
from musicrnn.training.settings import Settings

FEWEST_TO_SPLIT = 8
MOST_HELD_OUT_TOKENS = 100_000
_DROPOUTS = {2: 0, 10: 0.2, 25: 0.28, 100: 0.42}  # by passes over the corpus
_TUNING_DROPOUT = 0.3
_FEWEST_TUNING_EPOCHS = 16
_PLANNED_DROPOUT = 0.15
_SMALL_TOKENS, _LARGE_TOKENS = 50_000, 2_000_000
_TOKENS_A_MINUTE = 3_000_000  # a laptop's pace: a guess, so that settings never depend on a clock


def asked_size(options: Options) -> dict[str, Any]:
    """Return the fields of a network's Size that the options give."""
    named = {field.name: getattr(options, field.name, None) for field in fields(Size)}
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


def fit_settings(tokens: int, encoding: str, base: Model | None, options: Options) -> Settings:
    """Return the settings for a corpus of so many tokens.

    What matters most is how often each piece will be seen: the more passes, the more dropout.
    Weight decay is set so that a weight fades over about as many passes on any corpus.
    """
    recipe, is_small = RECIPES[encoding], tokens < _SMALL_TOKENS
    size = Size(hidden=128 if is_small else recipe.hidden, embedding=recipe.embedding)
    size = base.network.size if base else replace(size, **asked_size(options))
    minutes = options.minutes or (None if options.epochs else recipe.minutes)
    enough = max(recipe.most_tuning_tokens / tokens, _FEWEST_TUNING_EPOCHS)
    epochs = options.epochs or (int(min(recipe.tuning_epochs, enough)) if base else recipe.epochs)
    passes = min(epochs, minutes * _TOKENS_A_MINUTE / tokens) if minutes else epochs
    dropout = float(np.interp(np.log(passes), np.log(list(_DROPOUTS)), list(_DROPOUTS.values())))
    dropout *= min(300_000 / tokens, 1) ** 0.5  # a large corpus is hard to memorise anyway
    settings = Settings(
        encoding, size, epochs, minutes and minutes * 60,
        batch=16 if is_small else 32,
        window=options.window or Settings.window,
        learning_rate=Settings.learning_rate / (1 if size.cell == "lstm" else 3),
        weight_decay=round(min(max(64_000 / tokens * max(passes / 100, 1) ** 0.5, 0.04), 0.8), 3),
        dropout=round(dropout, 2),
        recurrent_dropout=round(dropout, 2),
        seed=options.seed or 0,
        inputs=base.layout.inputs if base else (),
    )  # fmt: skip
    if encoding == PLANNED:
        return _for_plans(settings, tokens, passes, is_tuned=base is not None)
    if base:  # smaller steps, and little decay, keep what the base has learned
        rate = settings.learning_rate * min(max(tokens / 200_000, 0.06), recipe.most_tuning_rate)
        return replace(
            settings, learning_rate=round(rate, 5), weight_decay=min(settings.weight_decay, 0.15),
            dropout=_TUNING_DROPOUT, recurrent_dropout=_TUNING_DROPOUT,
        )  # fmt: skip
    return replace(
        settings,
        dropout=round(recipe.dropout_share * dropout, 2),
        input_dropout=round(recipe.input_dropout_share * dropout, 2),
    )


def _for_plans(settings: Settings, tokens: int, passes: float, *, is_tuned: bool) -> Settings:
    """Repeats are left out of these tokens, so they are fewer, and none is easy."""
    if is_tuned:  # in larger steps, or with no dropout, a small folder is memorised in one pass
        share = min(max(tokens / 2_400_000, 0.1), 0.3)
        dropout = 0.0 if passes < 3 else _PLANNED_DROPOUT
    else:
        share, dropout = 2 / 3, 0.0 if passes < 4 else settings.dropout
    return replace(
        settings, batch=64 if tokens > _LARGE_TOKENS else settings.batch,
        learning_rate=round(settings.learning_rate * share, 5),
        weight_decay=min(settings.weight_decay, 0.1), dropout=dropout, recurrent_dropout=dropout,
    )  # fmt: skip
