import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from midi_builder import heard

from musicrnn.errors import UnreadableError
from musicrnn.formats.limits import MAX_FILE_BYTES, MAX_NOTES
from musicrnn.formats.scores import read_scores
from musicrnn.piece import Chord, Key, Meter, Recording

NAMES = dict(zip((60, 62, 64, 65, 67, 69, 71), "CDEFGAB", strict=True))
KERN = "**kern\n*M2/4\n*k[f#]\n8d\n=1\n4g\n[4f#\n=2\n8f#]\n8qa\n4g\n=:|!\n*-\n"


def score(data, suffix):
    (result,) = read_scores(data.encode() if isinstance(data, str) else data, suffix)
    if isinstance(result, UnreadableError):
        raise result
    return result


def abc(body, header="M:2/4\nL:1/4\nK:C"):
    return score(f"X:1\nT:Tune\n{header}\n{body}\n", ".abc")


def letters(source):
    return "".join(NAMES[pitch] for *_, pitch in heard(source))


def note(step, length=1, more="", before=""):
    pitch = f"<pitch><step>{step}</step><octave>4</octave></pitch>"
    return f"<note>{before}{pitch}<duration>{length}</duration>{more}</note>"


def direction(content):
    return f"<direction><direction-type>{content}</direction-type></direction>"


def barline(side, content):
    return f'<barline location="{side}">{content}</barline>'


def musicxml(*bars, attributes=""):
    time = "<time><beats>2</beats><beat-type>4</beat-type></time>"
    opening = f"<attributes><divisions>1</divisions>{time}{attributes}</attributes>"
    measures = "".join(
        f'<measure number="{i}">{opening * (i == 1)}{bar}</measure>'
        for i, bar in enumerate(bars, 1)
    )
    parts = '<part-list><score-part id="P"><part-name>Alto</part-name></score-part></part-list>'
    return f'<score-partwise>{parts}<part id="P">{measures}</part></score-partwise>'


def zipped(content):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("score.xml", content)
    return data.getvalue()


@pytest.mark.parametrize(
    ("body", "played"),
    [
        ("|:C2|D2:|E2|", "CDCDE"),
        ("C2|D2::E2|F2:|", "CDCDEFEF"),
        ("C2:|D2:|", "CCDD"),
        ("C2||D2|E2:|", "CDEDE"),
        ("|:C2|1D2|E2:|2F2||G2:|", "CDECFGG"),
        ("|:C2|[1,2 D2:|[3 E2|]", "CDCDCE"),
        ("|:C2|[1 D2:|E2|]", "CDCE"),
        ("|:C2|D2|", "CD"),
        ('|:C2 !fine!:|D2 "D.C. al Fine"|]', "CCDC"),
        ('C2|!segno!D2|E2 !coda!|F2 "D.S."||!coda!G2|]', "CDEFDEG"),
        ('C2|D2 "D.C."|]', "CD"),
    ],
)
def test_repeats_are_played_as_a_musician_would(body, played):
    assert letters(abc(body)) == played


def test_pickup_ends_its_bar_and_short_bars_join_at_a_repeat():
    result = abc("G|C2|D:|")
    assert [onset for onset, *_ in heard(result)] == [1, 2, 4, 5, 6, 8]
    assert result.meters == ((0, Meter(2, 4)),)


def test_pickup_after_a_full_last_bar_takes_its_time_from_the_last_note():
    assert heard(abc("G|C2:|")) == [(1, 1, 67), (2, 1, 60), (3, 1, 67), (4, 2, 60)]


def test_short_last_bar_is_filled_before_a_section_with_no_pickup():
    assert [onset for onset, *_ in heard(abc("G|C2|D||E2|F2|"))] == [1, 2, 4, 6, 8]


def test_miscounted_bar_does_not_move_later_bar_lines():
    meters = abc("C2|DEF|G2|A2|").meters
    assert meters == ((0, Meter(2, 4)), (960, Meter(3, 4)), (2400, Meter(2, 4)))


