"""PDF books, lead sheets, titles, lyrics and grace notes."""

from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader

import musicrnn
from musicrnn.cli import main
from musicrnn.errors import OptionError
from musicrnn.formats.abc_tunes import read_abc
from musicrnn.formats.kern import read_kern
from musicrnn.formats.messages import LYRIC, text_of
from musicrnn.formats.midi import midi_bytes, read_midi
from musicrnn.formats.musicxml import read_musicxml
from musicrnn.rendering.notation.sounds import instrument_sound, short_name

ABC = """X:1
T:Morning
M:4/4
L:1/4
K:G
|:"G"{A}G A B G|"C"{de}c2 "D"A2|"G"B {^c}d B G|"D"A2 "G"G2:|
w:Wa-ken, all ye sleep-ers, see the * sun a-rise
w:O-pen ev-’ry win-dow, lift your * heav-y eyes
"""


def run(*words):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 0, result.output


def score_of(music, tmp_path, **options):
    musicrnn.write(music, tmp_path / "score.musicxml", **options)
    return ElementTree.parse(tmp_path / "score.musicxml").getroot()


def sung(score):
    return [(lyric.findtext("text"), lyric.findtext("syllabic")) for lyric in score.iter("lyric")]


def graces(score):
    notes = (note for note in score.iter("note") if note.find("grace") is not None)
    return [note.findtext(".//step") + "#" * int(note.findtext(".//alter")) for note in notes]


@pytest.mark.parametrize(("paper", "width"), [("a4", 595), ("Letter", 612)])
def test_a_batch_is_one_book_of_numbered_pages(tmp_path, paper, width):
    book = tmp_path / "book.pdf"
    run("compose", "-m", "piano", "--grade", 1, "-n", 7, "--seed", 1, "--paper", paper, "-o", book)
    pages = PdfReader(book).pages
    texts = [page.extract_text() for page in pages]
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".mid"] * 7 + [".pdf"]
    assert round(float(pages[0].mediabox.width)) == width
    assert len(pages) > 1 and [text.split()[-1][-1] for text in texts][:2] == ["1", "2"]
    assert all(f"{number}. Grade 1 Study" in "".join(texts) for number in range(1, 8))


def test_a_title_stays_text_in_every_format(tmp_path):
    title = '#read("x") <b>$&</b>'
    for suffix in "pdf", "musicxml":  # the PDF has its MIDI file beside it
        run("compose", "--bars", 4, "--seed", 1, "--title", title, "-o", tmp_path / f"a.{suffix}")
    assert read_midi((tmp_path / "a.mid").read_bytes()).title == title
    assert read_musicxml((tmp_path / "a.musicxml").read_bytes()).title == title
    assert title in PdfReader(tmp_path / "a.pdf").pages[0].extract_text()
    assert musicrnn.compose(key="Bb", meter="6/8", seed=7).title == "Jig in B flat major, No. 7"


@pytest.mark.parametrize(
    "edit",
    [
        lambda tune: musicrnn.arrange(tune, seed=1),
        lambda tune: musicrnn.harmonize(tune, keep_chords=True),
        lambda tune: musicrnn.rework(tune, bars="4", keep="rhythm", seed=1),
        lambda tune: musicrnn.arrange(tune, genre="pop", count_in=1, seed=1),
    ],
)  # fmt: skip
def test_lyrics_and_grace_notes_last_through_an_edit_and_a_midi_file(edit, tmp_path):
    saved = read_midi(midi_bytes(edit(read_abc(ABC))))
    score = score_of(saved, tmp_path)
    assert sung(score)[:3] == [("Wa", "begin"), ("ken,", "end"), ("all", "single")]
    assert len(sung(score)) == 22 and sung(score)[-1] == ("eyes", "single")
    assert graces(score) == ["A", "D", "E", "C#"] * 2
    again = score_of(read_musicxml((tmp_path / "score.musicxml").read_bytes()), tmp_path)
    assert (sung(again), graces(again)) == (sung(score), graces(score))


