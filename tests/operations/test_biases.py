from dataclasses import fields

import numpy as np
import pytest

import musicrnn
from musicrnn.analysis.style.plan import Plan
from musicrnn.arrangement.borrowing import window
from musicrnn.arrangement.choosing import choose_profile
from musicrnn.biases import Biases
from musicrnn.model import model_path
from musicrnn.operations.compose import compose_piece
from musicrnn.options.table import Options
from musicrnn.parsing.forms import parse_form


def test_the_guarantees_need_no_bias():
    biases = Biases()
    for field in fields(Biases):
        assert biases != (biases := biases.without(field.name))
    for style in "folk", "hymn", "band":
        options = Options(bars=4, range=(60, 72), form=parse_form("AA"), biases=biases)
        piece = compose_piece(musicrnn.load_model(style), options, 0)
        assert piece.bars == 4 and all(60 <= note.pitch <= 72 for note in piece.top_line())


def test_a_band_seldom_takes_after_a_piece_with_little_tune():
    band, rng = musicrnn.load_model("band"), np.random.default_rng(0)

    def lacking(biases):
        profiles = (
            choose_profile(band, Options(biases=biases), None, None, rng) for _ in range(80)
        )
        tunes = (window(Plan.from_text(p.plan), 32)[0].parts[0].bars for p in profiles)
        return sum(2 * sum(bar.pitches > 1 for bar in bars) < len(bars) for bars in tunes)

    assert 4 * lacking(Biases()) < 3 * lacking(Biases().without("lacking_plan_odds"))


@pytest.mark.parametrize(("style", "name"), [("band", "mine"), ("folk", "pop"), ("piano", "band")])
def test_the_music_does_not_depend_on_the_models_file_name(tmp_path, style, name):
    (copy := tmp_path / f"{name}.safetensors").write_bytes(model_path(style).read_bytes())
    ours, theirs = (musicrnn.compose(m, genre="jazz", bars=4, seed=3) for m in (style, copy))
    assert (ours.parts, ours.notes) == (theirs.parts, theirs.notes)
    assert (ours.parts[0].program in (66, 11, 59)) == (style == "band")
