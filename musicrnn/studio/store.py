"""Takes on disk: a numbered folder each, with every version as a MIDI file, and take.json."""

from __future__ import annotations

import itertools
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from musicrnn.errors import MusicError
from musicrnn.files import write_bytes

_KEPT_MIXES = 6


class Missing(MusicError):
    """A take, or a version of one, that is not on the store."""


@dataclass(frozen=True)
class Version:
    """One state of a take. Versions count from 1, and none is ever changed or removed."""

    label: str
    facts: list[str]
    sketch: list[list[int]]  # the opening of the melody: onset, end and pitch
    command: str | None
    parent: int | None  # where Undo leads
    melody: int | None = None  # the number of the track that the user chose for it


@dataclass(frozen=True)
class Take:
    id: int
    title: str
    options: dict[str, Any] = field(default_factory=dict)  # of the `compose` that began it
    versions: tuple[Version, ...] = ()
    version: int = 0  # the current one
    starred: bool = False
    discarded: bool = False

    def melody(self, version: int) -> int | None:
        return self.versions[version - 1].melody


class TakeStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def takes(self, *, discarded: bool = False) -> list[Take]:
        """Return those on the list, or those discarded from it, the newest first."""
        takes = []
        for number in reversed(numbered_folders(self.folder)):
            with suppress(Missing):
                takes.append(self.take(number))
        return [take for take in takes if take.discarded == discarded]

    def take(self, number: int) -> Take:
        try:
            fields = json.loads((self.folder / str(number) / "take.json").read_bytes())
            return Take(**fields | {"versions": tuple(Version(**v) for v in fields["versions"])})
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise Missing(f"Take {number} is missing or damaged. Reload the page.") from error

    def save(self, take: Take) -> Take:
        write_bytes(self.folder / str(take.id) / "take.json", json.dumps(asdict(take)).encode())
        return take

    def path(self, take: Take, version: int, suffix: str = ".mid") -> Path:
        if not 1 <= version <= len(take.versions):
            raise Missing(f"Take {take.id} has no version {version}. Reload the page.")
        return self.folder / str(take.id) / f"{version}{suffix}"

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