@pytest.mark.parametrize(
    ("body", "notes"),
    [
        ("^F F|F2|", [(0, 1, 66), (1, 1, 66), (2, 2, 65)]),
        ("^F2-|F F|", [(0, 3, 66), (3, 1, 65)]),
        ("C-D|", [(0, 1, 60), (1, 1, 62)]),
        ('{AB}HC ">"!trill!~D|', [(0, 1, 60), (1, 1, 62)]),
        ("(C>)(.D)|", [(0, 1.5, 60), (1.5, 0.5, 62)]),
        ("C->C|", [(0, 2, 60)]),
        ("(3C/D/E/ F|", [(0, 1 / 3, 60), (1 / 3, 1 / 3, 62), (2 / 3, 1 / 3, 64), (1, 1, 65)]),
        ("C x|Z2|[K:G]F2|", [(0, 1, 60), (6, 2, 66)]),
        ("[C-E-][CE]|", [(0, 2, 60), (0, 2, 64)]),
        ("E2 & C2|D2|", [(0, 2, 60), (0, 2, 64), (2, 2, 62)]),
        ("C2|\n% remark\nw: a bad face\nD2|\n\nA faded edge.", [(0, 2, 60), (2, 2, 62)]),
    ],
)
def test_abc_sounds_as_written(body, notes):
    assert heard(abc(body)) == notes


def test_abc_voices_that_take_turns_on_the_page_sound_together():
    result = abc("[V:S]E2|\n[V:B]C2|\nV:S\nF2|\nV:B\nD2|", "L:1/4\nM:2/4\nV:S name=Top\nV:B\nK:C")
    assert [track.name for track in result.tracks] == ["Top", ""]
    assert heard(result) == [(0, 2, 60), (0, 2, 64), (2, 2, 62), (2, 2, 65)]


def test_abc_chords_key_and_tempo_are_kept_and_are_not_notes():
    result = abc('"Dm"D "Bb7/F"F|', "M:2/4\nL:1/4\nQ:1/4=100\nK:Ddor")
    assert result.chords == ((0, Chord(2, "m")), (480, Chord(10, "7", 5)))
    assert (result.keys, result.tempos) == (((0, Key(2, "dorian")),), ((0, 600_000),))
    assert letters(result) == "DF"


def test_bad_abc_tune_spoils_no_other_in_a_windows_file():
    text = "\ufeffX:1\r\nT:No key\r\nCD|\r\n\r\nX:2\r\nT:Good\r\nK:C\r\nCD|\r\n"
    bad, good = read_scores(text.encode(), ".abc")
    assert "K:" in str(bad)
    assert (good.title, letters(good)) == ("Good", "CD")


def test_kern_has_its_pickup_ties_and_repeat_but_no_grace_note():
    once = [(1.5, 0.5, 62), (2, 1, 67), (3, 1.5, 66), (4.5, 1, 67)]
    assert heard(score(KERN, ".krn")) == once + [(at + 4, *rest) for at, *rest in once]


def test_musicxml_endings_and_da_capo_are_followed():
    first, second = (f'<ending number="{n}" type="%s"/>' for n in (1, 2))
    text = musicxml(
        note("C", 2),
        barline("left", first % "start")
        + note("D", 2)
        + barline("right", first % "stop" + '<repeat direction="backward"/>'),
        barline("left", second % "start")
        + note("E", 2)
        + direction("<words>Fine</words>")
        + barline("right", second % "stop"),
        note("F", 2) + direction("<words>D.C. al Fine</words>"),
    )
    assert letters(score(text, ".musicxml")) == "CDCEFCE"


def test_musicxml_song_has_its_voice_dynamics_ties_and_chords():
    harmony = "<harmony><root><root-step>A</root-step></root><kind>minor</kind></harmony>"
    text = musicxml(
        direction("<dynamics><p/></dynamics>")
        + harmony
        + note("C", more="<lyric><text>la</text></lyric>")
        + note("D", more='<tie type="start"/>'),
        note("D", more='<tie type="stop"/>') + direction("<dynamics><f/></dynamics>") + note("E"),
    )
    result = score(zipped(text), ".mxl")
    assert heard(result) == [(0, 1, 60), (1, 2, 62), (3, 1, 64)]
    assert [n.velocity for n in result.tracks[0].notes] == [49, 49, 96]
    assert (result.tracks[0].name, result.chords) == ("Alto (voice)", ((0, Chord(9, "m")),))


