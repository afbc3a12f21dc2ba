"""The one operation: write the chosen parts and bars of a piece, to fit all the rest."""

from __future__ import annotations

import secrets

import numpy as np
from threadpoolctl import threadpool_limits

from musicrnn.composing.controls import LIMITS
from musicrnn.composing.task import Task
from musicrnn.errors import OptionError
from musicrnn.model import Model
from musicrnn.parsing.choices import check_number
from musicrnn.piece import Piece

_ATTEMPTS = 8


def fill(model: Model, task: Task, rng: np.random.Generator) -> Piece:
    """Return the task's piece with new notes in its spans, and every guarantee kept."""
    if model.is_planned:
        from musicrnn.composing.planned.writer import write
    else:
        from musicrnn.composing.interleaved.writer import write

    with threadpool_limits(1):  # these products are too small to share, and so round the same
        for _ in range(_ATTEMPTS):
            if piece := write(model, task, rng):
                return piece
    names = "form", "range", "scale", "primer", "theme", "max_leap", "note_values", "max_copy"
    options = ", ".join(f"--{n.replace('_', '-')}" for n in names if getattr(task.controls, n))
    raise OptionError(f"no take could keep to {options} together. Loosen one of them.")


def settle_seed(seed: int | None) -> int:
    if seed is None:
        return secrets.randbelow(1_000_000)
    check_number("seed", seed, *LIMITS["seed"])
    return int(seed)
