"""The examples of docs/how-it-works.md, run on the real cells."""

import numpy as np
import pytest

from musicrnn.nn.cells import CELLS, LSTM, Elman
from musicrnn.nn.layers import Dropout, embed, embed_backward
from musicrnn.nn.optimiser import AdamW, clip, schedule
from musicrnn.nn.parameters import Parameters

SMALL = 1e-5  # so that tanh is linear


def make(cell, inputs, hidden, seed=None):
    parameters = Parameters(cell.shapes(inputs, hidden), np.float64)
    if seed is not None:
        parameters.randomise(np.random.default_rng(seed))
    return cell(*parameters.of(""))


def run_step_by_step(cell, sequence):
    state, outputs, states = np.zeros((cell.STATES, 1, cell.hidden)), [], []
    for x in sequence:
        outputs.append(cell.forward(x[None, None], state, np.zeros((1, 1), bool))[0, 0].copy())
        states.append(state[-1, 0].copy())
    return np.array(outputs), np.array(states)


def test_memory_makes_the_same_input_give_another_output():
    cell = make(Elman, 2, 2)
    cell.weights["Wx"][...] = cell.weights["Wh"][...] = 1
    h, _ = run_step_by_step(cell, np.array([[1, 1], [1, 1], [2, 2]]) * SMALL)
    np.testing.assert_allclose(h / SMALL, [[2, 2], [6, 6], [16, 16]], rtol=1e-6)


def test_gates_store_show_and_forget():
    cell = make(LSTM, 3, 1)
    cell.weights["Wx"][..., 0] = [[0, 100, 0], [0, 100, 0], [0, 0, 100], [1, 0, 0]]  # i, f, o, g
    cell.weights["bias"][:, 0, 0] = [-10, 10, -10, 0]
    x = np.array([(3, 1, 0), (4, 1, 0), (2, 0, 0), (1, 0, 1), (3, -1, 0)]) * [SMALL, 1, 1]
    h, c = run_step_by_step(cell, x)
    np.testing.assert_allclose(c[:, 0] / SMALL, [3, 7, 7, 7, 0], atol=1e-3)
    np.testing.assert_allclose(h[:, 0] / SMALL, [0, 0, 0, 7, 0], atol=1e-3)


def test_elman_gradients_equal_the_textbook_sums_over_time():
    rng, T = np.random.default_rng(0), 6
    cell = make(Elman, 2, 3, seed=1)
    x, dh = rng.normal(size=(T, 1, 2)), rng.normal(size=(T, 1, 3))
    h = cell.forward(x, np.zeros((1, 1, 3)), np.zeros((T, 1), bool))[:, 0]
    cell.backward(dh)
    Wh, dWx, dWh, dbias = cell.weights["Wh"][0], np.zeros((2, 3)), np.zeros((3, 3)), np.zeros(3)
    for t in range(T):  # the loss at step t ...
        for k in range(t + 1):  # ... depends on the weights as they were used at step k
            delta = dh[t, 0] * (1 - h[t] ** 2)
            for j in range(t - 1, k - 1, -1):
                delta = (Wh @ delta) * (1 - h[j] ** 2)
            dWx += np.outer(x[k, 0], delta)
            dWh += np.outer(h[k - 1] if k else np.zeros(3), delta)
            dbias += delta
    np.testing.assert_allclose(cell.grads["Wx"][0], dWx)
    np.testing.assert_allclose(cell.grads["Wh"][0], dWh)
    np.testing.assert_allclose(cell.grads["bias"][0, 0], dbias)


@pytest.mark.parametrize("name", CELLS)
def test_state_is_carried_between_windows_and_cleared_between_pieces(name):
    cell, x = make(CELLS[name], 2, 4, seed=2), np.random.default_rng(3).normal(size=(8, 2))
    starts = (np.arange(8) == 5)[:, None]
    whole = cell.forward(x[:, None], np.zeros((cell.STATES, 1, 4)), starts)[:, 0].copy()
    np.testing.assert_allclose(whole[:5], run_step_by_step(cell, x[:5])[0])
    np.testing.assert_allclose(whole[5:], run_step_by_step(cell, x[5:])[0])


def test_looking_up_rows_equals_multiplying_by_one_hots():
    rng = np.random.default_rng(4)
    table, indices = rng.normal(size=(9, 4)), rng.integers(7, size=(150, 3))
    one_hots, dx = np.eye(9)[indices].sum(axis=1), rng.normal(size=(150, 4))
    np.testing.assert_allclose(embed(table, indices), one_hots @ table)
    dtable = np.ones_like(table)
    embed_backward(dtable, indices, dx)
    np.testing.assert_allclose(dtable, one_hots.T @ dx)


def test_dropout_keeps_the_mean_and_does_not_depend_on_the_shard():
    whole = Dropout(0.25).mask(0, np.ones((50, 8, 41)))
    shard = Dropout(0.25, first_lane=5).mask(0, np.ones((50, 3, 41)))
    assert (whole == 0).mean() == pytest.approx(0.25, abs=0.02)
    assert whole.mean() == pytest.approx(1, abs=0.02)
    np.testing.assert_array_equal(shard, whole[:, 5:])


def test_input_dropout_hides_the_same_whole_rows_from_every_shard():
    table = np.ones((4000, 3))
    mask = Dropout(input_rate=0.25).row_mask(table)
    assert mask.shape == (4000, 1)
    assert ((mask == 0).mean(), mask.mean()) == pytest.approx((0.25, 1), abs=0.03)
    np.testing.assert_array_equal(Dropout(input_rate=0.25, first_lane=5).row_mask(table), mask)


def test_clipping_shortens_only_a_long_gradient_and_keeps_its_direction():
    long, short = np.array([3.0, 4.0]), np.array([0.3, 0.4])
    assert (clip(long, 1), clip(short, 1)) == pytest.approx((5, 0.5))
    np.testing.assert_allclose([long, short], [[0.6, 0.8], [0.3, 0.4]])


def test_adamw_follows_its_equations_and_spares_biases():
    rng, parameters = np.random.default_rng(5), Parameters({"bias": (2,), "W": (3, 1)}, np.float64)
    w = parameters.weight_vector[:] = rng.normal(size=5)
    optimiser, m, v = AdamW(parameters, weight_decay=0.5), 0, 0
    for t in range(1, 6):
        g = parameters.grad_vector[:] = rng.normal(size=5)
        m, v = 0.9 * m + 0.1 * g, 0.99 * v + 0.01 * g**2
        step = m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.99**t)) + 1e-8)
        w = w - 0.1 * (step + 0.5 * w * [1, 1, 1, 0, 0])
        optimiser.step(0.1)
    np.testing.assert_allclose(parameters.weight_vector, w)


def test_the_learning_rate_warms_up_and_then_falls_to_zero():
    assert 0 < schedule(0) < schedule(0.01) < schedule(0.03) > schedule(0.5) > schedule(1) == 0
