"""From a file's ticks to written rhythm."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from musicrnn.piece import STEPS_PER_QUARTER, PlayedNote, Recording


@dataclass(frozen=True)
class Grid:
    """Where the steps lie among a file's ticks."""

    ticks_per_step: float
    tempo_bpm: float = 120.0
    follows_file: bool = True
    mended: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def step_at(self, tick: float) -> float:
        return tick / self.ticks_per_step

    def tick_at(self, step: float) -> int:
        return round(step * self.ticks_per_step)

    def snap(self, notes: Sequence[PlayedNote]) -> list[tuple[int, int]]:
        """The written onset and length in steps of each note of one part."""
        spans = [
            (round(self.step_at(n.start_tick)), round(self.step_at(n.end_tick))) for n in notes
        ]
        return [(start, max(1, end - start)) for start, end in spans]


def fit_grid(recording: Recording, notes: Sequence[PlayedNote]) -> Grid:
    """Find the beat that the notes keep."""
    tempo = recording.tempos[0][1] if recording.tempos else 500_000
    return Grid(recording.ticks_per_quarter / STEPS_PER_QUARTER, 60e6 / max(tempo, 1))
