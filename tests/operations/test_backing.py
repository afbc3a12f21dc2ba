"""Backing tracks: for a chart, for a file that has chords, and with a melody left out."""

import random
from dataclasses import replace
from itertools import pairwise

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import musicrnn
from musicrnn import MusicWarning, OptionError, arrange, compose, harmonize, rework
from musicrnn.cli import main
from musicrnn.formats.charts.songs import read_charts
from musicrnn.formats.performing import perform
from musicrnn.formats.sources import as_recording
from musicrnn.grooves.genre import GENRES
from musicrnn.parsing.chord_symbols import parse_chord
from musicrnn.piece import NO_CHORD, Chord, Key, Note, Piece
from musicrnn.rendering.chords_alone import chart_of

BEAT, BAR = 480, 1920
BLUES = "| C7 | F7 | C7 | % |\n| F7 | % | C7 | A7 |\n| Dm7 | G7 | C7 A7 | Dm7 G7 |"
SYMBOLS = [
    "C",
    "Am7",
    "F/A",
    "G7b9",
    "Dsus4",
    "Ebmaj7#5",
    "Bm7b5",
    "G13",
    "E5",
    "Fm6",
    "D7#9",
    "Abdim7",
    "N.C.",
]


def chart(text):
    return read_charts(text)[0]


def track(recording, name):
    return next(track.notes for track in recording.tracks if track.name == name)


def sounding(notes, tick):
    return {note.pitch % 12 for note in notes if note.start_tick <= tick + 30 < note.end_tick}


def line(*pitches, steps=24):
    return Piece(tuple(Note(steps * i, steps, pitch) for i, pitch in enumerate(pitches)))


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    style=st.sampled_from([{"genre": genre} for genre in GENRES] + [{}, {"mood": "town"}] * 4),
    meter=st.sampled_from(["4/4", "4/4", "3/4", "6/8", "5/4", "2/4", "7/8"]),
)
def test_a_chart_is_played_as_it_is_written(seed, style, meter):
    rng = random.Random(seed)
    bars = (" ".join(rng.choices(SYMBOLS, k=rng.choice([1, 1, 2, 4]))) for _ in range(4))
    written = chart(f"|{meter} C | {' | '.join(bars)} | C |")
    band = arrange(written, seed=seed, **style)
    chords, bass = track(band, "Chords"), track(band, "Bass")
    assert [t.name for t in band.tracks if t.notes] == ["Chords", "Bass", "Drums"]
    assert max(note.end_tick for note in bass) == written.end_tick == band.end_tick
    for (start, chord), (end, _) in pairwise([*written.chords, (written.end_tick, None)]):
        late = start + 80 * (start % BEAT > 0)  # where a swing puts it
        heard = {n.pitch % 12 for n in chords if n.start_tick < end and n.end_tick > start}
        if chord == NO_CHORD:
            assert not sounding((*chords, *bass), late)
        else:
            assert chord.lowest in sounding(bass, start) | sounding(bass, late)
            assert heard >= set(chord.colours[:3])


def test_a_blues_is_counted_in_and_has_three_choruses_and_one_ending(tmp_path):
    (tmp_path / "blues.txt").write_text(BLUES)
    words = (
        f"arrange {tmp_path}/blues.txt --count-in 1 --repeat 3 --transpose +2 -o {tmp_path}/b.mid"
    )
    assert CliRunner().invoke(main, words.split()).exit_code == 0
    band = as_recording(tmp_path / "b.mid")
    notes = [note for track in band.tracks for note in track.notes]
    assert [(n.start_tick, n.pitch) for n in notes if n.start_tick < BAR] == [
        (BEAT * i, 37) for i in range(4)
    ]
    choruses = {
        frozenset((n.start_tick - at, n.pitch) for n in notes if at <= n.start_tick < at + 10 * BAR)
        for at in (BAR, 13 * BAR, 25 * BAR)
    }
    assert len(choruses) == 3 and band.end_tick == 38 * BAR
    bass = track(band, "Bass")
    assert [sounding(bass, bar * BAR) for bar in (1, 13, 25, 36)] == [{2}, {2}, {2}, {4}]
    assert [(n.start_tick, n.end_tick, n.pitch % 12) for n in bass if n.end_tick > 37 * BAR] == [
        (37 * BAR, 38 * BAR, 2)
    ]


def test_a_chart_that_ends_on_its_tonic_gains_no_bar():
    assert arrange(chart("| C | G7 | C |"), repeat=2).end_tick == 6 * BAR
    assert arrange(chart("| C | F | G7 |")).end_tick == 3 * BAR


def test_tempo_and_meter_stand_in_for_a_charts_own():
    band = arrange(chart("Tempo: 90\n| C | F G | C |"), tempo=150, meter="3/4", transpose="Bb")
    assert band.tempos == ((0, 400_000),) and band.end_tick == 9 * BEAT
    assert [sounding(track(band, "Bass"), beat * BEAT) for beat in (0, 3, 5)] == [{10}, {3}, {5}]
    with pytest.raises(OptionError, match="only a chord chart"):
        arrange(line(60, 62, 64, 65), meter="3/4")


def test_a_key_that_the_chords_are_plainly_not_in_is_refused():
    for call in (
        (lambda **o: compose(chords="G Em C D", **o)),
        (lambda **o: arrange(chart("| G | Em | C | D |"), **o)),
    ):
        with pytest.raises(OptionError, match=r"in G major\. Use --transpose A"):
            call(key="A")
        call(key="Em")


