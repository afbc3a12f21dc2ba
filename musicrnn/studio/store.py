"""Takes on disk: a numbered folder each, with every version as a MIDI file, and take.json."""

from __future__ import annotations

import itertools
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from musicrnn.errors import MusicError
from musicrnn.files import write_bytes
from musicrnn.formats.sources import as_recording
from musicrnn.piece import Recording
from musicrnn.upgrades import TAKE_FORMAT, upgrade_take

_KEPT_MIXES = 6


class Missing(MusicError):
    """A take, or a version of one, that is not in the store or cannot be read."""


@dataclass(frozen=True)
class Version:
    """One state of a take. Versions count from 1, and none is ever changed or removed."""

    label: str
    facts: list[str]
    sketch: list[list[int]]  # the opening of the melody: onset, end and pitch
    command: str | None
    parent: int | None  # where Undo leads
    melody: int | None  # the number of the track that the user chose for it


@dataclass(frozen=True)
class Take:
    id: int
    title: str
    options: dict[str, Any] = field(default_factory=dict)  # of the `compose` that began it
    versions: tuple[Version, ...] = ()
    version: int = 0  # the current one
    starred: bool = False
    discarded: bool = False
    seed: int | None = None  # that began it

    def melody(self, version: int) -> int | None:
        return self.versions[version - 1].melody


class TakeStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def takes(self) -> tuple[list[Take], list[Missing]]:
        """Return the takes, the newest first, and an error for each one that cannot be read."""
        takes, unreadable = [], []
        for number in reversed(numbered_folders(self.folder)):
            try:
                takes.append(self.take(number))
            except Missing as error:
                if self._file(number).exists():  # or else it is still being composed
                    unreadable.append(error)
        return takes, unreadable

    def take(self, number: int) -> Take:
        try:
            stored = upgrade_take(json.loads(self._file(number).read_bytes()))
            if stored.pop("format") > TAKE_FORMAT:
                raise Missing(f"Take {number} was saved by a newer musicrnn. Upgrade to open it.")
            versions = tuple(Version(**version) for version in stored.pop("versions"))
            return Take(versions=versions, **stored)
        except FileNotFoundError as error:
            raise Missing(f"Take {number} is missing. Reload the page.") from error
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise Missing(
                f"Take {number} is damaged. Its MIDI files are in studio/takes/{number}."
            ) from error

    def save(self, take: Take) -> Take:
        stored = {"format": TAKE_FORMAT, **asdict(take)}
        write_bytes(self._file(take.id), json.dumps(stored).encode())
        return take

    def _file(self, number: int) -> Path:
        return self.folder / str(number) / "take.json"

    def recording(self, take: Take, version: int) -> Recording:
        """Open a version. Its roll, score and sound are asked for apart, and share one reading."""
        path = self.path(take, version)
        stat = path.stat() if path.exists() else None
        return _opened(path, stat and (stat.st_mtime_ns, stat.st_size))

    def path(self, take: Take, version: int, suffix: str = ".mid") -> Path:
        if not 1 <= version <= len(take.versions):
            raise Missing(f"Take {take.id} has no version {version}. Reload the page.")
        return self.folder / str(take.id) / f"{version}{suffix}"

    def rename_model(self, old: str, new: str | None) -> None:
        """Let the takes that a style composed be edited in it still or, with None, in any other."""
        for take in (take for take in self.takes()[0] if take.options.get("model") == old):
            options = {name: value for name, value in take.options.items() if name != "model"}
            self.save(replace(take, options=options | ({"model": new} if new else {})))

    def remove_old_mixes(self) -> None:
        """Each choice of muted tracks is a large sound file, and can be made again."""
        mixes = sorted(self.folder.glob("*/[0-9]*.mix-*.wav"), key=lambda p: p.stat().st_mtime)
        for path in mixes[:-_KEPT_MIXES]:
            with suppress(OSError):  # Windows keeps a file that is being played
                path.unlink()


def numbered_folders(parent: Path) -> list[int]:
    return sorted(int(path.name) for path in parent.glob("*") if path.name.isdecimal())


def claim_folder(parent: Path) -> int:
    """Make the next numbered folder, and return its number, which no other studio can get."""
    numbers = itertools.count(max(numbered_folders(parent), default=0) + 1)
    parent.mkdir(parents=True, exist_ok=True)
    while True:
        with suppress(FileExistsError):
            (parent / str(number := next(numbers))).mkdir()
            return number


@lru_cache(2)
def _opened(path: Path, _stamp: object) -> Recording:
    return as_recording(path)
