import random
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from midi_builder import heard

from musicrnn.errors import MusicWarning, UnreadableError
from musicrnn.formats.midi import read_midi
from musicrnn.formats.reading import pick_tune
from musicrnn.formats.scores import read_scores
from musicrnn.piece import Chord, Key, Meter, Recording


def abc(body, header="K:C"):
    (tune,) = read_scores(f"X:1\nM:4/4\nL:1/4\n{header}\n{body}\n".encode(), ".abc")
    assert isinstance(tune, Recording), tune
    return tune


def pitches(tune):
    return [pitch for *_, pitch in heard(tune)]


@pytest.mark.parametrize(
    ("field", "bpm"),
    [
        ("3/8 = 116", 174), ("1/2=60", 120), ('"Lively, 2 to the bar" 1/4=90', 90), ("96", 96),
        ('1/8=120 "Slow"', 60), ("1/4 3/8 1/4 3/8=40", 200), ("C2=50", 100), ('"Allegro"', 132),
        ("Slowly", 60), ("“Andante” 1/4 = 70", 70),
    ],
)  # fmt: skip
def test_tempo(field, bpm):
    assert abc("CDEF|", f"Q:{field}\nK:C").tempos == ((0, round(60e6 / bpm)),)


def test_tempo_changes_where_it_is_written_and_again_in_a_repeat():
    tempos = abc("|:CD[Q:1/4=60]EF:|", "Q:1/4=120\nK:C").tempos
    assert tempos == ((0, 500_000), (960, 10**6), (1920, 500_000), (2880, 10**6))


@pytest.mark.parametrize(
    ("field", "altered"),
    [
        ("HP", "C# F#"), ("Hp", "C# F#"), ("BLoc", ""), ("E locrian", "Bb"), ("none", ""),
        ("D exp _b _e ^f", "Eb F# Bb"), ("Dexp ^g", "G#"), ("D =c ^g", "F# G#"), ("g", "F#"),
        ("bb", "Eb Bb"), ("f#m", "C# F# G#"), ("B♭", "Eb Bb"), ("F♯ minor", "C# F# G#"),
        ("A MIXOLYDIAN", "C# F#"), ("G middle=d", "F#"), ("G clef=bass m=D", "F#"), ("bass", ""),
        ("Gm treble", "Eb Bb"), ("F stafflines=5", "Bb"), ("Dm=b", ""), ("Ador", "F#"),
    ],
)  # fmt: skip
def test_key(field, altered):
    tune = abc("CDEF|GAB2|", f"K:{field}")
    changes = zip("CDEFGAB", (60, 62, 64, 65, 67, 69, 71), pitches(tune), strict=True)
    assert " ".join(n + {1: "#", -1: "b"}[got - p] for n, p, got in changes if got != p) == altered
    assert not tune.warnings


@pytest.mark.parametrize(
    ("header", "body", "expected"),
    [
        ("K:G", "F[K:clef=treble+8]F[K:G]F[K:G treble]F", [66, 78, 78, 66]),
        ("V:1 clef=treble-8\nK:C", "C[V:1 clef=bass]C[K:octave=1]C[K:octave=0]C", [48, 60, 72, 60]),
        ("K:C transpose=-2", "D[K:transpose=0]D", [60, 62]),
        ("K:C", "c’ B♭ F♯ F♮", [84, 70, 66, 65]),
        ("K:C", "C4!dacoda!|D4!D.C.alcoda!||!coda!E4|]", [60, 62, 60, 64]),
        ("K:C", "C4!fine!|D4!D.C.alfine!|]", [60, 62, 60]),
        ("K:C", "C4 !segno!|D4!fine!|E4!D.S.alfine!|]", [60, 62, 64, 62]),
        ("K:C", "|:C4| 1 D4:| 2 E4|]", [60, 62, 60, 64]),
        ("K:C", "C4|\n%%begintext\nA bad cafe\n\nK:D\n%%endtext\nF4|", [60, 65]),
        ("K:C", "C4|\nw:| a bad | face\n+:|bed\nD4|", [60, 62]),
        ("K:C", "C4|\nThen play this part faster\nD4|", [60, 62]),
        ("K:C", "C2 \nD2:|", [60, 62, 60, 62]),
    ],
)
def test_pitches(header, body, expected):
    assert pitches(abc(body, header)) == expected


@pytest.mark.parametrize(
    ("field", "meter"),
    [("(2+2+3)/8", (7, 8)), ("3+2/4", (5, 4)), ("C|", (2, 2)), ("6 / 8", (6, 8)), ("c", (4, 4))],
)
def test_meter(field, meter):
    assert abc("Z2|C/", f"M:{field}\nK:C").meters == ((0, Meter(*meter)),)


def test_spaces_before_lengths_change_nothing():
    assert heard(abc("c 3/2 d /2 [CE] 2|z 3 G,|")) == heard(abc("c3/2d/2[CE]2|z3G,|"))


