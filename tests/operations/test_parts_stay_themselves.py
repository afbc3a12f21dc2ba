"""An edit changes the parts that it names, enough to hear, and each goes on as what it is."""

from dataclasses import replace

import pytest

from musicrnn import Note, Part, Piece, arrange, compose, rework
from musicrnn.formats.sources import as_recording


def named(recording):
    return {track.name: track.notes for track in recording.tracks if track.notes}


def test_a_hymn_goes_on_with_its_added_drums_and_chords():
    hymn = compose("hymn", bars=8, meter="4/4", pickup=False, seed=1)
    band = arrange(hymn, add="chords,drums", seed=1)
    before, after = named(band), named(rework(band, model="hymn", extend=8, seed=1))
    new = {name: notes[len(before[name]) :] for name, notes in after.items()}
    assert list(after) == list(before)
    assert all(len(new[name]) > len(before[name]) / 3 for name in before)
    kit = {note.pitch for note in before["Drums"]}
    assert sum(note.pitch in kit for note in new["Drums"]) > 0.7 * len(new["Drums"])


def test_one_drum_track_is_reworked_without_the_other():
    parts = Part("Lead"), Part("Kick", 0, True), Part("Hats", 0, True)
    notes = [Note(24 * i, 24, 60 + i % 5 * 2) for i in range(32)]
    notes += [Note(24 * i, 6, (36, 38)[i % 2], 1) for i in range(32)]
    notes += [Note(12 * i, 6, 42, 2) for i in range(64)]
    beat = replace(as_recording(Piece(tuple(notes), parts=parts)), from_score=False)
    before, after = named(beat), named(rework(beat, only="Kick", bars="3-6", seed=1))
    assert [name for name in before if before[name] != after[name]] == ["Kick"]


@pytest.mark.parametrize("only", ["Chords", "Drums"])
@pytest.mark.parametrize("seed", range(3))
def test_a_loop_that_is_composed_anew_really_changes(only, seed):
    loop = compose(genre="house", chords="Am F C G", bars=8, melody=False, seed=1)
    old, new = (
        {
            (note.start_tick, note.pitch)
            for note in named(music)[only]
            if 3840 <= note.start_tick < 11520
        }
        for music in (as_recording(loop), rework(loop, only=only, bars="3-6", seed=seed))
    )
    assert len(old ^ new) > 0.1 * len(old)
