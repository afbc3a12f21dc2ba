"""The process that trains for the studio. It prints lines of JSON, and stops if its input ends."""

from __future__ import annotations

import json
import os
import sys
import threading
import time
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from musicrnn.analysis.survey import Row
from musicrnn.errors import Message, MusicError, MusicWarning, counted
from musicrnn.model import Model
from musicrnn.studio import fields, wording
from musicrnn.training.checkpoint import checkpoint_path
from musicrnn.training.evaluation import verdicts
from musicrnn.training.train import train
from musicrnn.training.trainer import Point
from musicrnn.training.watcher import Watcher

_EVERY_S = 0.4


class _Stopped(Exception):
    """Stop was pressed before training began, so there is nothing to save."""


class Reporter(Watcher):
    def __init__(self, names: Mapping[str, str], texture: str, folder: Path) -> None:
        """`names` gives the user's name for each path."""
        self._names, self._texture, self._folder = names, texture, folder
        self._remarks: list[str] = []
        self._due_s = 0.0
        self._points = 0

    def reading(self, done: int, total: int) -> None:
        if self.should_stop:
            raise _Stopped
        if self._is_due():
            _tell(read=[done, total])

    def read(self, report: Sequence[Row], seconds: float) -> None:
        labels = {row.label: row.label.replace(row.path, self._names[row.path]) for row in report}
        _tell(report=[self._described(row, labels) for row in report])
        if all(row.status == "skipped" for row in report):
            raise MusicError("No file could be used. The report says why.")

    def say(self, message: Message) -> None:
        self._remarks.append(self.worded(message))
        _tell(remarks=self._remarks)

    def training(self, progress: float, curve: Sequence[Point]) -> None:
        if len(curve) > self._points:
            self._points = len(curve)
            _tell(curve=curve)
        if self._is_due():
            _tell(state="training", progress=round(progress, 4))

    def worded(self, message: Message) -> str:
        return wording.worded(message, fields.TRAIN, self._folder)

    def _described(self, row: Row, labels: Mapping[str, str]) -> dict[str, str]:
        if row.status == "used":
            number, _, name = (row.part or "").partition(" ")
            source = "every part" if self._texture == "full" else f"melody of part {number}, {name}"
            heard = f"{row.key}, {row.meter}, {counted(row.bars or 0, 'bar')}"
            about = "; ".join((heard, *[source] * row.is_polyphonic, *row.mended, *row.warnings))
        else:
            about = row.plain_reason or row.reason or ""
        original = labels.get(about.removeprefix("same as "))
        about = f"same as {original}" if original else wording.without_paths(about, self._folder)
        return {"file": labels[row.label], "status": row.status, "about": about}

    def _is_due(self) -> bool:
        if is_due := time.monotonic() >= self._due_s:
            self._due_s = time.monotonic() + _EVERY_S
        return is_due


def _tell(**news: Any) -> None:
    print(json.dumps(news), flush=True)


def _tell_outcome(model: Model) -> None:
    info = model.info
    outcome = " ".join(verdicts(info))
    _tell(
        state="finished" if info["is_finished"] else "stopped",
        outcome=outcome,
        curve=info["curve"],
    )


def _stop_when_input_ends(watcher: Watcher) -> None:
    pipe = os.dup(0)  # on Windows, no worker can start while its standard input is being read
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def wait() -> None:
        os.read(pipe, 1)
        watcher.should_stop = True

    threading.Thread(target=wait, daemon=True).start()


def main(run: Path, folder: Path) -> None:
    plan = json.loads((run / "run.json").read_bytes())
    names = {str(run / stored): given for stored, given in plan["files"].items()}
    reporter, output = Reporter(names, plan["texture"], folder), folder / plan["model"]
    _stop_when_input_ends(reporter)
    warnings.simplefilter("ignore")
    warnings.simplefilter("default", MusicWarning)
    warnings.showwarning = lambda text, *_: reporter.say(cast(Message, text))
    try:
        model = train(
            list(names),
            output=output,
            texture=plan["texture"],
            minutes=plan["minutes"],
            resume=checkpoint_path(output).exists(),
            force=True,  # the studio has checked the name, and it is the studio that reserves it
            watcher=reporter,
        )
        _tell_outcome(model)
    except _Stopped:
        new = " new" * checkpoint_path(output).exists()
        outcome = f"Stopped while the files were being read, so nothing{new} was learned or saved."
        _tell(state="stopped", outcome=outcome)
    except MusicError as error:
        _tell(state="failed", outcome=reporter.worded(error))
    except MemoryError:
        _tell(state="failed", outcome="Training ran out of memory. Close other programs.")
    except Exception as error:
        _tell(state="failed", outcome=f"Training failed ({error!r}). Please report this.")
        raise


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