def test_chords_as_people_type_them_sound_where_the_notes_do():
    tune = abc('“B♭”C"F♯m7/C♯"D"^Bad"E"(G9)"F|"A(D)"G"Fine print"A', "K:C transpose=2")
    assert [c for _, c in tune.chords] == [Chord(0), Chord(8, "m7", 3), Chord(9, "9"), Chord(11)]
    assert (tune.keys, len(heard(tune))) == (((0, Key(2)),), 6)


@pytest.mark.parametrize(
    ("header", "body", "warning"),
    [
        ("Q:As you like\nK:C", "C", "Q:As you like"), ("K:Es", "C", "K:Es"),
        ("M:waltz\nK:C", "C", "M:waltz"), ("P:AAB\nK:C", "C", "P:AAB"),
        ("K:C", "C ?D|", '"?"'), ("K:C", 'C"D.C."|', "D.C."),
    ],
)  # fmt: skip
def test_what_is_skipped_is_said(header, body, warning):
    (said,) = abc(body, header).warnings
    assert warning in said


@pytest.mark.parametrize("charset", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_joined_files_are_two_tunes_in_any_encoding(charset):
    tunes = [f"X:1\r\nT:Bourrée à {title}\r\nK:C\r\n“C”CDEF|\r\n" for title in ("un", "deux")]
    read = read_scores(b"".join(tune.encode(charset) for tune in tunes), ".abc")
    assert [(t.title, len(heard(t))) for t in read] == [("Bourrée à un", 4), ("Bourrée à deux", 4)]


def test_tunes_keep_their_numbers_after_an_unreadable_one(tmp_path):
    (path := tmp_path / "book.abc").write_text("X:1\nT:A\n\nX:2\nT:B\nK:C\nC\n\nX:3\nT:C\nK:C\nC")
    assert [pick_tune(path, number).title for number in (2, 3)] == ["B", "C"]
    with pytest.raises(UnreadableError, match="#1"):
        pick_tune(path, 1)
    with pytest.warns(MusicWarning, match="number 2 is used"):
        assert pick_tune(path, None).title == "B"


@settings(max_examples=200)
@given(st.sampled_from("KMLQV"), st.text('ABb#m exp^_=/0148+-()"C|treblclf♭', max_size=14))
def test_any_field_leaves_the_notes_or_is_refused_by_name(letter, value):
    (tune,) = read_scores(f"X:1\nK:C\nC|\n{letter}:{value}\nDE|".encode(), ".abc")
    assert heard(tune) if isinstance(tune, Recording) else "ABC (" not in str(tune)


KEYS = ["C", "G", "A", "F", "Eb", "Am", "F#m", "Ddor", "Amix", "Ephr", "Flyd", "Bloc", "Hp"]


def generated(chance):
    """A tune of full bars, with accidentals, chords, tuplets, ties, key changes and repeats."""

    def note(letters="CDEFGABcdefgab"):
        sign = chance.choice([""] * 8 + ["^", "_", "="])
        return sign + chance.choice(letters) + chance.choice([""] * 8 + [",", "'"])

    def key():
        return chance.choice(KEYS)

    def beat():
        a, b, c, held = note(), note(), note(), note()
        chord = f"[{note('CDE')}{note('gab')}]"
        forms = f"{a}2 {a}{b} {a}>{b} {a}<{b} {a}>>{b} (3{a}{b}{c} {a}/{b}/z {a}3/2{b}/ {chord}2"
        return chance.choice([*forms.split(), f"{held}-{held}", f"(3:2:2{a}2{b}", f"({a}{b})"])

    def bars(count):
        return "|".join(" ".join(beat() for _ in range(beats)) for _ in range(count))

    beats = chance.choice([2, 3, 4])
    clef = chance.choice(["", "", " clef=treble-8", " octave=1", " transpose=3"])
    ending = chance.choice([":|", f"|1 {bars(1)}:|2 {bars(1)}||"])
    body = f"|:{bars(3)}{ending}\n[K:{key()}]{bars(3)}|]"
    return f"X:1\nT:Trial\nM:{beats}/4\nL:1/8\nK:{key()}{clef}\n{body}\n"


@pytest.mark.skipif(not shutil.which("abc2midi"), reason="needs abc2midi, from the package abcmidi")
def test_generated_tunes_have_the_notes_that_abc2midi_plays(tmp_path):
    def steps(tune):
        # abc2midi starts each note a tick late.
        return sorted(
            (round(on * 48), round((on + length) * 48), p) for on, length, p in heard(tune)
        )

    chance, source, target = random.Random(0), tmp_path / "tune.abc", tmp_path / "tune.mid"
    for _ in range(100):
        text = generated(chance)
        source.write_text(text.replace("K:", "%%MIDI ratio 3 1\n%%MIDI chordattack 0\nK:", 1))
        subprocess.run(["abc2midi", source, "-o", target], check=True, capture_output=True)
        (ours,) = read_scores(text.encode(), ".abc")
        assert steps(ours) == steps(read_midi(target.read_bytes())), text
