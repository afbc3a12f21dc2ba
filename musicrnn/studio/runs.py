"""Training runs: a numbered folder each, with the uploads, run.json and the trainer's log.

Training has a process of its own, so that composing stays quick meanwhile and keeps its seeds'
results. All that the page shows is read from the log, which outlives the studio.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from musicrnn.errors import OptionError
from musicrnn.files import check_writable, write_bytes
from musicrnn.nn.storage import SUFFIX
from musicrnn.options.given import read_options
from musicrnn.rendering.music import printable
from musicrnn.studio.editing import music_suffix
from musicrnn.studio.models import file_stem
from musicrnn.studio.store import claim_folder, numbered_folders
from musicrnn.training import checkpoint

_LOG = "log.jsonl"
_UNFINISHED = "reading", "training", "stopped"
_KILLED = (
    "Training ended without warning: it was killed, or ran out of memory. Resume goes on from what"
    " was last saved."
)


class Runs:
    """One run goes on at a time, and the latest is the one that is shown."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._runs = folder, folder / "studio" / "training"
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(
        self,
        uploads: Sequence[tuple[str, IO[bytes]]],
        *,
        name: str = "",
        texture: str = "melody",
        minutes: float | None = None,
    ) -> None:
        if not uploads:
            raise OptionError("There are no files to learn from. Drop in some MIDI files.")
        texture = read_options("train", {"texture": texture}).reading.texture
        with self._lock:
            self.check_idle()
            model = self._free_path(file_stem(name) or "my style")
            run = self._runs / str(claim_folder(self._runs))
            files = {}
            for number, (given, stream) in enumerate(uploads, 1):
                path = run / f"{number:05}{music_suffix(given)}"
                with path.open("wb") as file:
                    shutil.copyfileobj(stream, file)
                files[path.name] = printable(given)
            plan = {"model": model.name, "texture": texture, "minutes": minutes, "files": files}
            write_bytes(run / "run.json", json.dumps(plan).encode())
            cause = f"“{printable(name)}” is taken or cannot name a file"
            changed = f"The style is named “{model.stem}”, as {cause}."
            is_as_typed = model.stem == unicodedata.normalize("NFC", name) or not name
            self._launch(run, model.name, *[changed] * (not is_as_typed))

    def _free_path(self, stem: str) -> Path:
        taken = {
            name.lower() for name in (*self._resumable(), *(p.name for p in self.folder.glob("*")))
        }
        stems = (stem, *(f"{stem} {number}" for number in range(2, len(taken) + 3)))
        paths = (self.folder / f"{stem}{SUFFIX}" for stem in stems)
        path = next(
            p
            for p in paths
            if not taken & {p.name.lower(), checkpoint.checkpoint_path(p).name.lower()}
        )
        check_writable(path, force=False)
        return path

    def rename(self, old: str, new: str | None) -> None:
        """Follow a style that has been renamed or, with None, removed."""
        for run in (run for run in list(self._latest_first()) if _plan(run).get("model") == old):
            if new:
                write_bytes(run / "run.json", json.dumps(_plan(run) | {"model": new}).encode())
                _log(run, model=new)
            else:
                (run / _LOG).rename(run / f"removed-{_LOG}")

    def resume(self, model: str | None = None) -> None:
        """Go on with the run that makes `model`, or else with the latest that can go on."""
        with self._lock:
            self.check_idle()
            runs = self._resumable()
            if (model := model or next(iter(runs), "")) not in runs:
                raise OptionError("There is no stopped run to go on with. Start a new one.")
            output, run = self.folder / model, runs[model]
            check_writable(output, force=checkpoint.checkpoint_path(output).exists())
            if run != next(self._latest_first()):  # the highest number is the one that is shown
                run = run.rename(self._runs / str(max(numbered_folders(self._runs)) + 1))
            self._launch(run, model)

    def stop(self) -> None:
        """Ask the trainer to save and end, by closing its input, as the studio's own end would."""
        if self._process and self._process.stdin:
            self._process.stdin.close()

    def wait(self) -> None:
        if self._process:
            self._process.wait()

    def status(self) -> dict[str, Any]:
        """Return what the log of the latest run says."""
        is_running = self.is_running  # before reading, or the last line might be missed
        run = next(self._latest_first(), None)
        status = _logged(run) if run else {"state": "idle"}
        if is_running and self._process and self._process.stdin and self._process.stdin.closed:
            status["state"] = "stopping"
        elif is_running and status["state"] != "reading":
            status["state"] = "training"
        elif not is_running and status["state"] in ("reading", "training"):
            status |= {"state": "stopped", "outcome": _KILLED, "was_killed": True}
        return status | {"resumable": [*self._resumable()]} if run else status

    def _resumable(self) -> dict[str, Path]:
        """Return each run that can go on, by its model's name, the latest first."""
        runs: dict[str, Path] = {}
        seen = set()
        for place, run in enumerate(self._latest_first()):
            is_new = (model := _plan(run).get("model")) not in seen
            seen.add(model)
            if model and is_new and (place or not self.is_running):
                path = self.folder / model
                is_saved = checkpoint.checkpoint_path(path).exists()
                if is_saved or (not path.exists() and _logged(run)["state"] in _UNFINISHED):
                    runs[model] = run
        return runs

    def _latest_first(self) -> Iterator[Path]:
        runs = (self._runs / str(number) for number in reversed(numbered_folders(self._runs)))
        return (run for run in runs if (run / _LOG).is_file())

    def check_idle(self, model: str | None = None) -> None:
        """Refuse to go on while any model, or that one, is being trained."""
        if self.is_running and model in (None, self.status().get("model")):
            raise OptionError("A model is being trained. Stop that run, or wait for it to end.")

    def _launch(self, run: Path, model: str, *remarks: str) -> None:
        self.stop()  # closes the pipe of the run before
        _log(run, state="reading", model=model, outcome=None, read=None, remarks=remarks)
        with (run / _LOG).open("a", encoding="utf-8") as log:
            # In a group of its own, Ctrl-C reaches it only through `stop`, never while it saves.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "musicrnn.studio.training_process", run, self.folder],
                stdin=subprocess.PIPE,
                stdout=log,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )


def _plan(run: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return dict(json.loads((run / "run.json").read_bytes()))
    return {}


def _log(run: Path, **news: Any) -> None:
    with (run / _LOG).open("a", encoding="utf-8") as log:
        print("\n" + json.dumps(news), file=log)


def _logged(run: Path) -> dict[str, Any]:
    """Lay each line of a log over those before it. Remarks add up, so a resumed run keeps them."""
    status: dict[str, Any] = {"state": "idle", "remarks": []}
    for line in (run / _LOG).read_bytes().splitlines():
        with suppress(ValueError, TypeError, AttributeError):  # a line that is still being written
            news = json.loads(line)
            remarks = dict.fromkeys((*status["remarks"], *news.get("remarks", ())))
            status |= news | {"remarks": list(remarks)}
    return status
