from dataclasses import replace

import numpy as np
import pytest

import musicrnn
from musicrnn.analysis.style.traits import move_shares, repeated_share, traits
from musicrnn.composing import casting


@pytest.mark.parametrize(
    "habit", [repeated_share, lambda table: move_shares(table)[1]], ids=["repeats", "steps"]
)
def test_a_melody_takes_up_the_habits_of_its_template(habit, monkeypatch):
    folk = musicrnn.load_model("folk")
    ranked = sorted(folk.profiles, key=lambda profile: habit(np.array([profile.traits])))
    monkeypatch.setattr("musicrnn.composing.composer.TAKES", 1)  # so that choosing plays no part

    def composed_after(other):
        template = replace(ranked[len(ranked) // 2], traits=other.traits)
        monkeypatch.setattr(casting, "draw_template", lambda *_: template)
        return habit(np.array([traits(musicrnn.compose(folk, bars=32, seed=s)) for s in range(8)]))

    assert composed_after(ranked[-20]) > composed_after(ranked[20]) + 0.15
