import random
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from musicrnn import load_model
from musicrnn.errors import OptionError
from musicrnn.harmony import PATTERNS
from musicrnn.nn.tagger import TaggerSettings, TaggerSize
from musicrnn.operations.compose import prepare
from musicrnn.requests import lexicon, templates
from musicrnn.requests.labeller import Labeller, Recipe, train
from musicrnn.requests.meanings import combine
from musicrnn.requests.numbers import duration_s, numbers
from musicrnn.requests.understanding import MAX_CHARACTERS, TAGGER_PATH, label, understand


@pytest.mark.parametrize(
    ("request_", "options"),
    [
        ("in A minor", {"key": "A minor"}),
        ("in a minor key", {"key": "minor"}),
        ("64 bars at 120", {"bars": 64, "tempo": 120}),
        ("120 bars at 64", {"bars": 120, "tempo": 64}),
        ("from C4 up to G5", {"range": "C4:G5"}),
        ("flute over guitar", {"instrument": "flute,guitar", "accompany": "auto"}),
        ("guitar under flute", {"instrument": "flute,guitar", "accompany": "auto"}),
        ("three 8-bar tunes in 3/4", {"count": 3, "bars": 8, "meter": "3/4"}),
        ("a thirty two bar tune", {"bars": 32}),
    ],
)
def test_neighbours_decide_a_words_role(request_, options):
    assert understand(request_).options == options


@pytest.mark.parametrize(
    ("request_", "options"),
    [
        ("a battle loop with a 4 bar intro", {"intro": 4, "bars": None, "loop": True}),
        ("a 16 bar loop with an intro of two bars", {"intro": 2, "bars": 16}),
        ("a rock song with an 8 bar verse and an 8 bar chorus", {"bars": None, "genre": "rock"}),
        ("a blues, three times through", {"repeat": 3, "count": None}),
    ],
)
def test_a_number_belongs_to_what_it_counts(request_, options):
    understood = understand(request_).options
    assert {name: understood.get(name) for name in options} == options


def test_sections_that_are_named_make_a_form():
    assert "verse:8 chorus:4" in understand("an 8 bar verse and a 4 bar chorus").options["form"]
    assert "bridge" in understand("a pop song with verse, chorus and bridge").options["form"]


@pytest.mark.parametrize("key", ["F♯ minor", "f#m", "F sharp minor", "F-sharp MINOR", "f# minr"])
def test_a_key_is_read_however_it_is_typed(key):
    assert understand(f"a tune in {key}").options == {"key": "F# minor"}


def test_typos_mean_what_the_right_words_mean():
    right = understand("a waltz for clarinet, 24 measures")
    assert understand("a wlatz for clarinnet, 24 mesures") == right


def test_what_is_stated_beats_a_mood_or_a_dance():
    assert understand("a sad waltz").options.keys() == {"key", "meter", "tempo"}
    options = understand("a sad waltz in G major, 6/8, at 150").options
    assert options == {"key": "G major", "meter": "6/8", "tempo": 150}


def test_a_pace_is_judged_against_the_dance():
    slow, plain, fast = (
        understand(f"a {pace} jig").options["tempo"] for pace in ("slow", "", "fast")
    )
    assert slow < plain < fast


def test_a_beat_other_than_the_quarter_is_converted():
    assert understand("dotted quarter = 60").options == {"tempo": 90}


@pytest.mark.parametrize(
    "denial",
    [
        "no accompaniment",
        "without any guitar chords",
        "I don't want any kind of accompaniment",
        "accompaniment is not needed",
        "no reverb or chords",
        "it doesn't have to loop",
        "loop: no",
        "not in D minor",
        "anything but piano",
        "not a waltz",
    ],
)
def test_what_is_denied_is_not_set(denial):
    assert understand(f"flute, {denial}").options == {"instrument": "flute"}


def test_a_denial_reaches_no_further_than_its_phrase():
    assert understand("no pickup in G major").options == {"pickup": False, "key": "G major"}
    assert understand("no more than 16 bars").options == {"bars": 16}


def test_not_too_fast_is_slower_than_the_mood_would_be():
    tempo = understand("happy but not too fast").options["tempo"]
    assert understand("slow").options["tempo"] < tempo < understand("happy").options["tempo"]


def test_an_open_end_of_a_range_is_the_instruments():
    assert understand("violin, nothing above A5").options["range"] == "G3:A5"
    assert understand("violin, nothing below D4").options["range"] == "D4:C7"


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_patterns_own_name_picks_it(pattern):
    words = "block chords" if pattern == "block" else f"{pattern.title()} bass"
    options = understand(f"a tune with {words}").options
    assert options["accompany"] == pattern and "instrument" not in options


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("starting with C4 E4 G4", {"primer": "C4 E4 G4"}),
        ("that begins on the notes c4, e4 and g4:2", {"primer": "c4 e4 g4:2"}),
        ("starting on D5", {"primer": "D5"}),
        ('opening notes: "F♯4-A4", from D4 to D6', {"primer": "F#4 A4", "range": "D4:D6"}),
        ("opening with C4:1/2 r:0.5 G4 3/4", {"primer": "C4:1/2 r:0.5 G4", "meter": "3/4"}),
        ("starting at C4 going up to G5", {"range": "C4:G5"}),
    ],
)
def test_opening_notes_are_a_primer_and_no_range(words, options):
    understood = understand(f"8 bars {words}")
    assert (understood.options, understood.unused) == ({"bars": 8} | options, ())
    prepare(understood.options)


