import math
import shutil
import warnings
from unittest import mock

import numpy as np
import pytest
from tunes import song, tune, write_pieces, write_tunes

from musicrnn import MusicError, MusicWarning, OptionError, compose, evaluate, load_model, train
from musicrnn.analysis import draft
from musicrnn.analysis.similarity.fingerprints import PassageFinder
from musicrnn.encoding.encodings import encoding_named
from musicrnn.encoding.features import TARGET, Example
from musicrnn.encoding.markov import Markov
from musicrnn.nn.network import Network
from musicrnn.training import cache, corpus
from musicrnn.training.batches import Lanes
from musicrnn.training.checkpoint import checkpoint_path
from musicrnn.training.watcher import Watcher

pytestmark = pytest.mark.filterwarnings("ignore:only .* to learn from")
TINY = {"base": "scratch", "hidden": 16, "window": 16, "epochs": 4, "workers": 1}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_tunes(tmp_path_factory.mktemp("tunes"), range(20))


def weights(model):
    return model.network.parameters.weight_vector


class StopsAt(Watcher):
    def __init__(self, progress):
        self.progress = progress

    def training(self, progress, curve):
        self.should_stop = progress >= self.progress


@pytest.mark.parametrize("cell", ["lstm", "elman", "jordan"])
def test_every_cell_learns_saves_and_composes(folder, tmp_path, cell):
    model = train(folder, output=tmp_path / "m.safetensors", cell=cell, layers=2, **TINY)
    curve = model.info["curve"]
    assert model.info["bits_per_note"] == min(point[2] for point in curve) < 0.8 * curve[0][2]
    assert [path.name for path in tmp_path.iterdir()] == ["m.safetensors"]
    saved = load_model(tmp_path / "m.safetensors")
    assert compose(saved, bars=4, seed=0) == compose(model, bars=4, seed=0)


def test_the_same_seed_gives_the_same_file(folder, tmp_path):
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        train(folder, output=tmp_path / name, seed=seed, **TINY)
    a, b, c = ((tmp_path / name).read_bytes() for name in "abc")
    assert a == b != c


@pytest.mark.parametrize("workers", [1, 2])
def test_a_resumed_run_ends_on_the_weights_of_an_unbroken_one(folder, tmp_path, workers):
    options, path = TINY | {"workers": workers}, tmp_path / "m.safetensors"
    stopped = train(folder, output=path, watcher=StopsAt(0.45), **options)
    assert not stopped.info["is_finished"] and load_model(checkpoint_path(path)).corpus.profiles
    with pytest.raises(MusicError, match="--resume"):
        train(folder, output=path, **options)
    with pytest.raises(MusicError, match="not the pieces"):
        train(sorted(folder.iterdir())[1:], output=path, resume=True)
    resumed = train(folder, output=path, resume=True, **options)
    unbroken = train(folder, **options)
    np.testing.assert_array_equal(weights(resumed), weights(unbroken))
    assert resumed.info == unbroken.info


@pytest.mark.parametrize("workers", [2, 3])
def test_workers_give_one_processs_weights_within_rounding(folder, workers):
    one, two = (train(folder, **TINY | {"workers": n}) for n in (1, workers))
    np.testing.assert_allclose(weights(one), weights(two), atol=5e-3)


