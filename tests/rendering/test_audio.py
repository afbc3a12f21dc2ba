from dataclasses import replace

import numpy as np
import pytest
import soundfile
from hearing import heard_pitch, level_db, rendered, span

from musicrnn.errors import MusicError
from musicrnn.piece import Event, Note, Part, Piece, PlayedNote, Recording, Track
from musicrnn.rendering.audio.bank import DRUMS, FOLDER, RATE_HZ, find_zone
from musicrnn.rendering.audio.effects import CEILING
from musicrnn.rendering.audio.stream import audio_blocks
from musicrnn.rendering.writing import AUDIO_SUFFIXES, write

SECOND = 960  # ticks, at MIDI's usual tempo
PIANO, ORGAN, VIOLIN, FLUTE = 0, 19, 40, 73


def played(start_s, end_s, pitch=69, program=PIANO, velocity=80, channel=0):
    ticks = round(start_s * SECOND), round(end_s * SECOND)
    return PlayedNote(*ticks, pitch, velocity, channel, program)


def control(time_s, number, value):
    return Event(round(time_s * SECOND), bytes((0xB0, number, value)))


def recording(*notes, events=(), **fields):
    return Recording((Track("", notes, tuple(events)),), **fields)


def sharpest_corner(sound):
    return abs(np.diff(sound, 2)).max()


@pytest.mark.parametrize(
    ("program", "pitches"),
    [(0, (45, 60, 85)), (24, (43, 70)), (33, (36, 50)), (40, (57, 88)), (73, (62, 91))],
)
def test_notes_are_in_tune(program, pitches):
    sound = rendered(
        recording(*(played(2 * i, 2 * i + 1, p, program) for i, p in enumerate(pitches)))
    )
    heard = [heard_pitch(sound, 2 * i + 0.1, 2 * i + 0.8) for i in range(len(pitches))]
    assert heard == pytest.approx(pitches, abs=0.1)


def test_every_program_and_drum_has_a_sound_within_the_size_allowed():
    assert all(find_zone(program, pitch) for program in range(128) for pitch in (0, 60, 127))
    assert all(find_zone(DRUMS, key) for key in range(35, 82))
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) < 6e6


def test_onsets_follow_tempo_changes():
    notes = (PlayedNote(tick, tick + 100, 72) for tick in (960, 2880, 4800))
    sound = rendered(recording(*notes, tempos=((1920, 1_000_000), (3840, 250_000))))
    for expected_s in (1.0, 4.0, 6.5):
        near = abs(span(sound, expected_s - 0.2, expected_s + 0.2)[0])
        assert np.argmax(near > 0.1 * near.max()) / RATE_HZ == pytest.approx(0.2, abs=0.005)


def test_velocity_volume_and_expression_each_follow_the_square_law():
    notes = [played(2 * i, 2 * i + 0.5, velocity=40 if i == 1 else 80) for i in range(4)]
    events = [control(4, 7, 50), control(6, 7, 100), control(6, 11, 64)]
    sound = rendered(recording(*notes, events=events))
    first, *others = (level_db(sound, 2 * i, 2 * i + 0.5) for i in range(4))
    assert others == pytest.approx([first - 12] * 3, abs=0.5)


def test_pedal_holds_a_note_until_it_lifts():
    note = played(0, 0.2, 48)
    dry = rendered(recording(note, end_tick=5 * SECOND))
    events = [control(0.1, 64, 127), control(2, 64, 0), control(2, 64, 127)]
    held = rendered(recording(note, events=events, end_tick=5 * SECOND))
    assert level_db(held, 1, 1.3) > level_db(dry, 1, 1.3) + 30
    assert level_db(held, 2.8, 3) < level_db(held, 1.8, 2) - 40


def test_pitch_wheel_bends_a_sounding_note_by_its_stated_range():
    octave = [control(0, 101, 0), control(0, 100, 0), control(0, 6, 12)]
    half_up = Event(SECOND, bytes((0xE0, 0, 96)))
    sound = rendered(recording(played(0, 3, 69, FLUTE), events=[*octave, half_up]))
    heard = [heard_pitch(sound, 0.2, 0.9), heard_pitch(sound, 2, 2.9)]
    assert heard == pytest.approx([69, 75], abs=0.15)


def test_pan_moves_a_note_to_one_side():
    sound = rendered(recording(played(0, 1), events=[control(0, 10, 0)]))
    assert level_db(sound[:1], 0, 1) > level_db(sound[1:], 0, 1) + 10


@pytest.mark.parametrize("program", [ORGAN, VIOLIN, FLUTE])
def test_long_note_sustains_and_its_release_does_not_click(program):
    sound = rendered(recording(played(0, 12, 69, program)))
    assert level_db(sound, 11, 12) == pytest.approx(level_db(sound, 0.5, 1.5), abs=4)
    assert sharpest_corner(span(sound, 11.99, 14)) <= 1.1 * sharpest_corner(span(sound, 1, 11.99))
    assert abs(sound[:, -100:]).max() < 1e-4


def test_a_huge_chord_does_not_clip():
    notes = [
        played(0.7, 2, pitch, velocity=127, channel=c) for pitch in range(30, 90) for c in (0, 9)
    ]
    assert 0.5 < abs(rendered(recording(*notes))).max() <= CEILING + 1e-4


def test_closed_hi_hat_silences_the_open_one():
    open_hat, closed = played(0, 0, 46, channel=9), played(0.1, 0.1, 42, velocity=1, channel=9)
    ringing, choked = (rendered(recording(open_hat, *more)) for more in ((), (closed,)))
    assert level_db(choked, 0.4, 0.6) < level_db(ringing, 0.4, 0.6) - 10


def test_loop_is_exactly_its_bars_and_sounds_as_a_later_pass_would():
    bar = [Note(0, 48, 60), Note(48, 48, 67)]
    loop = rendered(Piece(tuple(bar), loop=True))
    thrice = [
        replace(note, onset_steps=note.onset_steps + 96 * i) for i in range(3) for note in bar
    ]
    assert (loop.shape, loop.dtype) == ((2, 2 * RATE_HZ), np.float32)
    np.testing.assert_allclose(loop, span(rendered(Piece(tuple(thrice))), 2, 4), atol=1e-4)


@pytest.mark.parametrize("suffix", AUDIO_SUFFIXES)
def test_audio_file_holds_the_note_and_a_loop_keeps_its_length(tmp_path, suffix):
    path = tmp_path / f"é{suffix.upper()}"
    write(Piece((Note(0, 96, 69),), parts=(Part("", FLUTE),), loop=True), path)
    sound, rate_hz = soundfile.read(path)
    assert (sound.shape, rate_hz) == ((2 * RATE_HZ, 2), RATE_HZ)
    assert heard_pitch(sound.T, 0.5, 1.5) == pytest.approx(69, abs=0.1)


def test_too_long_a_piece_is_refused_before_any_sound_is_made():
    with pytest.raises(MusicError, match="limit is 120"):
        audio_blocks(recording(played(0, 1), played(1e6, 1e6 + 1)))


def test_missing_fluidsynth_says_how_to_get_it(tmp_path, monkeypatch):
    font = tmp_path / "font.sf2"
    font.write_bytes(b"RIFF\0\0\0\0sfbk")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MusicError, match="install fluidsynth"):
        audio_blocks(recording(played(0, 1)), soundfont=font)