@pytest.mark.parametrize(
    ("words", "notes"),
    [
        ("ending on", "C4"),
        ("using", "C4 E4 G4"),
        ("starting with", "C E G"),
        ("starting with", "C7 F7 G7"),
        ("over", "Am F C G"),
        ("not starting with", "C4 E4"),
    ],
)
def test_other_runs_of_notes_set_nothing_and_are_named(words, notes):
    understood = understand(f"8 bars {words} {notes}")
    assert understood.options == {"bars": 8} and notes in understood.unused[0]


def test_unused_words_are_named_as_typed():
    understood = understand("Please write a jig like Mozart, with heavy reverbb, for theremin")
    assert understood.unused == ("Mozart", "heavy reverbb", "theremin")
    assert understand("Could you write me a slow waltz in D minor, please?").unused == ()


def test_options_that_would_clash_are_not_both_given():
    understood = understand("16 bars, 30 seconds")
    assert (understood.options, understood.unused) == ({"bars": 16}, ("30 seconds",))
    assert understand("a hymn with piano accompaniment").options == {
        "model": "hymn",
        "instrument": "piano",
    }
    assert understand("a short tune in ABA form").options["bars"] % 3 == 0


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ("", "nothing here"),
        ("a minor change", "nothing here"),
        ("tell me a joke", "nothing here"),
        ("медленный вальс 3/4", "Latin script"),
        ("jig " * MAX_CHARACTERS, "1,000 is the most"),
    ],
    ids=["empty", "decoy", "chat", "script", "length"],
)
def test_a_refusal_gives_its_cause_and_examples(request_, cause):
    with pytest.raises(OptionError, match=f'{cause}.*Try "a slow waltz'):
        understand(request_)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("thirty two", [32]),
        ("six eight", [6, 8]),
        ("a hundred and twenty four", [124]),
        ("one twenty", [120]),
        ("half a dozen", [6]),
        ("1,000 or 1,5", [1000, 1.5]),
    ],
)
def test_number_words_join_only_where_english_joins_them(text, found):
    assert numbers(text.split()) == found


@pytest.mark.parametrize(
    "text", ["1:30", "90 s", "1 min 30", "1.5 minutes", "a minute and a half", "1 1/2 minutes"]
)
def test_a_duration_is_read_however_it_is_said(text):
    assert duration_s(text.split()) == 90


def test_every_phrase_of_the_lexicon_gives_options_that_compose_reads():
    opened = cache(load_model)
    meanings = {id(m): m for known in lexicon.phrases().values() for m in known.values()}
    for meaning in meanings.values():
        if "lacking" in meaning.stated:
            with pytest.raises(
                OptionError, match=f"nearest is --genre {meaning.stated['nearest']}"
            ):
                combine([meaning])
            continue
        options, had_effect = combine([meaning])
        assert had_effect == [bool(meaning.stated or meaning.defaults)]
        prepare(options | {"model": opened(options.get("model", "folk"))})


PIECES = ["no", "not", "in", "a", "A'", "minor", "at", "0", "1e9", "9" * 30, "3/0", "bars", "half"]
PIECES += ["to", "C9", "b#0", "flute", "over", "or", "minutes", "1:99", "hundred", ",", "\0", "é"]
PIECES += ["starting with", "ending on", "C4", "e4:1/2", "r", "Am", "-"]


@given(st.text(max_size=60) | st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join))
def test_any_text_is_understood_or_refused_in_one_line(text):
    try:
        understood = understand(text)
    except OptionError as error:
        assert str(error).isprintable()
    else:
        assert all(words.strip() for words in understood.unused)
        assert not {"bars", "seconds"} <= understood.options.keys()


def test_the_bundled_tagger_is_small_and_up_to_date_with_the_grammar():
    assert TAGGER_PATH.stat().st_size < 1_000_000
    rng = random.Random(1)
    requests = [templates.invent(rng) for _ in range(200)]
    assert sum(label(words) == slots for words, slots in requests) >= 180


def test_a_trained_labeller_reads_context_and_survives_its_file(tmp_path):
    def sentence(text):
        return [(word,) for word in text.split()]

    sentences = [(sentence("8 bars"), ["bars", ""]), (sentence("8 bpm"), ["tempo", ""])] * 8
    recipe = Recipe(TaggerSize(0, 0, hidden=8, embedding=8), TaggerSettings(60, learning_rate=0.05))
    train(sentences, recipe, np.random.default_rng(0)).save(tmp_path / "tagger.safetensors")
    loaded = Labeller.load(tmp_path / "tagger.safetensors")
    for words, slots in sentences[:2]:
        assert [loaded.labels[i] for i in loaded.log_probabilities(words).argmax(1)] == slots


def test_a_tagger_trains_on_one_thread_so_that_a_busy_core_does_not_hold_it_up():
    threads = []

    def count_threads(progress, loss):
        threads.extend(pool["num_threads"] for pool in threadpool_info())

    recipe = Recipe(TaggerSize(0, 0, hidden=8, embedding=8), TaggerSettings(1))
    with threadpool_limits(2):
        train([([("jig",)], ["dance"])], recipe, np.random.default_rng(0), count_threads)
    assert threads == [1] * len(threadpool_info())


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            "An intense boss battle theme with drums and bass, looping",
            {"model": "band", "mood": "boss", "drums": True, "loop": True},
        ),
        ("a sad piano theme", {"model": "piano", "key": "minor"}),
        ("rock, verse and chorus, no drums", {"genre": "rock", "form": "song", "drums": False}),
        ("a jig for the tavern", {"model": "folk", "meter": "6/8"}),
        ("an irish reel with drums", {"model": "folk", "accompany": "band"}),
    ],
)
def test_scenes_genres_and_drums_reach_the_right_style(text, wanted):
    assert wanted.items() <= understand(text).options.items()
