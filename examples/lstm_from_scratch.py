"""A whole music LSTM in one page: read tunes, learn them, and write a new one.

    python examples/lstm_from_scratch.py [FOLDER] [--steps 1500] [-o tune.mid]

It is musicrnn/nn/lstm.py without the buffers, and with one-hot notes as its only input.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import musicrnn

Array = NDArray[np.floating]
Weights = dict[str, Array]

HIDDEN, BATCH, WINDOW = 128, 32, 32
LENGTH, V = 128, 128 + 97  # tokens: 128 pitches, then lengths of up to a whole note, in steps


def encode(piece: musicrnn.Piece) -> list[int]:
    """Each note is a pitch, moved so that the key has no sharps or flats, and then a length."""
    up = (6 - 7 * piece.key.sharps) % 12 - 6
    return [t for n in piece.notes for t in (n.pitch + up, LENGTH + min(n.length_steps, 96))]


def new_weights(rng: np.random.Generator, H: int = HIDDEN) -> Weights:
    shapes = {"Wx": (V, 4 * H), "Wh": (H, 4 * H), "b": (4 * H,), "Wy": (H, V), "by": (V,)}
    return {name: rng.normal(0, 0.05, shape).astype(np.float32) for name, shape in shapes.items()}


def step(w: Weights, x: Array, h: Array, c: Array) -> tuple[Array, ...]:
    """Read one-hots x (B, V). Return the next token's probabilities, the state, and the gates."""
    z = np.split(x @ w["Wx"] + h @ w["Wh"] + w["b"], 4, axis=1)
    i, f, o = (1 / (1 + np.exp(-own)) for own in z[:3])  # how much to write, to keep, to show
    g = np.tanh(z[3])  # what to write
    c = f * c + i * g
    h = o * np.tanh(c)
    odds = np.exp(h @ w["Wy"] + w["by"])
    return odds / odds.sum(axis=1, keepdims=True), h, c, i, f, o, g


def learn(w: Weights, xs: Array, h: Array, c: Array) -> tuple[float, Weights, Array, Array]:
    """Predict xs[1:] from xs[:-1]. Return the nats a token, their gradient, and the last state."""
    history, nats, count = [], 0.0, xs[1:].sum()
    for x, wanted in zip(xs, xs[1:], strict=False):  # forward through time
        history.append((x, wanted, h, c, *step(w, x, h, c)))
        p, h, c = history[-1][4:7]
        nats -= np.log((p * wanted).sum(axis=1)).sum() / count
    grads = {name: np.zeros_like(weight) for name, weight in w.items()}
    dh, dc = np.zeros_like(h), np.zeros_like(c)  # nothing comes back from the next window
    for x, wanted, h_before, c_before, p, h_now, c_now, i, f, o, g in reversed(history):
        dy = (p - wanted) / count
        grads["Wy"] += h_now.T @ dy
        grads["by"] += dy.sum(axis=0)
        dh = dh + dy @ w["Wy"].T
        dc = dc + dh * o * (1 - np.tanh(c_now) ** 2)
        di, df, do, dg = dc * g, dc * c_before, dh * np.tanh(c_now), dc * i
        dz = np.hstack([di * i * (1 - i), df * f * (1 - f), do * o * (1 - o), dg * (1 - g**2)])
        grads["Wx"] += x.T @ dz
        grads["Wh"] += h_before.T @ dz
        grads["b"] += dz.sum(axis=0)
        dh, dc = dz @ w["Wh"].T, dc * f
    return float(nats), grads, h, c


def train(tokens: list[int], steps: int, rng: np.random.Generator) -> Weights:
    """Cut the tokens into BATCH lanes, and walk along them a window at a time, with RMSProp."""
    w, one_hots = new_weights(rng), np.eye(V, dtype=np.float32)
    lanes = np.resize(tokens, (BATCH, max(len(tokens) // BATCH, WINDOW + 2))).T
    h = c = np.zeros((BATCH, HIDDEN), np.float32)
    squares = {name: np.zeros_like(weight) for name, weight in w.items()}
    for number in range(steps):
        start = number * WINDOW % (len(lanes) - WINDOW)
        nats, grads, h, c = learn(w, one_hots[lanes[start : start + WINDOW + 1]], h, c)
        for name, grad in grads.items():
            squares[name] += 0.05 * (grad**2 - squares[name])
            w[name] -= 0.005 * (1 - number / steps) * grad / np.sqrt(squares[name] + 1e-10)
        if number % 100 == 0:
            print(f"step {number}: {2 * nats / np.log(2):.2f} bits a note")
    return w


def compose(w: Weights, notes: int, rng: np.random.Generator) -> musicrnn.Piece:
    h = c = np.zeros((1, HIDDEN))
    tokens, kinds = [72, LENGTH + 24], (np.arange(LENGTH), np.arange(LENGTH + 1, V))
    for number in range(1, 2 * notes - 1):
        p, h, c, *_ = step(w, np.eye(V)[tokens[number : number + 1]], h, c)
        due = kinds[len(tokens) % 2]
        odds = p[0, due] ** 1.25  # a little bolder than the network about its likeliest choices
        tokens.append(int(rng.choice(due, p=odds / odds.sum())))
    lengths = np.array(tokens[1::2]) - LENGTH
    rows = zip((lengths.cumsum() - lengths).tolist(), lengths.tolist(), tokens[::2], strict=True)
    return musicrnn.Piece(tuple(musicrnn.Note(*row) for row in rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", default=Path(__file__).parents[1] / "midi_corpus")
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("-o", "--output", default="tune.mid")
    args, rng = parser.parse_args(), np.random.default_rng(0)
    pieces = [musicrnn.read(path)[0] for path in sorted(Path(args.folder).glob("*.mid"))]
    weights = train([token for piece in pieces for token in encode(piece)], args.steps, rng)
    musicrnn.write(compose(weights, 128, rng), args.output)
    print(args.output)
