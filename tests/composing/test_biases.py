from dataclasses import fields

import numpy as np

import musicrnn
from musicrnn.analysis.style.plan import Change, Plan
from musicrnn.composing.biases import Biases
from musicrnn.composing.compose import compose_piece
from musicrnn.composing.controls import Controls
from musicrnn.composing.planned.skeleton import window
from musicrnn.composing.planned.templates import draw_suitable
from musicrnn.parsing.forms import parse_form


def test_the_guarantees_need_no_bias():
    biases = Biases()
    for field in fields(Biases):
        assert biases != (biases := biases.without(field.name))
    for style in "folk", "hymn", "band":
        controls = Controls(bars=4, range=(60, 72), form=parse_form("AA"), biases=biases)
        piece = compose_piece(musicrnn.load_model(style), controls, 0)
        assert piece.bars == 4 and all(60 <= note.pitch <= 72 for note in piece.top_line())


def test_a_band_seldom_borrows_a_plan_whose_tune_or_harmony_stands_still():
    band, rng = musicrnn.load_model("band"), np.random.default_rng(0)

    def draw():
        return band.corpus.profiles[rng.integers(len(band.corpus.profiles))]

    def stands_still(template):
        plan, _ = window(Plan.from_text(template.plan), 32)
        tune = bytes(bar.pitches > 1 for bar in plan.parts[0].bars)
        return bytes(9) in tune or bytes([Change.HOLD] * 16) in bytes(plan.changes)

    chosen = sum(stands_still(draw_suitable(draw, band, Controls(), rng)) for _ in range(60))
    assert 2 * chosen < sum(stands_still(draw()) for _ in range(60))
