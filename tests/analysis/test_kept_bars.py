from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from known_tunes import GRACE, tune
from midi_builder import TUNE, line, recording

from musicrnn.analysis.tidy import tidy
from musicrnn.piece import Meter, PlayedNote

WALTZ = [PlayedNote(20 * n.onset_steps, 20 * n.end_steps, n.pitch) for n in tune(GRACE)]
# Its long notes are on the second beat, where a tune with a pickup would have its bar lines.
LOOP = [(69, 0.5), (72, 0.5), (76, 2), (74, 1), (72, 0.5), (74, 0.5), (71, 3)]
LOOP += [(69, 0.5), (72, 0.5), (76, 2), (79, 1), (76, 0.5), (74, 0.5), (69, 3)]
HALF_BAR_LATE = [(55, 1), (59, 1), (60, 2), (62, 0.5), (64, 0.5), (62, 0.5), (59, 0.5), (60, 2)]
BEAT = [(36, 0.5), (42, 0.5), (38, 0.75), (42, 0.25)] * 16


def onsets(source, **settings):
    return [note.onset_steps for note in tidy(source, **settings).piece.notes]


def written(notes):
    return [note.start_tick // 20 for note in notes]


def played(notes, *, pace=1.0, late=0, jitter=12):
    errors = np.random.default_rng(0).normal(late, jitter, len(notes))
    starts = [max(0, round(n.start_tick * pace + e)) for n, e in zip(notes, errors, strict=True)]
    return [
        replace(note, start_tick=start, end_tick=start + (note.end_tick - note.start_tick) * 4 // 5)
        for note, start in zip(notes, starts, strict=True)
    ]


@pytest.mark.parametrize("times", [1, 2, 4])
def test_loop_keeps_its_bar_lines(times):
    assert onsets(recording(line(LOOP * times))) == written(line(LOOP * times))


def test_loop_of_eight_bars_is_not_moved_by_half_a_bar():
    half = [(pitch + up, length) for up in (0, 2, 5, 7) for pitch, length in HALF_BAR_LATE]
    assert onsets(recording(line(half))) == written(line(half))


def test_loop_that_ends_in_a_rest_keeps_its_bar_lines():
    notes = line([*LOOP[:-1], (69, 2)])
    assert onsets(recording(notes, end_tick=16 * 480)) == written(notes)


def test_entry_after_the_first_beat_stays_there():
    notes = line([*LOOP[1:], *LOOP[:7]], start=0.5)
    assert onsets(recording(notes)) == written(notes)


def test_bars_of_a_band_are_believed():
    waltz = {"meters": ((0, Meter(3, 4)),)}
    assert onsets(recording(WALTZ, **waltz))[0] == 48
    assert onsets(recording(WALTZ, line(BEAT, channel=9), **waltz))[0] == 0


def test_last_stroke_of_the_drums_adds_no_bar():
    drums = line(BEAT, channel=9)
    sources = recording(drums), recording(line(), drums)
    assert [tidy(source, texture="full").piece.bars for source in sources] == [8, 8]


meters = st.builds(Meter, st.integers(1, 7), st.sampled_from([2, 4, 8]))


@given(
    st.dictionaries(st.integers(0, 24).map(lambda beat: 240 * beat), meters, max_size=4),
    st.sampled_from([{"jitter": 0}, {"late": 170}, {"pace": 1.13}]),
)
def test_kept_bar_lines_are_the_files_own(stated, playing):
    source = recording(
        played(WALTZ, **playing), meters=tuple(sorted(stated.items())), keep_bars=True
    )
    tidied = tidy(source, keep_silences=True)
    lines, meter = [0], Meter()
    while len(lines) <= len(tidied.piece.measures):
        meter = stated.get(lines[-1], meter)
        lines.append(min([lines[-1] + 20 * meter.bar_steps, *(t for t in stated if t > lines[-1])]))
    assert [tidied.tick_at(step) for step in tidied.piece.bar_lines[:-1]] == lines[:-1]


@pytest.mark.parametrize("late", [-20, 0, 25])
@pytest.mark.parametrize("fill", [1 / 4, 1 / 3, 1 / 6, 1 / 8])
def test_drummer_keeps_the_click_and_gets_the_written_rhythm(late, fill):
    notes = line([(None, 0.5), *BEAT[1:], *[(38, fill)] * round(4 / fill), *BEAT], channel=9)
    tidied = tidy(recording(played(notes, late=late, jitter=8)), texture="full")
    found = {note.onset_steps for note in tidied.piece.notes}
    assert found <= set(written(notes))
    assert len(found) >= 0.98 * len(notes)  # two strokes of a roll may fall together as a flam
    assert (tidied.tick_at(96), tidied.warnings) == (1920, ())


@pytest.mark.parametrize("meter", [Meter(), Meter(2, 2), Meter(5, 4)])
def test_playing_without_the_click_is_warned_of_and_keeps_its_stated_meter(meter):
    tidied = tidy(recording(played(line(TUNE * 2), pace=1.13), meters=((0, meter),)))
    assert tidied.piece.meter == meter
    assert tidied.warnings
    assert not any("meter" in text for text in tidied.mended)
