import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from musicrnn import MusicError, compose, evaluate, load_model, train
from musicrnn.model import STYLES, model_path

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"
EXPECTED = json.loads((FORMAT_1 / "expected.json").read_text())


@pytest.mark.parametrize("name", ["melody", "full"])
def test_a_released_model_opens_and_predicts_as_it_did(name):
    model = load_model(FORMAT_1 / f"{name}.safetensors")
    result = evaluate(FORMAT_1 / "tunes", model=model)
    assert [result.bits_per_note, result.markov_bits_per_note] == pytest.approx(
        EXPECTED[name], 1e-4
    )
    assert compose(model, bars=2, seed=0).bars == 2


def test_a_released_checkpoint_resumes(tmp_path):
    shutil.copy(FORMAT_1 / "melody.checkpoint.safetensors", tmp_path)
    model = train(FORMAT_1 / "tunes", output=tmp_path / "melody.safetensors", resume=True)
    assert model.info["bits_per_note"] == pytest.approx(EXPECTED["resumed"], 1e-2)


@pytest.mark.parametrize("name", STYLES)
def test_a_bundled_style_is_small_finished_and_of_its_texture(name):
    model = load_model(name)
    assert model_path(name).stat().st_size <= 5_000_000
    assert (model.texture, model.info["is_finished"]) == (STYLES[name][0], True)


def with_header(header):
    return safetensors.numpy.save({"w": np.zeros(2)}, {"musicrnn": json.dumps(header)})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ((FORMAT_1 / "melody.safetensors").read_bytes()[:-100], "truncated"),
        ((FORMAT_1 / "melody.safetensors").read_bytes()[:100], "truncated"),
        (b"MThd and so on", "not a model file"),
        (safetensors.numpy.save({"w": np.zeros(2)}), "another program"),
        (with_header({"format": 99}), "newer"),
        (with_header({"format": 1, "kind": "model"}), "damaged"),
        (with_header({"format": 1, "kind": "harmoniser"}), "holds a harmoniser"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_will_not_open_says_why(tmp_path, data, cause):
    (tmp_path / "m").write_bytes(data)
    with pytest.raises(MusicError, match=cause):
        load_model(tmp_path / "m")