def test_both_staves_of_a_piano_are_read():
    back = "<backup><duration>2</duration></backup>"
    bar = note("G", 2, "<staff>1</staff>") + back + note("C", 2, "<staff>2</staff>")
    result = score(musicxml(bar, attributes="<staves>2</staves>"), ".xml")
    assert [[n.pitch for n in track.notes] for track in result.tracks] == [[67], [60]]


def test_transposing_instrument_is_read_at_its_sounding_pitch():
    down = "<transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose>"
    assert letters(score(musicxml(note("D", 2), attributes=down), ".xml")) == "C"


@pytest.mark.parametrize(
    ("make", "suffix", "cause"),
    [
        (lambda: zipped(bytes(MAX_FILE_BYTES + 1)), ".mxl", "unpacks to"),
        (lambda: "<note></note>" * (MAX_NOTES + 1), ".xml", "too many notes"),
        (lambda: "K:C\n" + "C" * (MAX_NOTES + 1), ".abc", "too many notes"),
        (lambda: "K:C\nC|" + "Z9999|" * 99, ".abc", "too long"),
        (lambda: "**kern\n" + "4c\n" * (MAX_NOTES + 1), ".krn", "too many notes"),
        (lambda: "M:99999999/4\nK:C\nC", ".abc", "not a meter"),
        (lambda: KERN.replace("M2", "M99999999"), ".krn", "too many beats"),
        (lambda: "<playlist/>", ".xml", "not a MusicXML score"),
        (lambda: musicxml(note("C"))[:-40], ".xml", "not readable as MusicXML"),
    ],
)
def test_hopeless_score_is_refused_with_its_cause(make, suffix, cause):
    with pytest.raises(UnreadableError, match=cause):
        score(make(), suffix)


@settings(max_examples=100)
@given(st.text("CDef^_,'2/|:[]1(3>-z&Z\"{}! \nKV", max_size=40))
def test_any_abc_gives_notes_in_order_or_our_own_error(body):
    for result in read_scores(f"X:1\nM:3/4\nK:D\n{body}".encode(), ".abc"):
        assert isinstance(result, Recording | UnreadableError)
        if isinstance(result, Recording):
            quarters = result.end_tick / result.ticks_per_quarter
            assert all(0 <= at < at + length <= quarters + 1e-9 for at, length, _ in heard(result))


def transposed(semitones, fifths=None):
    key = "" if fifths is None else f"<key><fifths>{fifths}</fifths></key>"
    return f"{key}<transpose><chromatic>{semitones}</chromatic></transpose>"


def test_key_and_chords_move_with_a_transposition_that_changes():
    harmony = "<harmony><root><root-step>A</root-step></root><kind>major</kind></harmony>"
    change = f"<attributes>{transposed(-2, 1)}</attributes>"
    bars = harmony + note("A", 2), change + harmony + note("A", 2)
    result = score(musicxml(*bars, attributes=transposed(-9, 3)), ".xml")
    assert (letters(result), result.chords) == ("CG", ((0, Chord(0)), (960, Chord(7))))
    assert result.keys == ((0, Key(0)), (960, Key(5)))


@pytest.mark.parametrize(
    ("silent", "warning"),
    [(note("E", before="<cue/>"), "cue"), (note("B", more="<notehead>slash</notehead>"), "slash")],
)
def test_cues_and_slashes_take_time_and_make_no_sound(silent, warning):
    result = score(musicxml(silent + note("C")), ".xml")
    assert heard(result) == [(1, 1, 60)]
    assert warning in result.warnings[0]


