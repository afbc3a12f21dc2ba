from dataclasses import fields, replace

import numpy as np
import pytest

import musicrnn
from musicrnn.analysis.style.traits import move_shares, repeated_share, traits
from musicrnn.composing import templates
from musicrnn.composing.biases import Biases
from musicrnn.composing.compose import compose_piece
from musicrnn.composing.controls import Controls


@pytest.mark.parametrize(
    "habit", [repeated_share, lambda table: move_shares(table)[1]], ids=["repeats", "steps"]
)
def test_a_melody_takes_up_the_habits_of_its_template(habit, monkeypatch):
    folk = musicrnn.load_model("folk")
    ranked = sorted(folk.corpus.profiles, key=lambda profile: habit(np.array([profile.traits])))
    controls = Controls(bars=32, biases=Biases().without("takes"))  # so that choosing plays no part

    def composed_after(other):
        template = replace(ranked[len(ranked) // 2], traits=other.traits)
        monkeypatch.setattr(templates, "draw_template", lambda *_: template)
        return habit(np.array([traits(compose_piece(folk, controls, s)) for s in range(8)]))

    assert composed_after(ranked[-20]) > composed_after(ranked[20]) + 0.15


def test_the_guarantees_need_no_bias():
    biases = Biases()
    for field in fields(Biases):
        assert biases != (biases := biases.without(field.name))
    for style in "folk", "hymn", "band":
        controls = Controls(bars=4, range=(60, 72), form=("A", "A"), biases=biases)
        piece = compose_piece(musicrnn.load_model(style), controls, 0)
        assert piece.bars == 4 and all(60 <= note.pitch <= 72 for note in piece.top_line())
