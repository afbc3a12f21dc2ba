"""A take's MIDI file as the page shows it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import Any

from musicrnn.composing.rework import file_bar_lines
from musicrnn.listening.engraving import PAGE_WIDTH, engrave
from musicrnn.listening.music import as_written
from musicrnn.listening.notation import musicxml
from musicrnn.listening.page import PHONE_WIDTH, timeline
from musicrnn.listening.roll import roll_data
from musicrnn.piece import Recording


def roll_view(recording: Recording) -> dict[str, Any]:
    """Return the roll and its timeline, with bars as `rework --bars` counts them.

    Those are the file's own, so a pickup is bar 1.
    """
    written = as_written(recording)
    steps, lines = range(written.piece.end_steps), file_bar_lines(recording)[:-1]
    silent_bars = max(bisect_right(lines, written.tick_at(0)) - 1, 0)
    bars = [bisect_left(steps, tick, key=written.tick_at) for tick in lines[silent_bars:]]
    numbering = {"bars": [step for step in bars if step in steps], "firstBar": silent_bars + 1}
    return {
        "roll": roll_data(written.piece) | numbering,
        "timeline": timeline(written, recording),
        "loop": recording.loop,
    }


def score_view(recording: Recording, *, is_narrow: bool) -> str:
    return engrave(musicxml(as_written(recording).piece), PHONE_WIDTH if is_narrow else PAGE_WIDTH)
