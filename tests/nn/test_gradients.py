import numpy as np
import pytest

from musicrnn.nn.cells import CELLS
from musicrnn.nn.layers import Dropout
from musicrnn.nn.lstm import LSTM
from musicrnn.nn.network import Network, Size, Window
from musicrnn.nn.tagger import IGNORED, Tagger, TaggerSize

DROPOUT = Dropout(0.2, 0.2, seed=(7,), input_rate=0.2)
T, B, V, ROWS, HINTS, SETS = 5, 3, 6, 9, 3, 2


def wrong_gradients(parameters, loss, most=None):
    """Name each parameter whose gradient differs from central finite differences."""
    loss()
    claimed = {name: grad.copy() for name, grad in parameters.grads.items()}
    wrong = []
    for name, weight in parameters.weights.items():
        places = np.random.default_rng(0).permutation(weight.size)[:most]
        measured = []
        for place in places:
            kept = weight.flat[place]
            weight.flat[place] = kept + 1e-5
            above = loss()
            weight.flat[place] = kept - 1e-5
            measured.append((above - loss()) / 2e-5)
            weight.flat[place] = kept
        assert np.abs(measured).max() > 1e-6, f"{name} has no effect, so it is not being checked"
        if not np.allclose(claimed[name].flat[places], measured, rtol=1e-5, atol=1e-8):
            wrong.append(name)
    return wrong


def network_and_loss(cell, hidden=3):
    rng = np.random.default_rng(1)
    groups = np.array([[1, 0, 1, 0, 0, 0], [0, 1, 0, 1, 0, 0]])
    network = Network(Size(cell, hidden, 2, 4), ROWS, HINTS, groups, np.float64, sets=SETS)
    vector = network.parameters.weight_vector
    vector[:] = rng.normal(0, hidden**-0.5, len(vector))
    targets = rng.integers(V, size=(T, B))
    allowed = (rng.random((T, B, V)) < 0.7) | (targets[..., None] == np.arange(V))
    starts = np.zeros((T, B), bool)
    starts[2, 0] = starts[0, 1] = True
    inputs, hints = rng.integers(ROWS, size=(T, B, 2)), rng.integers(V + 3, size=(T, B, HINTS))
    sets = rng.integers(2, size=(T, B, SETS, len(groups))).astype(float)
    window, weights = Window(inputs, hints, allowed, starts, sets), rng.random((T, B))
    state = rng.normal(size=network.zero_state(B).shape)
    return network, lambda: network.learn(window, targets, weights, state.copy(), DROPOUT)


@pytest.mark.parametrize("cell", CELLS)
def test_every_gradient_matches_finite_differences_over_two_layers_and_a_reset(cell):
    network, loss = network_and_loss(cell)
    assert wrong_gradients(network.parameters, loss) == []


@pytest.mark.parametrize("cell", CELLS)
def test_sampling_a_token_at_a_time_gives_the_logits_of_a_window(cell):
    network, rng = network_and_loss(cell)[0], np.random.default_rng(2)
    inputs, hints = rng.integers(ROWS, size=(T, 1, 2)), rng.integers(V + 3, size=(T, 1, HINTS))
    sets = rng.integers(2, size=(T, 1, SETS, 2)).astype(float)
    window = Window(inputs, hints, np.ones((T, 1, V), bool), np.zeros((T, 1), bool), sets)
    state, stepped = network.zero_state(1), network.zero_state(1)
    logits = [network.step(inputs[t, 0], hints[t, 0], sets[t, 0], stepped) for t in range(T)]
    assert np.allclose(logits, network.forward(window, state)) and np.allclose(stepped, state)


def test_gradients_hold_when_the_products_are_split_into_blocks():
    network, loss = network_and_loss("lstm", hidden=128)
    assert wrong_gradients(network.parameters, loss, most=12) == []


def test_the_check_catches_a_gradient_that_leaks_across_a_reset(monkeypatch):
    true_backward = LSTM.backward

    def leaky_backward(self, dh_above):
        self.resets = {}
        return true_backward(self, dh_above)

    monkeypatch.setattr(LSTM, "backward", leaky_backward)
    network, loss = network_and_loss("lstm")
    assert "layer0.Wh" in wrong_gradients(network.parameters, loss)


def tagger_and_examples(cell, bidirectional):
    rng = np.random.default_rng(2)
    tagger = Tagger(TaggerSize(ROWS, V, cell, 3, 4, bidirectional), np.float64)
    tagger.parameters.weight_vector[:] = rng.normal(0, 0.5, len(tagger.parameters.weight_vector))
    examples = [(rng.integers(ROWS, size=(n, 2)), rng.integers(V, size=n)) for n in (4, 1, 6)]
    examples[0][1][2] = IGNORED
    return tagger, examples


@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize("cell", CELLS)
def test_tagger_gradients_match_finite_differences_on_a_padded_batch(cell, bidirectional):
    tagger, examples = tagger_and_examples(cell, bidirectional)
    assert wrong_gradients(tagger.parameters, lambda: tagger.learn(examples, DROPOUT)) == []


def test_padding_does_not_reach_a_short_sequence():
    tagger, examples = tagger_and_examples("lstm", True)
    sequences = [inputs for inputs, _ in examples]
    for sequence, together in zip(sequences, tagger.log_probabilities(sequences), strict=True):
        np.testing.assert_allclose(tagger.log_probabilities([sequence])[0], together)


@pytest.mark.parametrize("bidirectional", [False, True])
def test_only_the_bidirectional_tagger_sees_later_items(bidirectional):
    tagger, _ = tagger_and_examples("lstm", bidirectional)
    one, other = tagger.log_probabilities([np.array([[0], [1], [2]]), np.array([[0], [1], [3]])])
    assert np.allclose(one[0], other[0]) != bidirectional
