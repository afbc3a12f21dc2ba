"""The long short-term memory cell (Hochreiter and Schmidhuber, 1997), forward and backward.

    z   = x_t Wx + h_(t-1) Wh + bias     (1)  four sums at once, in the gate order i, f, o, g
    i   = sigmoid(z_i)                   (2)  input gate: how much to write
    f   = sigmoid(z_f)                   (3)  forget gate: how much to keep
    o   = sigmoid(z_o)                   (4)  output gate: how much to show
    g   = tanh(z_g)                      (5)  candidate: what to write
    c_t = f * c_(t-1) + i * g            (6)  the memory
    h_t = o * tanh(c_t)                  (7)  the output

Dimensions: T time steps, B sequences in the batch, D inputs, H units.
`dx` is the gradient of the loss with respect to `x`. `np.multiply(a, b, out=c)` is `c = a * b`
without a new array.

`step` is the equations for one token. `forward` is the same for a window of many sequences, and
keeps what `backward` needs. The parts of (1) that need no loop are in `recurrent.py`.
"""

from __future__ import annotations

import numpy as np

from musicrnn.nn.parameters import Array, aligned
from musicrnn.nn.recurrent import Cell, blocks


def squash(z: Array) -> None:
    """Turn sums (4, ...) into gates in place, by one tanh: sigmoid(z) = (1 + tanh(z / 2)) / 2."""
    sigmoids = z[:3]
    sigmoids *= 0.5
    np.tanh(z, out=z)
    sigmoids += 1
    sigmoids *= 0.5


class LSTM(Cell):
    GATES = 4
    STATES = 2  # h and c

    def step(self, x: Array, state: Array) -> Array:
        h, c = state[0], state[1]  # (H,) each
        z = x @ self.weights["Wx"]  # (1), (4, H)
        z += h @ self.weights["Wh"]  # (1)
        z += self.weights["bias"][:, 0]  # (1)
        squash(z)  # (2) to (5)
        i, f, o, g = z[0], z[1], z[2], z[3]
        c *= f  # (6)
        c += i * g  # (6)
        output: Array = np.multiply(o, np.tanh(c), out=h)  # (7)
        return output

    def forward(self, x: Array, state: Array, starts: Array, Wh_mask: Array | None = None) -> Array:
        T, B, H = *starts.shape, self.hidden
        self.gates = self._begin(x, starts, Wh_mask)  # (4, T, B, H): x_t Wx + bias, so far
        z = self._buffer("sums", 4, B, H)
        self.c_before = self._buffer("c_before", T, B, H)
        self.tanh_c = self._buffer("tanh_c", T, B, H)
        Wh, z_blocks = self.Wh, z
        if T > 1:  # worth a copy
            Wh, z_blocks = self._in_order("Wh", blocks(Wh)), blocks(z)
        h, c = state  # (B, H) each
        for t in range(T):
            h_before = self._carry(t, h, self.h_before[t])
            c_before = self._carry(t, c, self.c_before[t])
            np.matmul(h_before, Wh, out=z_blocks)  # (1)
            z += self.gates[:, t]  # (1)
            squash(z)  # (2) to (5)
            i, f, o, g = self.gates[:, t] = z
            np.multiply(f, c_before, out=c)  # (6)
            c += i * g  # (6)
            h = np.multiply(o, np.tanh(c, out=self.tanh_c[t]), out=self.h[t])  # (7)
        state[0] = h
        return self.h

    def backward(self, dh_above: Array) -> Array:
        T, B, H = dh_above.shape
        dz = self.gates  # each step's gates are needed once more, and then give way to dz
        gates, dgates, slope, dh_by_gate = self._buffer("step", 4, 4, B, H)
        di, df, do, dg = dgates
        Wh_T, dh_blocks = self._in_order("Wh", blocks(self.Wh.mT)), blocks(dh_by_gate)
        dh, dc = aligned((2, B, H), dz.dtype)  # what arrives from step t + 1
        for t in reversed(range(T)):
            gates[...] = self.gates[:, t]
            i, f, o, g = gates
            tanh_c = self.tanh_c[t]
            dh += dh_above[t]
            np.multiply(dh, tanh_c, out=do)  # (7)
            dc += (dh - do * tanh_c) * o  # (7): dh * o * (1 - tanh(c)^2)
            np.multiply(dc, g, out=di)  # (6)
            np.multiply(dc, self.c_before[t], out=df)  # (6)
            np.multiply(dc, i, out=dg)  # (6)
            dc *= f  # (6): the only thing that the memory's gradient meets on its way back

            np.square(gates, out=slope)
            np.subtract(gates[:3], slope[:3], out=slope[:3])  # (2) to (4): sigmoid' = s - s^2
            np.subtract(1, slope[3], out=slope[3])  # (5): tanh' = 1 - g^2
            np.multiply(dgates, slope, out=dz[:, t])

            np.matmul(dz[:, t, None], Wh_T, out=dh_blocks)  # (1): dz Wh^T, (4, B, H)
            np.add.reduce(dh_by_gate, out=dh)
            if t in self.resets:  # a sequence owes nothing to the one before it
                dh[self.resets[t]] = dc[self.resets[t]] = 0
        return self._finish(dz)
