import math
from dataclasses import replace

import numpy as np
import pytest
from tunes import only, song, tune, write_pieces

from musicrnn import Chord, Meter, compose, evaluate, load_model, train
from musicrnn.encoding.encodings import CHORALE, encoding_named
from musicrnn.nn.network import Network
from musicrnn.training.evaluation import verdicts


def test_no_score_sees_chords_that_came_from_the_melody(tmp_path, monkeypatch):
    """Whatever the chords are, the network is shown the same."""
    shown, forward = [], Network.forward

    def watched(self, window, *arguments):
        shown.append(window.inputs.tobytes() + window.hints.tobytes())
        return forward(self, window, *arguments)

    monkeypatch.setattr(Network, "forward", watched)
    runs = []
    for root in 7, 1:
        folder = write_pieces(tmp_path / str(root), [replace(tune(0), chords=((0, Chord(root)),))])
        runs.append((evaluate(folder).nats, shown.copy()))
        shown.clear()
    assert runs[0] == runs[1] and runs[0][1]
    variants = [
        encoding_named("melody")
        .encode(replace(tune(0), chords=((0, Chord(root)),)))
        .example.variant
        for root in (7, 1)
    ]
    assert not np.array_equal(*variants)


def test_first_heard_bars_leave_out_the_repeats(tmp_path):
    piece = tune(0)  # A A B A, and both phrases end on the same bar
    result = evaluate(write_pieces(tmp_path, [piece]))
    first = [n for n in piece.notes if n.onset_steps < 4 * 96 or 8 * 96 <= n.onset_steps < 11 * 96]
    assert result.first_heard_notes == len(first)
    assert result.first_heard_bits_per_note > 1.5 * result.bits_per_note
    assert result.markov_first_heard_bits_per_note > result.markov_bits_per_note


def test_a_planned_score_pays_for_the_plan_and_the_chords(tmp_path):
    result = evaluate(write_pieces(tmp_path, [song(0)]), model="band")
    example = encoding_named("planned").encode(song(0)).example
    plan_bits = (example.form_nats + example.plan_nats) / math.log(2) / len(song(0).notes)
    assert result.notes == len(song(0).notes)
    assert result.bits_by_kind["plan"] == pytest.approx(plan_bits, rel=0.01)
    assert result.bits_by_kind["chords"] > 0
    assert sum(result.bits_by_kind.values()) == pytest.approx(result.bits_per_note)


def test_a_folder_of_songs_is_tuned_from_the_base_and_says_what_that_gained(tmp_path):
    named = [replace(song(s, 8), title="Secret title") for s in range(10)]
    path = tmp_path / "mine.safetensors"
    model = train(
        write_pieces(tmp_path / "in", named), texture="full", epochs=3, workers=1, output=path
    )
    assert model.corpus.profiles[0].plan and model.info["base"] == "base"
    outcome, test, _ = verdicts(model.info)
    assert "has learned" in outcome and "% better than the bundled model" in test
    assert model.info["bits_per_note"] < model.info["curve"][0][2]
    assert not any(word in path.read_bytes() for word in (b"Secret", b'"Keys"', b'"Lead"'))
    assert load_model(path).layout.inputs == encoding_named("planned").inputs


def test_a_run_that_learns_nothing_claims_no_gain():
    info = {"base": "base", "curve": [[0, None, 2.0]], "bits_per_note": 2.0, "held_out_pieces": 2}
    outcome, test, advice = verdicts(info)
    assert "has learned" not in outcome and "no better than" in test and "More pieces" in advice


@pytest.mark.filterwarnings("ignore:only .* to learn from")
@pytest.mark.parametrize("parts", [(3,), (0,), (0, 2)], ids=["drums", "one part", "two parts"])
def test_a_folder_of_any_parts_in_mixed_meters_trains_and_composes(tmp_path, parts):
    meters = Meter(4, 4), Meter(3, 4), Meter(7, 8), Meter(4, 2)
    pieces = [replace(only(song(s, 6), *parts), meter=meter) for s, meter in enumerate(meters)]
    model = train(write_pieces(tmp_path, pieces), texture="full", epochs=1, workers=1)
    piece = compose(model, bars=4, seed=0)
    assert model.corpus.profiles[0].plan and piece.bars == 4
    assert [part.is_drum for part in piece.parts] == [part == 3 for part in parts]


def test_voices_that_move_together_are_written_together(tmp_path):
    def chorale(seed):
        notes = [
            replace(n, part=p, pitch=n.pitch - 7 * p) for n in tune(seed).notes for p in range(4)
        ]
        return replace(tune(seed, 4), notes=tuple(notes))

    with pytest.warns(match="only 2 piece"):
        model = train(
            write_pieces(tmp_path, map(chorale, (0, 1))), texture="full", epochs=1, workers=1
        )
    assert model.encoding.name in CHORALE and model.info["base"] == "hymn"
