"""Where results go: fresh names, no silent overwriting, and no half-written files."""

from __future__ import annotations

import itertools
import os
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from musicrnn.errors import MusicError, OptionError

OUTPUTS = Path("outputs")


def user_path(path: str | os.PathLike[str]) -> Path:
    """Expand `~`. Path's own method raises on a name such as `~notes.mid`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is wholly written."""
    scratch = path.with_name(f".{os.getpid()}-{os.urandom(4).hex()}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from error


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def check_writable(path: Path, *, force: bool) -> None:
    """Refuse, before any work is done, a path that is taken or cannot be written."""
    try:
        if path.is_dir():
            raise MusicError(f"{path}: is a folder. Name a file with -o.")
        if path.exists() and not force:
            raise MusicError(f"{path}: already exists. Choose another name, or add --force.")
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise _unwritable(path, error) from error


def names_folder(place: str | Path) -> bool:
    """Tell whether `-o` means a folder. Give it as typed, since a Path forgets a closing slash."""
    path = user_path(place)
    is_there = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir can raise)
    return is_there or not path.suffix or str(place).endswith(("/", os.sep))


def output_paths(
    place: str | Path | None,
    stem: str,
    suffixes: Sequence[str],
    *,
    count: int = 1,
    force: bool = False,
) -> list[Path]:
    """Return the files that `-o` stands for, checked. A folder gets the first of `suffixes`."""
    output = user_path(place := place or OUTPUTS)
    if names_folder(place):
        names = {name.split(".")[0].lower() for name in _listing(output)}
        paths = [output / f"{name}{suffixes[0]}" for name in _fresh(stem, names, count)]
    elif output.suffix.lower() not in suffixes:
        raise OptionError(f'-o "{output}": cannot write {output.suffix}. Use {" ".join(suffixes)}.')
    elif count == 1:
        paths = [output]
    else:
        paths = [output.with_stem(f"{output.stem}-{i + 1}") for i in range(count)]
    for path in paths:
        check_writable(path, force=force)
    return paths


def _listing(folder: Path) -> list[str]:
    return next(os.walk(folder), ("", [], []))[2]


def _fresh(stem: str, taken: Collection[str], count: int) -> list[str]:
    names = (f"{stem.replace('.', '-')[:80]}-{i}" for i in itertools.count(1))
    return list(itertools.islice((name for name in names if name.lower() not in taken), count))


def _unwritable(path: Path, error: OSError) -> MusicError:
    cause = "a file stands where its folder should" if isinstance(error, FileExistsError) else None
    cause = cause or error.strerror or str(error)
    return MusicError(f"{path}: cannot be written ({cause}). Choose another place with -o.")