def test_a_backing_track_gives_its_chart_back(tmp_path):
    text = "Key: F\n[Verse]\n| F | Dm7 / / C/E |\n[Chorus]\n|3/4 Bb | N.C. | F |"
    musicrnn.write(arrange(chart(text), count_in=1, tempo=100), tmp_path / "a.mid")
    musicrnn.write(tmp_path / "a.mid", tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text() == chart_of(chart("Tempo: 100\n" + text))


def test_a_chart_can_be_heard_and_inspected_but_not_reworked(tmp_path):
    (path := tmp_path / "song.cho").write_text("| [C] | [Am] |")
    musicrnn.write(path, tmp_path / "song.mid")
    assert sounding(track(as_recording(tmp_path / "song.mid"), "Bass"), BAR) == {9}
    assert "chords: C Am" in CliRunner().invoke(main, ["inspect", str(path)]).stdout
    with pytest.raises(OptionError, match="arrange"):
        rework(path, vary=0.3)


def test_the_band_plays_through_a_melodys_rests_and_ends_on_its_chord():
    tune = line(*[60, 64, 67, 64, 65, 69, 67, 62] * 3, 64, 62, 59, 60)
    tune = tune.with_notes(note for note in tune.notes if not 8 * 24 <= note.onset_steps < 20 * 24)
    for seed in range(3):
        bass = track(arrange(tune, seed=seed), "Bass")
        assert {note.start_tick // BAR for note in bass} == set(range(7))
        assert bass[-1].pitch % 12 == 0 and bass[-1].end_tick == 7 * BAR


@pytest.mark.parametrize("late", [320, 280])
@pytest.mark.parametrize("style", [{}, {"genre": "rock"}])
def test_new_parts_swing_as_the_file_does(late, style):
    tune = perform(line(*[60, 62, 64, 67] * 8, steps=12))
    [melody] = tune.tracks

    def swung(tick):
        return tick + (late - 240) * (tick % BEAT > 0)

    notes = (
        replace(n, start_tick=swung(n.start_tick), end_tick=swung(n.end_tick)) for n in melody.notes
    )
    tune = replace(tune, tracks=(replace(melody, notes=tuple(notes)),), from_score=False)
    takes = (track(arrange(tune, seed=seed, **style), "Drums") for seed in range(3))
    places = [note.start_tick % BEAT for drums in takes for note in drums]
    assert places.count(late) >= 8 and places.count(late) > 2 * places.count(240)


@pytest.mark.parametrize("has_signatures", [True, False])
def test_new_parts_follow_a_change_of_key(has_signatures):
    phrase = [60, 64, 67, 72, 69, 65, 69, 72, 67, 71, 74, 71, 72, 67, 64, 60] * 2
    tune = perform(line(*phrase, *(pitch + 1 for pitch in phrase)))
    keys = ((0, Key()), (8 * BAR, Key(1))) if has_signatures else ()
    tune = replace(tune, keys=keys, from_score=False)
    for band in harmonize(tune), arrange(tune, add="bass,chords", seed=0):
        notes = (*track(band, "Bass"), *track(band, "Chords"))
        fits = [(n.pitch - (n.start_tick >= 8 * BAR)) % 12 in Key().scale for n in notes]
        assert sum(fits) > 0.9 * len(fits)


def test_chords_are_heard_on_every_beat_of_a_turnaround():
    struck = [
        (0, 96, "C"),
        (96, 24, "C"),
        (120, 24, "A"),
        (144, 24, "Dm"),
        (168, 24, "G"),
        (192, 96, "C"),
    ]
    notes = (Note(at, n, 60 + p) for at, n, name in struck for p in parse_chord(name).pitch_classes)
    bass = track(arrange(Piece(tuple(notes)), add="bass", seed=0), "Bass")
    assert [sounding(bass, beat * BEAT) for beat in range(4, 8)] == [{0}, {9}, {2}, {7}]


def test_chords_for_an_extension_belong_to_the_new_bars():
    tune = replace(line(*[60, 64, 67, 64] * 3), chords=((0, Chord(0)),))
    longer = rework(tune, extend=2, chords="F G", seed=0)
    assert longer.chords == ((0, Chord(0)), (3 * BAR, Chord(5)), (4 * BAR, Chord(7)))


def test_a_pattern_rests_under_no_chord_and_plays_under_an_intro():
    tune = Piece(
        tuple(Note(96 + 24 * i, 24, 72) for i in range(12)),
        chords=((0, Chord(5)), (96, Chord(0)), (288, Chord(0))), no_chords=(192,),
    )  # fmt: skip
    bass = track(harmonize(tune, keep_chords=True), "Bass")
    assert [sounding(bass, bar * BAR) for bar in range(4)] == [{5}, {0}, set(), {0}]


@pytest.mark.parametrize("style", [{}, {"genre": "funk"}, {"mood": "battle"}, {"model": "folk"}])
def test_compose_can_leave_the_melody_out(style):
    piece = compose(melody=False, chords="Am F C G", bars=4, repeat=2, count_in=1, seed=0, **style)
    assert [part.name for part in piece.parts] == ["Chords", "Bass", "Drums"]
    assert len(piece.measures) == 10 and piece.chords[-1] == (
        9 * piece.meter.bar_steps,
        Chord(9, "m"),
    )


def test_transposing_moves_the_same_piece_and_no_drum():
    plain, moved = (compose("band", drums=True, bars=2, seed=1, transpose=up) for up in (None, 3))
    ups = {
        (b.pitch - a.pitch, plain.parts[a.part].is_drum)
        for a, b in zip(plain.notes, moved.notes, strict=True)
    }
    assert ups == {(3, False), (0, True)} and moved.key == plain.key.moved(3)


def test_chords_over_lyrics_say_that_each_lasts_a_bar():
    with pytest.warns(MusicWarning, match="each chord lasts one bar"):
        arrange(chart("C  G\nsome words"))
