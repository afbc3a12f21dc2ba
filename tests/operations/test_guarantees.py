import random
import warnings
from collections import Counter
from functools import cache

import pytest
from guarantees import any_values, check, random_options
from hypothesis import given, settings
from hypothesis import strategies as st

from musicrnn import MusicWarning, OptionError, compose, load_model
from musicrnn.options.table import function_options

SIGHT_READING = {"grade", "max_leap", "note_values", "ties"}
# What each style refuses by itself. Other tests see to that.
NOT_FOR = {
    "folk": {"drums"},
    "song": {"drums"},
    "band": {"accompany", *SIGHT_READING},
    "piano": {"accompany", "drums", *SIGHT_READING},
    "hymn": {"accompany", "drums", "like", "theme", *SIGHT_READING},
}
opened = cache(load_model)


def is_kept(style, seed, options):
    """Compose, and check either every guarantee or that the refusal names an option given."""
    try:
        with warnings.catch_warnings(action="ignore", category=MusicWarning):
            piece = compose(opened(style), seed=seed, **options)
    except OptionError as error:
        assert error.options.keys() & options.keys() or "grade" in options
        return False
    check(piece, options)
    return True


def test_a_copy_of_a_tied_bar_of_the_primer_ends_at_its_bar_line():
    options = {"primer": "D5:1/3 E5:1/3 F#5:1/3 A4:5", "ties": False, "bars": 9, "loop": True}
    assert all(is_kept("folk", seed, options) for seed in range(205, 225))


def test_the_random_options_leave_none_out():
    drawn = {*any_values(random.Random(0)), "bars", "seconds", "model", "seed", "title"}
    backing = {"melody", "repeat", "count_in", "groove"}  # which test_backing.py mixes
    assert drawn | backing == {"groove"} | set(function_options("compose"))


@settings(max_examples=60)
@given(seed=st.integers(0, 10**6), style=st.sampled_from(list(NOT_FOR)))
def test_any_mix_of_options_is_kept_or_refused_by_name(seed, style):
    is_kept(style, seed, random_options(random.Random(seed), 8, NOT_FOR[style]))


@pytest.mark.parametrize(("style", "mixes"), [("folk", 120), ("band", 80), ("hymn", 90)])
def test_most_mixes_are_kept_and_every_option_is_in_one_of_them(style, mixes):
    kept = Counter()
    for seed in range(mixes):
        options = random_options(random.Random(seed), 4, NOT_FOR[style])
        if is_kept(style, seed, options):
            kept.update(["mixes", *options])
    assert kept["mixes"] > 0.55 * mixes
    assert set(any_values(random.Random(0))) - set(kept) <= NOT_FOR[style]
