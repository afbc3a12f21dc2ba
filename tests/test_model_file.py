import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from harmonies import TWINKLE, melody

from musicrnn import Key, MusicError, compose, evaluate, load_model, read, train
from musicrnn.analysis.style.plan import BarPlan, PartPlan, Plan
from musicrnn.analysis.style.plan_reading import read_plan
from musicrnn.analysis.style.profile import Profile
from musicrnn.harmony.harmoniser import find_chords, load_harmoniser
from musicrnn.model import STYLES, model_path
from musicrnn.studio.app import create_app
from musicrnn.studio.store import Take, Version
from musicrnn.upgrades import MODEL_FORMAT, PLAN_FORMAT, TAKE_FORMAT

FORMAT_1, FORMAT_2, FORMAT_3, FORMAT_4 = (
    Path(__file__).parent / "fixtures" / f"format-{n}" for n in (1, 2, 3, 4)
)
MUSIC = dict.fromkeys((FORMAT_2, FORMAT_3, FORMAT_4), FORMAT_2 / "songs")
MUSIC[FORMAT_1] = FORMAT_1 / "tunes"


def expected(folder, name):
    return json.loads((folder / "expected.json").read_text())[name]


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        (FORMAT_1, "melody"),
        (FORMAT_1, "full"),
        (FORMAT_2, "planned"),
        (FORMAT_2, "melody"),
        (FORMAT_3, "planned"),
        (FORMAT_4, "planned"),
    ],
)
def test_a_released_model_opens_and_predicts_as_it_did(folder, name, tmp_path):
    load_model(folder / f"{name}.safetensors").save(tmp_path / "again")
    for model in folder / f"{name}.safetensors", tmp_path / "again":
        result = evaluate(MUSIC[folder], model=model)
        scores = [result.bits_per_note, result.markov_bits_per_note]
        assert scores == pytest.approx(expected(folder, name), 1e-4)
        assert compose(model, bars=2, seed=0).bars == 2


@pytest.mark.parametrize(
    ("folder", "name", "score"),
    [
        (FORMAT_1, "melody", "resumed"),
        (FORMAT_1, "full", "full resumed"),
        (FORMAT_2, "planned", "resumed"),
        (FORMAT_2, "melody", "melody resumed"),
    ],
)
def test_a_released_checkpoint_resumes(folder, name, score, tmp_path):
    shutil.copy(folder / f"{name}.checkpoint.safetensors", tmp_path)
    model = train(MUSIC[folder], output=tmp_path / f"{name}.safetensors", resume=True)
    assert model.info["bits_per_note"] == pytest.approx(expected(folder, score), 1e-2)
    assert model.info["is_finished"]


@pytest.mark.parametrize("folder", [FORMAT_1, FORMAT_2])
def test_a_released_harmoniser_finds_the_chords_that_it_did(folder):
    harmoniser = load_harmoniser(folder / "harmoniser.safetensors")
    chords = find_chords(melody(TWINKLE), harmoniser=harmoniser)
    assert " ".join(chord.symbol(Key()) for _, chord in chords) == expected(folder, "harmoniser")


def test_a_released_studio_folder_opens_whole_and_can_be_edited(tmp_path):
    shutil.copytree(FORMAT_1 / "studio", tmp_path / "studio")
    client = create_app(tmp_path).test_client()
    [take] = client.get("/api/takes").json["takes"]
    assert (take["starred"], take["version"], len(take["versions"])) == (True, 2, 2)
    assert client.patch("/api/takes/2", json={"discarded": False}).status_code == 200
    assert client.post("/api/takes/1/rework", json={"bars": "3"}).status_code == 200
    assert [len(take["versions"]) for take in client.get("/api/takes").json["takes"]] in (
        [3, 1],
        [1, 3],
    )


@pytest.mark.parametrize("number", [1, 2])
def test_a_released_take_with_chords_by_section_can_be_edited(tmp_path, number):
    shutil.copytree(FORMAT_2 / "studio", tmp_path / "studio")
    client = create_app(tmp_path).test_client()
    for route, options in ("rework", {"bars": "2-3"}), ("continue", {"bars": 2}), ("arrange", {}):
        answer = client.post(f"/api/takes/{number}/{route}", json=options)
        assert answer.status_code == 200, answer.json
    [take] = answer.json["takes"]
    assert (take["starred"], len(take["versions"])) == (number == 1, 4)
    chords = "--chords 'Am | F | Am | F | C | G | C | G'"
    assert (chords in take["versions"][1]["command"]) == (number == 1)


def test_a_plan_of_format_1_keeps_every_value():
    """The model was trained on these songs, so its plans are known without reading its bytes."""
    stored = load_model(FORMAT_2 / "planned.safetensors").corpus.profiles
    songs = [read(path, texture="full")[0] for path in MUSIC[FORMAT_2].iterdir()]
    assert not any(":" in profile.plan for profile in stored)
    assert {Plan.from_text(profile.plan) for profile in stored} <= {
        read_plan(s, is_detailed=False).plan for s in songs
    }


def test_a_stored_field_is_not_renamed_without_a_new_format():
    stored = {
        (TAKE_FORMAT, Take): "id title options versions version starred discarded seed",
        (TAKE_FORMAT, Version): "label facts sketch command parent melody",
        (MODEL_FORMAT, Profile): (
            "key meter tempo_bpm bars has_pickup voices traits circling plan source"
        ),
        (PLAN_FORMAT, Plan): "parts changes chord_lags chord_checks off_key",
        (PLAN_FORMAT, PartPlan): (
            "role program register low high density thickness polyphony legato velocity off_chord"
            " off_key bars repeats steps syncopes"
        ),
        (PLAN_FORMAT, BarPlan): (
            "relation lag onsets pitches partner is_doubling notes non_chord_notes kit kicks snares"
            " is_late breath height snare_beats"
        ),
    }
    assert [number for number, _ in stored] == [2, 2, 4, 4, 4, 4]
    for (_, kind), names in stored.items():
        assert set(kind.__annotations__) == set(names.split())


def test_a_saved_copy_of_a_bundled_style_holds_the_fingerprints_that_it_shares(tmp_path):
    (style := load_model("pop")).save(tmp_path / "copy")
    shared = load_model("base").corpus.fingerprints.filters[0]
    assert style.corpus.fingerprints.filters[0] == shared
    assert safetensors.numpy.load_file(tmp_path / "copy")["fingerprints.0"].tobytes() == shared


def test_a_network_takes_only_the_inputs_that_its_file_lists(tmp_path):
    model = load_model(FORMAT_2 / "planned.safetensors")
    layout = model.encoding.layout(("previous", "chord"))
    replace(model, layout=layout, network=layout.network(model.network.size)).save(tmp_path / "m")
    again = load_model(tmp_path / "m")
    assert again.layout.inputs == ("previous", "chord")
    assert len(again.network.parameters.weights["embedding"]) == model.encoding.tokens + 1
    assert compose(again, bars=2, seed=0).bars == 2


@pytest.mark.parametrize("name", [*STYLES, "base"])
def test_a_bundled_style_is_small_finished_and_of_its_texture(name):
    model = load_model(name)
    assert model_path(name).stat().st_size <= 5_000_000
    assert (model.texture, model.info["is_finished"]) == (STYLES.get(name, ["full"])[0], True)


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
