"""Progress on standard error: bars in a terminal, and plain lines in a log."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn

from musicrnn.analysis.survey import Row, totals
from musicrnn.cli.common import note
from musicrnn.errors import Message, counted
from musicrnn.training.trainer import Point
from musicrnn.training.watcher import Watcher

_LOG_PAUSE_S = (2, 60)  # between lines on reading, which grow rarer as it goes on


def clock(seconds: float) -> str:
    return f"{round(seconds) // 60}:{round(seconds) % 60:02}"


class Terminal(Watcher):
    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._bar: tuple[Progress, TaskID] | None = None
        self._start: tuple[float, float] | None = None  # the time and progress of the first step
        self._points = 0
        self._began_s = self._logged_s = time.monotonic()

    def _show(self, what: str, share: float, details: str) -> None:
        if not self._console.is_terminal:
            return
        if not self._bar:
            columns = what, BarColumn(24), TaskProgressColumn(), TextColumn("{task.description}")
            bar = Progress(*columns, console=self._console, transient=True, refresh_per_second=2)
            self._bar = bar, bar.add_task(details, total=1)
            bar.start()
        self._bar[0].update(self._bar[1], completed=share, description=details)

    def close(self) -> None:
        if self._bar:
            self._bar[0].stop()
        self._bar = None

    def reading(self, done: int, total: int) -> None:
        files, now_s = f"{done:,} of {total:,} files", time.monotonic()
        self._show("Reading", done / total, files)
        least_s, most_s = _LOG_PAUSE_S
        pause_s = min(max((now_s - self._began_s) / 5, least_s), most_s)
        if now_s - self._logged_s >= pause_s and not self._console.is_terminal:
            self._logged_s = now_s
            note(f"Reading: {files}")

    def read(self, report: Sequence[Row], seconds: float) -> None:
        self.close()
        note(f"Read in {seconds:.1f} s: {totals(report)}.")
        for row in report:
            if row.status == "skipped":
                note(f"  skipped {row.label}: {row.reason}")
        for text, count in Counter(text for row in report for text in row.warnings).most_common(5):
            note(f"  {counted(count, 'piece')}: {text}")

    def training_s(self) -> float:
        return time.monotonic() - self._start[0] if self._start else 0.0

    def say(self, message: Message) -> None:
        note(str(message))

    def training(self, progress: float, curve: Sequence[Point]) -> None:
        began_s, begun = self._start = self._start or (time.monotonic(), progress)
        details = []
        if curve and (bits := curve[-1].held_out_bits or curve[-1].train_bits):
            details.append(
                f"{'held-out' if curve[-1].held_out_bits else 'training'} {bits:.3f} bits/note"
            )
        if progress > begun:
            left_s = (time.monotonic() - began_s) * (1 - progress) / (progress - begun)
            details.append(f"{clock(left_s)} left")
        self._show("Training", progress, ", ".join(details))
        if len(curve) > self._points and not self._console.is_terminal:
            note(f"{progress:4.0%}  {', '.join(details)}")
        self._points = len(curve)
