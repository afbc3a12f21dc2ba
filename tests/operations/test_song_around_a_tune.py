from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import musicrnn
from musicrnn.errors import MusicWarning, OptionError
from musicrnn.formats.abc_tunes import read_abc
from musicrnn.formats.marks import section_marks
from musicrnn.formats.messages import LYRIC, text_of
from musicrnn.parsing.forms import parse_form

VERSE = (
    '"C"E2 E D C2 G2|"Am"A2 G E C4|"F"F2 {G}F E D2 C2|"G"D6 z2|\nw:One lit-tle line to sing * * *\n'
)
CHORUS = '"F"A2 c2 c3 A|"C"G2 E2 G4|"G"B2 A G D2 E D|"C"C6 z2|\n'
TUNE = read_abc(f"X:1\nM:4/4\nL:1/8\nK:C\n{VERSE * 2}{CHORUS * 2}")
BAR = 4 * TUNE.ticks_per_quarter


def cut(timed, first, bars):
    return [(at - first * BAR, *rest) for at, *rest in timed if 0 <= at - first * BAR < bars * BAR]


def notes(track):
    return [(n.start_tick, n.end_tick - n.start_tick, n.pitch, n.velocity) for n in track.notes]


def words(track):
    return [(event.tick, text) for event in track.events if (text := text_of(event, LYRIC))]


def test_the_users_bars_stay_with_their_chords_and_words_and_a_band_builds_around_them():
    form = "intro:4 verse=1-8 chorus=9-16 verse chorus bridge:8 chorus outro:4"
    song = musicrnn.arrange(TUNE, genre="pop", form=form, seed=1)
    melody, *band = song.tracks
    for first, source in (4, 0), (12, 8), (20, 0), (28, 8), (44, 8):
        assert cut(notes(melody), first, 8) == cut(notes(TUNE.tracks[0]), source, 8)
        assert cut(words(melody), first, 8) == cut(words(TUNE.tracks[0]), source, 8)
        assert cut(song.chords, first, 8) == cut(TUNE.chords, source, 8)
    assert [at // BAR for at, _ in section_marks(song)] == [0, 4, 12, 20, 28, 36, 44, 52]
    bridge = cut(notes(melody), 36, 8)
    assert len(bridge) > 12 and all(60 <= pitch <= 72 for _, _, pitch, _ in bridge)
    assert [track.name for track in band][-2:] == ["Bass", "Drums"]
    played = [note for track in band for note in notes(track)]
    assert all(cut(played, bar, 1) for bar in range(56))
    assert len(cut(played, 12, 8)) > len(cut(played, 4, 8))


def test_a_section_changes_key_with_its_band():
    song = musicrnn.arrange(TUNE, form="verse=1-4 chorus=9-12 chorus:+2", seed=1)
    first, second = (cut(notes(song.tracks[0]), bar, 4) for bar in (4, 8))
    assert [(*note[:2], note[2] + 2) for note in first] == [note[:3] for note in second]
    bass = next(track for track in song.tracks if track.name == "Bass")
    assert [cut(notes(bass), bar, 1)[0][2] % 12 for bar in (4, 8)] == [5, 7]


def test_a_form_without_bars_says_how_it_divided_the_file():
    with pytest.warns(MusicWarning, match="verse=1-8 chorus=9-16"):
        song = musicrnn.arrange(TUNE, form="song", seed=1)
    assert cut(notes(song.tracks[0]), 12, 8) == cut(notes(TUNE.tracks[0]), 8, 8)


def test_a_chart_gains_chords_in_its_new_sections():
    chart = replace(TUNE, tracks=())
    song = musicrnn.arrange(chart, form="verse=1-4 bridge:4 verse", seed=1)
    assert cut(song.chords, 8, 4) == cut(TUNE.chords, 0, 4) and cut(song.chords, 4, 4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"form": "verse=1-40"}, "only 16 bars"), ({"form": "verse=8-1"}, "not a stretch"),
        ({"form": "verse=1-8:4"}, "8 bars of the file"), ({"form": "verse=1-8:Am"}, "mode"),
        ({"form": "verse=1-8", "repeat": 2}, "Give one"),
    ],
)  # fmt: skip
def test_a_form_that_cannot_be_is_refused(options, cause):
    with pytest.raises(OptionError, match=cause):
        musicrnn.arrange(TUNE, **options)


def test_a_long_primer_is_the_verse_and_chorus_of_a_song():
    song = musicrnn.compose("song", form="song", primer=TUNE, seed=1)
    assert [name for _, name in song.sections][:4] == ["Verse", "Chorus"] * 2 and song.bars == 52
    line = [(n.onset_steps, n.pitch) for n in song.notes]
    assert [(at - 16 * 96, p) for at, p in line if 16 * 96 <= at < 32 * 96] == [
        (n.start_tick // 20, n.pitch) for n in TUNE.tracks[0].notes
    ]
    with pytest.raises(OptionError, match="arrange"):
        musicrnn.compose(form="verse=1-8 chorus")


@given(
    st.integers(1, 500), st.integers(0, 500), st.sampled_from(["=", " = ", "= bars "]),
    st.sampled_from(["-", " - ", "–", " to "]),
)  # fmt: skip
def test_bars_are_read_however_they_are_typed(first, more, equals, to):
    verse, chorus = parse_form(f"Verse{equals}{first}{to}{first + more}, chorus:+2")
    assert (verse.source, chorus.source, chorus.shift) == ((first, first + more), None, 2)