def test_minutes_end_a_run_before_its_first_epoch(folder, monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr("time.monotonic", lambda: float(next(ticks)))
    model = train(folder, **TINY | {"window": 1, "minutes": 0.5})
    assert model.info["is_finished"] and model.info["curve"][-1][0] < 1


def test_a_loss_that_turns_nan_stops_with_the_best_model_kept(folder, tmp_path, monkeypatch):
    learn, calls = Network.learn, iter(range(10**6))

    def failing(self, *arguments):
        if next(calls) == 10:
            self.parameters.weight_vector[:] = np.nan
        return learn(self, *arguments)

    monkeypatch.setattr(Network, "learn", failing)
    with pytest.raises(MusicError, match="best model so far"):
        train(folder, output=tmp_path / "m.safetensors", **TINY)
    assert math.isfinite(evaluate(folder, model=tmp_path / "m.safetensors").nats)


def test_a_full_disk_leaves_the_earlier_model_whole(folder, tmp_path, monkeypatch):
    path = tmp_path / "m.safetensors"
    path.write_bytes(b"earlier")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(MusicError, match="No space left"):
        train(folder, output=path, force=True, **TINY)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"earlier"


def test_one_file_is_fine_tuned_with_a_warning_and_inherits_fingerprints(folder):
    with pytest.warns(MusicWarning, match="only 1 piece"):
        model = train(folder / "tune0.mid", epochs=2)
    base = load_model(model.info["base"])
    assert model.corpus.fingerprints.filters[:-1] == base.corpus.fingerprints.filters
    tuned, before = (evaluate(folder / "tune0.mid", model=m).nats for m in (model, base))
    assert tuned < before


def test_a_model_that_knows_its_pieces_by_heart_still_does_not_copy(tmp_path):
    folder = write_tunes(tmp_path, range(2))
    model = train(folder, **TINY | {"hidden": 48, "epochs": 400})

    def longest(**controls):
        piece = compose(model, temperature=0.3, seed=0, **controls)
        return max(PassageFinder(piece.notes).longest(tune(seed).notes)[0] for seed in range(2))

    assert longest() <= 20 < longest(max_copy=1000)


def test_the_full_texture_learns_and_composes_every_part(tmp_path):
    model = train(write_tunes(tmp_path, range(3), voices=3), texture="full", **TINY)
    assert {note.part for note in compose(model, bars=2, seed=0).notes} == {0, 1, 2}
    with pytest.raises(OptionError, match="--texture full"):
        train(tmp_path, base="hymn", texture="melody")


def test_evaluate_counts_duplicates_and_its_kinds_add_up(tmp_path):
    write_tunes(tmp_path, [0])
    once = evaluate(tmp_path)
    shutil.copy(tmp_path / "tune0.mid", tmp_path / "copy.mid")
    twice = evaluate(tmp_path)
    assert (twice.pieces, twice.notes) == (2, 2 * len(tune(0).notes))
    assert twice.nats == pytest.approx(2 * once.nats, rel=1e-4)
    assert sum(twice.bits_by_kind.values()) == pytest.approx(twice.nats / twice.notes / math.log(2))


@pytest.mark.parametrize("name", ["melody", "planned"])
def test_markov_probabilities_add_up_to_one(name):
    encoding = encoding_named(name)
    first, *others = (encoding.encode(tune(seed)).example.rows for seed in range(5))
    rows, markov, total = first[:70].copy(), Markov.fit(encoding, others), 0
    for token in np.flatnonzero(encoding.allowed(rows[-1])):
        rows[-1, TARGET] = token
        total += math.exp(-markov.nats(rows)[-1])
    assert total == pytest.approx(1, abs=1e-6)


def test_lanes_read_whole_pieces_in_order_and_mostly_without_chords():
    encoding, pieces = encoding_named("melody"), []
    for length in range(3, 43):
        rows = np.zeros((length, encoding.width), np.uint8)
        rows[:, 0], rows[:, 1] = np.arange(length), length
        pieces.append(Example(rows, np.ones((length, 3), np.uint8)))
    lanes = Lanes(encoding, pieces, 4, seed=0)
    rows = np.concatenate([lanes.next_window(7) for _ in range(200)])
    assert ((rows[:-1, :, 0] + 1) % rows[:-1, :, 1] == rows[1:, :, 0]).all()
    assert set(rows[..., 1].ravel()) == set(range(3, 43))
    assert 0.05 < rows[..., encoding.variant_columns].mean() < 0.5


def test_the_cache_spares_known_files_but_not_changed_or_damaged_ones(tmp_path, monkeypatch):
    monkeypatch.setenv("MUSICRNN_CACHE", str(tmp_path / "cache"))
    folder, read, survey_file = write_tunes(tmp_path / "in", range(3)), [], corpus.survey_file
    monkeypatch.setattr(
        corpus, "survey_file", lambda p, how: read.append(p.name) or survey_file(p, how)
    )
    first = corpus.read_corpus([folder], "melody")
    read.clear()
    entry = cache.entry_path(folder / "tune1.mid", "melody", corpus.Reading(most_parts=5))
    entry.write_bytes(entry.read_bytes()[:-9])
    shutil.move(write_tunes(tmp_path / "new", [7]) / "tune7.mid", folder / "tune2.mid")
    second = corpus.read_corpus([folder], "melody")
    assert sorted(read) == ["tune1.mid", "tune2.mid"]
    same = [
        np.array_equal(a.example.rows, b.example.rows)
        for a, b in zip(first.tunes, second.tunes, strict=True)
    ]
    assert same == [True, True, False]
    monkeypatch.setattr(cache, "MAX_BYTES", 2.5 * entry.stat().st_size)
    cache.prune()
    assert 1 <= len(list(cache.cache_folder().iterdir())) <= 2


@pytest.mark.parametrize("texture", ["melody", "full"])
def test_the_beat_of_each_file_is_found_once(tmp_path, monkeypatch, texture):
    monkeypatch.setenv("MUSICRNN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(draft, "marked_key", lambda _: None)  # as if another program wrote them
    (songs := tmp_path / "songs").mkdir()
    write_pieces(songs, [song(seed, 4) for seed in range(5)])
    with mock.patch.object(draft, "fit_grid", wraps=draft.fit_grid) as fit_grid:
        for _ in range(2):
            train(songs, texture=texture, **TINY | {"epochs": 1})
    assert fit_grid.call_count == 5


def test_a_duplicate_is_never_held_out(tmp_path):
    write_tunes(tmp_path, range(10))
    shutil.copytree(tmp_path, tmp_path / "again", ignore=lambda *_: ["again"])
    with warnings.catch_warnings(action="ignore"):
        info = train(tmp_path, **TINY).info
    assert info["pieces"] + info["held_out_pieces"] == 10
