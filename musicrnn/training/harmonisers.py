"""`train --harmoniser`, from paths to a saved harmoniser."""

from __future__ import annotations

import time
from pathlib import Path

from musicrnn.analysis.survey import mark_duplicates, survey
from musicrnn.files import check_writable
from musicrnn.formats.finding import find_files
from musicrnn.harmony.harmoniser import Harmoniser
from musicrnn.harmony.learning import train_harmoniser
from musicrnn.piece import Piece
from musicrnn.training.sizing import Choices
from musicrnn.training.train import Paths, as_paths
from musicrnn.training.watcher import Watcher


def train_harmoniser_on(
    folders: Paths,
    *,
    output: Path,
    valid: Paths | None,
    track: str | None,
    keep_bars: bool,
    minutes: float | None,
    epochs: int | None,
    cell: str | None,
    seed: int | None,
    force: bool,
    watcher: Watcher,
) -> Harmoniser:
    choices = Choices(minutes, epochs, cell, seed=seed)
    check_writable(output, force=force)
    harmoniser = train_harmoniser(
        _pieces(folders, track, keep_bars, watcher),
        valid=_pieces(valid, track, keep_bars, watcher) if valid else None,
        epochs=epochs,
        minutes=minutes,
        seed=seed or 0,
        cell=choices.cell or "lstm",
        on_progress=lambda progress, _: watcher.training(progress, ()),
    )
    harmoniser.save(output)
    return harmoniser


def _pieces(folders: Paths, track: str | None, keep_bars: bool, watcher: Watcher) -> list[Piece]:
    began_s, files, tunes = time.monotonic(), find_files(as_paths(folders)), []
    for done, in_file in enumerate(
        survey(files, texture="full", track=track, keep_bars=keep_bars), 1
    ):
        tunes += in_file
        watcher.reading(done, len(files))
    rows = mark_duplicates([tune.row for tune in tunes], [tune.signature for tune in tunes])
    watcher.read(rows, time.monotonic() - began_s)
    return [t.piece for t, row in zip(tunes, rows, strict=True) if t.piece and row.status == "used"]
