import itertools
from dataclasses import replace

import pytest
from harmonies import TWINKLE, any_melody, chords_of, melody
from hypothesis import given
from hypothesis import strategies as st

from musicrnn import harmonize
from musicrnn.errors import OptionError
from musicrnn.harmony import PATTERNS
from musicrnn.harmony.accompaniment import accompany
from musicrnn.piece import Chord, Meter, Note, Part
from musicrnn.qualities import CHORD_QUALITIES

CHORDS, BASS = 1, 2
SONG = melody(TWINKLE, chords=chords_of("C F Dm7 G7 C/E Bdim Am Gsus4 C F G C"))


def part(piece, index):
    return [note for note in piece.notes if note.part == index]


def onsets(piece, index, before_steps):
    return sorted({n.onset_steps for n in part(piece, index) if n.onset_steps < before_steps})


@given(any_melody(48, 100), st.sampled_from([None, *PATTERNS]), st.data())
def test_any_accompaniment_plays_its_chords_softly_under_the_melody(piece, pattern, data):
    kinds = st.builds(Chord, st.integers(0, 11), st.sampled_from(list(CHORD_QUALITIES)))
    written = data.draw(st.dictionaries(st.integers(0, piece.end_steps - 1), kinds, max_size=6))
    full = accompany(replace(piece, chords=tuple(sorted(written.items()))), pattern)
    assert part(full, 0) == list(piece.notes)
    assert [p.name for p in full.parts] == ["Melody", "Chords", "Bass"]
    assert full.end_steps == piece.end_steps
    assert part(full, CHORDS) and part(full, BASS)
    is_low = sorted(n.pitch for n in piece.notes)[(len(piece.notes) - 1) // 2] < 50
    for note in part(full, CHORDS) + part(full, BASS):
        begun = [chord for onset, chord in full.chords if onset <= note.onset_steps]
        assert note.pitch % 12 in (begun or [full.chords[-1][1]])[-1].pitch_classes
        assert note.length_steps > 0 and 0 < note.velocity < 80
        for other in full.notes:
            if other.onset_steps < note.end_steps and note.onset_steps < other.end_steps:
                assert other is note or (other.part, other.pitch) != (note.part, note.pitch)
                assert other.part != 0 or is_low or note.pitch < other.pitch


@pytest.mark.parametrize("pattern", PATTERNS)
def test_it_closes_on_a_held_chord_and_honours_a_slash(pattern):
    piece = accompany(SONG, pattern)
    closing = [note for note in piece.notes if note.part and note.end_steps > piece.end_steps - 48]
    assert {(n.length_steps, n.end_steps) for n in closing} == {(48, piece.end_steps)}
    assert sorted(note.pitch % 12 for note in closing) == [0, 0, 4, 7]
    assert {n.pitch % 12 for n in part(piece, BASS) if n.onset_steps // 96 == 4} == {4}


def test_voices_move_by_small_steps():
    struck = itertools.groupby(part(accompany(SONG, "block"), CHORDS), lambda n: n.onset_steps)
    voicings = [[note.pitch for note in notes] for _, notes in struck]
    moves = [abs(a - b) for p in itertools.pairwise(voicings) for a, b in zip(*p, strict=True)]
    assert max(moves) <= 5 and sum(moves) / len(moves) < 1


@pytest.mark.parametrize(
    ("meter", "bass", "chords"),
    [
        (Meter(3, 4), [0], [24, 48]),
        (Meter(3, 8), [0], [12, 24]),
        (Meter(2, 2), [0, 48], [24, 72]),
        (Meter(2, 4), [0, 24], [12, 36]),
        (Meter(6, 8), [0, 36], [0, 12, 24, 36, 48, 60]),
    ],
)
def test_the_meter_chooses_the_pattern(meter, bass, chords):
    piece = accompany(melody(TWINKLE, meter=meter, chords=chords_of("C")))
    assert onsets(piece, BASS, meter.bar_steps) == bass
    assert onsets(piece, CHORDS, meter.bar_steps) == chords


def test_oom_pah_alternates_root_and_fifth():
    piece = accompany(melody(TWINKLE, meter=Meter(2, 4), chords=chords_of("C")))
    assert [note.pitch % 12 for note in part(piece, BASS)[:4]] == [0, 7, 0, 7]


def test_a_pickup_is_bare_unless_a_loop_runs_through_it():
    piece = melody("G4 " + TWINKLE, 72, chords=chords_of("C G", start_steps=96))
    assert part(accompany(piece), BASS)[0].onset_steps == 96
    looped = accompany(replace(piece, loop=True), "arpeggio")
    assert (part(looped, BASS)[0].onset_steps, part(looped, BASS)[0].pitch % 12) == (0, 7)
    assert part(looped, CHORDS)[-1].onset_steps == looped.end_steps - 12


def test_chords_go_over_a_tune_in_the_bass():
    piece = accompany(melody(TWINKLE, shift=-36, chords=SONG.chords))
    assert min(note.pitch for note in part(piece, CHORDS)) > 48


def test_drums_stay_the_last_part():
    drums = Part("Drums", is_drum=True)
    piece = replace(SONG, notes=(*SONG.notes, Note(0, 6, 36, 1)), parts=(Part(), drums))
    assert accompany(piece).parts[3] == drums
    assert part(accompany(piece), 3) == [Note(0, 6, 36, 3)]


def test_patterns_are_read_as_typed():
    typed, clean = (harmonize(SONG, accompany=name) for name in ("Oom Pah", "oom-pah"))
    assert typed == clean != harmonize(SONG, accompany="waltz")
    with pytest.raises(OptionError, match="Did you mean waltz"):
        harmonize(SONG, accompany="walts")
