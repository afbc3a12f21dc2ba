"""A network's weights and gradients: named arrays that are views of one long vector each.

With one vector, clipping, the optimiser and the sum over processes are a few array operations.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Shapes = dict[str, tuple[int, ...]]

EMBEDDING_SPREAD = 0.1
_CACHE_LINE_BYTES = 64


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Return zeros that start on a cache line, so that no vector instruction straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE_BYTES
    return memory[start : start + size].view(dtype).reshape(shape)


class Parameters:
    """`weights[name]` and `grads[name]` are views of `weight_vector` and `grad_vector`."""

    def __init__(
        self, shapes: Shapes, dtype: DTypeLike = np.float32, vectors: Sequence[Array] = ()
    ) -> None:
        """`vectors` are the two to use, where they must lie in memory that processes share."""
        names = sorted(shapes, key=_is_bias)  # biases last: they are spared weight decay
        sizes = [math.prod(shapes[name]) for name in names]
        self.decayed = sum(math.prod(shapes[name]) for name in names if not _is_bias(name))
        vectors = vectors or [aligned((sum(sizes),), dtype) for _ in range(2)]
        self.weight_vector, self.grad_vector = vectors

        def views(vector: Array) -> dict[str, Array]:
            parts = zip(names, np.split(vector, np.cumsum(sizes)[:-1]), strict=True)
            return {name: part.reshape(shapes[name]) for name, part in parts}

        self.weights, self.grads = views(self.weight_vector), views(self.grad_vector)

    def randomise(self, rng: np.random.Generator) -> None:
        """Draw weights that keep a signal's size from layer to layer. Biases stay zero."""
        for name, weight in self.weights.items():
            if not _is_bias(name):
                spread = EMBEDDING_SPREAD if name == "embedding" else (2 * weight.shape[-2]) ** -0.5
                weight[...] = rng.normal(0, spread, weight.shape)

    def assign(self, arrays: Mapping[str, Array]) -> None:
        """Copy every weight from `arrays`. A missing one is a KeyError, a misfit a ValueError."""
        for name, weight in self.weights.items():
            if arrays[name].shape != weight.shape:
                raise ValueError(f"{name} has shape {arrays[name].shape}, not {weight.shape}")
            weight[...] = arrays[name]

    def of(self, prefix: str) -> tuple[dict[str, Array], dict[str, Array]]:
        """Return one layer's weights and gradients, by their names within the layer."""
        names = {n.removeprefix(prefix): n for n in self.weights if n.startswith(prefix)}
        return (
            {short: self.weights[name] for short, name in names.items()},
            {short: self.grads[name] for short, name in names.items()},
        )


def _is_bias(name: str) -> bool:
    return name.endswith("bias")