def test_direction_inside_a_chord_does_not_split_it():
    loud = direction("<dynamics><f/></dynamics>")
    result = score(musicxml(note("C") + loud + note("E", before="<chord/>") + note("G")), ".xml")
    assert heard(result) == [(0, 1, 60), (0, 1, 64), (1, 1, 67)]
    assert {n.velocity for n in result.tracks[0].notes} == {96}


@pytest.mark.parametrize("rest", ['<rest measure="yes"/>', "<rest/>"])
def test_whole_bar_rest_of_another_part_does_not_move_a_pickup(rest):
    other = f'<part id="Q"><measure><note>{rest}<duration>2</duration></note></measure></part>'
    text = musicxml(note("G"), note("C", 2)).replace("</part>", f"</part>{other}")
    assert heard(score(text, ".xml")) == [(1, 1, 67), (2, 2, 60)]


@pytest.mark.parametrize(
    ("sounds", "played"),
    [
        (['fine="yes"', 'dacapo="yes"', ""], "CDC"),
        (['tocoda="a"', 'dacapo="yes"', 'coda="a"'], "CDCE"),
        (["", 'segno="s" fine="yes"', 'dalsegno="s"'], "CDED"),
    ],
)
def test_jumps_are_followed_by_their_sounds(sounds, played):
    bars = (f"{note(step, 2)}<sound {sound}/>" for step, sound in zip("CDE", sounds, strict=True))
    assert letters(score(musicxml(*bars), ".xml")) == played


def test_tempo_is_read_from_a_sound_or_a_metronome_mark():
    mark = "<metronome><beat-unit>half</beat-unit><per-minute>c. 50</per-minute></metronome>"
    text = musicxml('<sound tempo="60"/>' + note("C") + direction(mark) + note("D"))
    assert score(text, ".xml").tempos == ((0, 1_000_000), (480, 600_000))


def test_drums_that_name_no_sound_are_told_by_their_places():
    place = "<display-step>{}</display-step><display-octave>{}</display-octave>"
    stroke = f"<note><unpitched>{place}</unpitched><duration>1</duration></note>"
    result = score(musicxml(stroke.format(*"F4") + stroke.format(*"C5")), ".xml")
    assert [(n.pitch, n.is_drum) for n in result.tracks[0].notes] == [(36, True), (38, True)]
    assert "guessed" in result.warnings[0]


@pytest.mark.parametrize("names", ['*I"Bass\t*\t*I"Soprano', "*Ibass\t*\t*Isoprn"])
def test_kern_parts_have_their_names(names):
    rows = ["**kern\t**text\t**kern", "*ICvox\t*\t*ICvox", names, "1C\tla\t1cc", "*-\t*-\t*-"]
    result = score("\n".join(rows), ".krn")
    assert [(t.name, t.notes[0].pitch) for t in result.tracks] == [("Soprano", 72), ("Bass", 48)]
    assert not result.warnings


ELEMENTS = [
    note("C"), note("E", 3, '<tie type="start"/><voice>2</voice>'), note("G", before="<chord/>"),
    note("D", 0), note("A", -1), note("B", "", "<staff>2</staff>"), note("F", before="<grace/>"),
    "<backup><duration>5</duration></backup>", "<forward><duration>1</duration></forward>",
    "<note><rest/><duration>2</duration></note>", "<note><unpitched/><duration>1</duration></note>",
    "<attributes><divisions>0</divisions><time><senza-misura/></time></attributes>",
    f"<attributes><divisions>3</divisions>{transposed(90, -9)}</attributes>", "<harmony/>",
    barline("right", '<ending number="1-3" type="start"/><repeat direction="backward" times="x"/>'),
    '<sound dacapo="yes" tempo="0"/>', direction("<coda/>"), direction("<metronome/>"),
]  # fmt: skip


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(ELEMENTS), max_size=6).map("".join), max_size=5))
def test_any_musicxml_gives_notes_within_its_bars(bars):
    result = score(musicxml(*bars), ".xml")
    quarters = result.end_tick / result.ticks_per_quarter
    assert all(0 <= at < at + length <= quarters + 1e-9 for at, length, _ in heard(result))
