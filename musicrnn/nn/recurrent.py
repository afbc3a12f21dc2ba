"""What the three cells share. Each one starts a time step from the same sum,

    z_t = x_t Wx + h_(t-1) Wh + bias

of its input and of what it put out a step before, and differs in how it turns z_t into h_t.

Dimensions: T time steps, B sequences in the batch, D inputs, H units, G gates, S state arrays.
`dx` is the gradient of the loss with respect to `x`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from musicrnn.nn.parameters import Array, Shapes, aligned

BLOCK_COLUMNS = 64


def blocks(matrix: Array) -> Array:
    """View (..., rows, H) as (..., H / 64, rows, 64), so that a product is several narrow ones.

    The result is the same. But BLAS rearranges a large matrix before every product, which costs
    as much as the product itself when the batch is small, and it takes a narrow one as it lies.
    """
    *outer, columns = matrix.shape
    width = columns if columns % BLOCK_COLUMNS else BLOCK_COLUMNS
    return matrix.reshape(*outer, columns // width, width).swapaxes(-2, -3)


class Cell(ABC):
    """One recurrent layer. `forward` keeps what the next `backward` needs."""

    GATES = 1  # G
    STATES = 1  # S

    def __init__(self, weights: dict[str, Array], grads: dict[str, Array]) -> None:
        self.weights, self.grads = weights, grads
        self.hidden = weights["Wh"].shape[-1]
        self._buffers: dict[str, Array] = {}

    @classmethod
    def shapes(cls, inputs: int, hidden: int) -> Shapes:
        return {
            "Wx": (cls.GATES, inputs, hidden),
            "Wh": (cls.GATES, hidden, hidden),
            "bias": (cls.GATES, 1, hidden),
        }

    @abstractmethod
    def forward(self, x: Array, state: Array, starts: Array, Wh_mask: Array | None = None) -> Array:
        """Return h (T, B, H) for x (T, B, D), and move `state` (S, B, H) on, in place.

        Where `starts` (T, B) is true a new sequence begins, from a state of zeros. `Wh_mask` is
        dropout on the recurrent weights. The next call overwrites the array returned.
        """

    def step(self, x: Array, state: Array) -> Array:
        """Return h (H,) for one x (D,), and move `state` (S, H) on."""
        return self.forward(x[None, None], state[:, None], np.zeros((1, 1), bool)).ravel()

    @abstractmethod
    def backward(self, dh_above: Array) -> Array:
        """Fill in `grads` and return dx (T, B, D), given the gradient of `forward`'s result.

        Nothing flows back into the state that the window began with: that is the truncation.
        """

    def _buffer(self, name: str, *shape: int) -> Array:
        """Return scratch memory that is made once, as fresh pages cost more than the sums."""
        if name not in self._buffers or self._buffers[name].shape != shape:
            self._buffers[name] = aligned(shape, self.weights["Wh"].dtype)
        return self._buffers[name]

    def _in_order(self, name: str, view: Array) -> Array:
        """Return a copy of a view that lies in order in memory."""
        copy = self._buffer(name, *view.shape)
        copy[...] = view
        return copy

    def _begin(self, x: Array, starts: Array, Wh_mask: Array | None) -> Array:
        """Return x_t Wx + bias for every t, (G, T, B, H): it does not wait on earlier steps."""
        T, B, D = x.shape
        self.x, self.Wh_mask = x, Wh_mask
        self.Wh = self.weights["Wh"] if Wh_mask is None else self.weights["Wh"] * Wh_mask
        self.resets = {t: starts[t] for t in set(starts.nonzero()[0].tolist())}
        self.h = self._buffer("h", T, B, self.hidden)
        self.h_before = self._buffer("h_before", T, B, self.hidden)
        z = self._buffer("z", self.GATES, T * B, self.hidden)
        np.matmul(x.reshape(T * B, D), self.weights["Wx"], out=z)
        z += self.weights["bias"]
        return z.reshape(self.GATES, T, B, self.hidden)

    def _carry(self, t: int, source: Array, target: Array) -> Array:
        """Copy a state or its gradient over the edge before step t, unless a sequence starts."""
        target[...] = source
        if t in self.resets:
            target[self.resets[t]] = 0
        return target

    def _finish(self, dz: Array) -> Array:
        """Turn dz (G, T, B, H) into dx and the weights' gradients, summed over time and batch."""
        G, T, B, H = dz.shape
        dz = dz.reshape(G, T * B, H)
        np.matmul(self.x.reshape(T * B, -1).T, dz, out=self.grads["Wx"])  # (G, D, H)
        np.matmul(self.h_before.reshape(T * B, H).T, dz, out=self.grads["Wh"])  # (G, H, H)
        np.matmul(np.ones((1, T * B), dz.dtype), dz, out=self.grads["bias"])  # (G, 1, H)
        if self.Wh_mask is not None:
            self.grads["Wh"] *= self.Wh_mask
        dx: Array = dz[0] @ self.weights["Wx"][0].T  # (T * B, D)
        for gate in range(1, G):
            dx += np.matmul(dz[gate], self.weights["Wx"][gate].T, out=self._buffer("dx", *dx.shape))
        return dx.reshape(self.x.shape)