def test_grace_notes_sound_in_a_midi_file_and_go_with_a_note_that_is_replaced(tmp_path):
    import mido

    tune = read_abc(ABC)
    musicrnn.write(tune, tmp_path / "a.mid")
    struck = [m.note for m in mido.MidiFile(tmp_path / "a.mid") if m.type == "note_on"]
    assert struck[4:7] == [74, 76, 72]
    assert read_midi((tmp_path / "a.mid").read_bytes()).tracks[0].notes == tune.tracks[0].notes
    reworked = musicrnn.rework(tune, bars="2-3", seed=1)
    assert graces(score_of(reworked, tmp_path)) == ["A", "A", "D", "E", "C#"]


def test_kern_keeps_them_too(tmp_path):
    kern = "**kern\t**text\n*M2/4\t*\n=1\t=1\n4c\tGlo-\n8eq\t.\n4d\t-ry\n=2\t=2\n2c\tbe\n*-\t*-\n"
    score = score_of(read_kern(kern), tmp_path)
    assert [text for text, _ in sung(score)] == ["Glo", "ry", "be"] and graces(score) == ["E"]


@given(st.text("ab -_*|~\\", max_size=30))
def test_any_line_of_words_leaves_the_notes_alone(words):
    plain, tune = (read_abc(f"X:1\nK:C\nCD z E|[CE]F2 G|\n{line}") for line in ("", f"w:{words}"))
    assert tune.tracks[0].notes == plain.tracks[0].notes
    starts = {note.start_tick for note in tune.tracks[0].notes}
    assert {event.tick for event in tune.tracks[0].events if text_of(event, LYRIC)} <= starts


def test_a_lead_sheet_has_one_staff_with_chords_sections_and_words(tmp_path):
    song = musicrnn.arrange(read_abc(ABC), form="intro:2 verse=1-4 chorus:4", seed=1)
    score = score_of(song, tmp_path, lead_sheet=True, transpose="alto sax")
    assert len(score.findall("part")) == 1 and score.findtext(".//fifths") == "4"
    assert [mark.text for mark in score.iter("rehearsal")] == ["Intro", "Verse", "Chorus"]
    assert len(sung(score)) == 11 and len(score.findall(".//harmony")) > 6
    with pytest.raises(OptionError, match="no score"):
        musicrnn.write(song, tmp_path / "a.mp3", lead_sheet=True)


@pytest.mark.parametrize(
    ("typed", "fifths"), [("trumpet", 3), ("for Bb", 3), ("E-flat instrument", 4), ("Bb", -2)]
)
def test_a_copy_is_transposed_for_its_player(tmp_path, typed, fifths):
    assert score_of(read_abc(ABC), tmp_path, transpose=typed).findtext(".//fifths") == str(fifths)


def test_a_chart_and_a_backing_track_print_as_slashes(tmp_path):
    (tmp_path / "chart.txt").write_text("| C | Am F | G7 | C |")
    backing = musicrnn.arrange(tmp_path / "chart.txt", seed=1)
    for score in (
        score_of(tmp_path / "chart.txt", tmp_path), score_of(backing, tmp_path, lead_sheet=True)
    ):  # fmt: skip
        assert [head.text for head in score.iter("notehead")] == ["slash"] * 16
        assert [step.text for step in score.iter("root-step")] == list("CAFGC")


def test_instruments_and_drums_are_named_in_full(tmp_path):
    piece = musicrnn.compose(genre="rock", instrument="mandolin", bars=4, seed=1)
    score = score_of(piece, tmp_path)
    sounds = {
        i.findtext("instrument-name"): i.findtext("instrument-sound")
        for i in score.iter("score-instrument")
    }
    assert sounds["Mandolin"] == "pluck.mandolin" and sounds["Bass Drum"] == "drum.group.set"
    assert [instrument_sound(p, "") for p in (33, 56, 65, 73, 127)] == [
        "pluck.bass.electric", "brass.trumpet", "wind.reed.saxophone.alto", "wind.flutes.flute",
        "effect.gunshot",
    ]  # fmt: skip
    assert (short_name("Electric Bass (finger)"), short_name("String Ensemble 1")) == (
        "El. Bass",
        "Strings 1",
    )
