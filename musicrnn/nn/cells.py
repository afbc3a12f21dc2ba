"""The two older cells, which have no gates, and the table of all three.

Dimensions and the shared sum z_t are as in `recurrent.py`.
"""

from __future__ import annotations

import numpy as np

from musicrnn.nn.lstm import LSTM
from musicrnn.nn.parameters import Array, Shapes
from musicrnn.nn.recurrent import Cell


class Elman(Cell):
    """h_t = tanh(z_t): the hidden layer is fed back (Elman, 1990)."""

    def forward(self, x: Array, state: Array, starts: Array, Wh_mask: Array | None = None) -> Array:
        z = self._begin(x, starts, Wh_mask)[0]  # (T, B, H)
        h = state[0]
        for t in range(len(x)):
            z[t] += self._carry(t, h, self.h_before[t]) @ self.Wh[0]
            h = np.tanh(z[t], out=self.h[t])
        state[0] = h
        return self.h

    def backward(self, dh_above: Array) -> Array:
        dz = 1 - self.h**2  # tanh', (T, B, H)
        dh = np.zeros_like(dh_above[0])  # what arrives from step t + 1
        for t in reversed(range(len(dz))):
            dz[t] *= dh + dh_above[t]
            self._carry(t, dz[t] @ self.Wh[0].T, dh)
        return self._finish(dz[None])


class Jordan(Cell):
    """u_t = tanh(z_t), h_t = tanh(u_t Wo + out_bias): the output is fed back (Jordan, 1986).

    The hidden layer u has no memory of its own. The output layer belongs to the cell, and is not
    the network's softmax, so that the cell can be stacked and run backwards like the others.
    """

    @classmethod
    def shapes(cls, inputs: int, hidden: int) -> Shapes:
        return super().shapes(inputs, hidden) | {"Wo": (hidden, hidden), "out_bias": (hidden,)}

    def forward(self, x: Array, state: Array, starts: Array, Wh_mask: Array | None = None) -> Array:
        self.u = z = self._begin(x, starts, Wh_mask)[0]  # (T, B, H)
        h = state[0]
        for t in range(len(x)):
            z[t] += self._carry(t, h, self.h_before[t]) @ self.Wh[0]
            u = np.tanh(z[t], out=self.u[t])
            h = np.tanh(u @ self.weights["Wo"] + self.weights["out_bias"], out=self.h[t])
        state[0] = h
        return self.h

    def backward(self, dh_above: Array) -> Array:
        dout, dz = 1 - self.h**2, 1 - self.u**2  # tanh' of each layer, (T, B, H)
        dh = np.zeros_like(dh_above[0])  # what arrives from step t + 1
        for t in reversed(range(len(dz))):
            dout[t] *= dh + dh_above[t]
            dz[t] *= dout[t] @ self.weights["Wo"].T
            self._carry(t, dz[t] @ self.Wh[0].T, dh)
        dout = dout.reshape(-1, self.hidden)
        self.grads["Wo"][...] = self.u.reshape(dout.shape).T @ dout
        self.grads["out_bias"][...] = dout.sum(axis=0)
        return self._finish(dz[None])


CELLS: dict[str, type[Cell]] = {"lstm": LSTM, "elman": Elman, "jordan": Jordan}
