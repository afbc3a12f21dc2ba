"""A take's MIDI file as the page shows it."""

from __future__ import annotations

from bisect import bisect_left
from typing import Any

from musicrnn.analysis.selection import file_bar_lines
from musicrnn.piece import Recording
from musicrnn.rendering.music import as_written
from musicrnn.rendering.notation.engraving import PAGE_WIDTH, engrave
from musicrnn.rendering.notation.musicxml import musicxml
from musicrnn.rendering.page import PHONE_WIDTH, timeline
from musicrnn.rendering.roll import roll_data


def roll_view(recording: Recording) -> dict[str, Any]:
    """Return the roll and its timeline, with bars as `rework --bars` counts them.

    Those are the file's own, so a pickup is bar 1.
    """
    written = as_written(recording)
    steps = range(written.piece.end_steps)

    def halfway_after(step: int) -> int:
        return (written.tick_at(step) + written.tick_at(step + 1)) // 2

    bars = [bisect_left(steps, tick, key=halfway_after) for tick in file_bar_lines(recording)[:-1]]
    first = max(bars.count(0), 1)  # silent bars before the music are not shown
    numbering = {"bars": [step for step in bars[first - 1 :] if step in steps], "firstBar": first}
    return {
        "roll": roll_data(written.piece) | numbering,
        "timeline": timeline(written, recording),
        "loop": recording.loop,
    }


def score_view(recording: Recording, *, is_narrow: bool) -> str:
    return engrave(musicxml(as_written(recording).piece), PHONE_WIDTH if is_narrow else PAGE_WIDTH)
