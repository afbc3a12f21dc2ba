"""Find the music files among the paths that a user names."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from musicrnn.errors import MusicError, MusicWarning
from musicrnn.files import user_path
from musicrnn.formats.reading import SUFFIXES


def find_files(paths: Iterable[Path]) -> list[Path]:
    """Return each file that is named, and those with a known suffix under each folder, once.

    The order is the same on every machine. Raises MusicError if a path does not exist, or if
    nothing is found at all.
    """
    roots = [user_path(path) for path in paths]
    visited: set[str] = set()
    found: dict[Path, None] = {}
    for root in roots:
        if not os.path.lexists(root):
            raise MusicError(f"{root}: no such file or folder. Check the path.")
        is_folder = os.path.isdir(root)  # noqa: PTH112 (Path's can raise)
        found.update(dict.fromkeys(_walk(root, visited) if is_folder else [root]))
    if not found:
        raise MusicError(
            f"{', '.join(map(str, roots))}: no music files found."
            f" Name a folder that holds {' '.join(SUFFIXES)} files."
        )
    return list(found)


def _walk(root: Path, visited: set[str]) -> Iterator[Path]:
    """Follow links, but enter no folder twice."""
    waiting = [root]
    while waiting:
        folder = waiting.pop()
        if (real := os.path.realpath(folder)) in visited:
            continue
        visited.add(real)
        _, folders, files = next(os.walk(folder, onerror=_warn), ("", [], []))
        for name in sorted(files):
            if not name.startswith(".") and name.lower().endswith(SUFFIXES):
                yield folder / name
        shown = (name for name in folders if not name.startswith(".") and name != "__MACOSX")
        waiting += [folder / name for name in sorted(shown, reverse=True)]


def _warn(error: OSError) -> None:
    message = f"{error.filename}: folder skipped ({error.strerror}). Check its permissions."
    warnings.warn(message, MusicWarning, stacklevel=2)
