import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from musicrnn.options.table import Options
from musicrnn.sampling.token_sampler import TokenSampler

TOKENS, ODDS = np.array([1, 3, 4]), np.array([0.2, 0.5, 0.3])


def sampler(kind="pitch", **options):
    return TokenSampler(Options(**options), [kind] * 5, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("chooser", "banned", "odds"),
    [
        (sampler(), None, ODDS),
        (sampler(), 3, [2, 0, 3]),
        (sampler(temperature=0.5), None, ODDS**2),
        (sampler(rhythm_temperature=0.5), None, ODDS),
        (sampler("time", rhythm_temperature=0.5), None, ODDS**2),
        (sampler(top_p=0.7), None, [0, 5, 3]),
    ],
)
def test_tokens_come_as_often_as_their_odds_say(chooser, banned, odds):
    drawn = [
        chooser.draw(TOKENS, np.log(ODDS), lambda token: token != banned, lambda _: 0)
        for _ in range(3000)
    ]
    assert np.allclose(np.bincount(drawn)[TOKENS] / 3000, odds / np.sum(odds), atol=0.03)


@given(
    st.dictionaries(
        st.integers(0, 4), st.tuples(st.floats(-50, 50), st.booleans(), st.integers(0, 2))
    ),
    st.floats(0.01, 1),
)
def test_a_token_is_permitted_and_has_the_fewest_faults(choices, top_p):
    tokens, logits = np.array(list(choices), int), np.array([c[0] for c in choices.values()])
    permitted = {token: faults for token, (_, may, faults) in choices.items() if may}
    token = sampler(top_p=top_p).draw(tokens, logits, permitted.__contains__, permitted.get)
    assert permitted[token] == min(permitted.values()) if permitted else token is None
