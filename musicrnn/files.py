"""Where results go: fresh names, no silent overwriting, and no half-written files."""

from __future__ import annotations

import itertools
import os
import shutil
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from musicrnn.errors import MusicError, OptionError, cure, quoted
from musicrnn.reservations import release, reserve

OUTPUTS = Path("outputs")
_FORCE = cure("add {}", force=True)
_PAUSES_S = (0.02, 0.05, 0.1, 0.2, 0.5, 1.0)  # before each further try at a file that is in use


def user_path(path: str | os.PathLike[str]) -> Path:
    """Expand `~`. `Path.expanduser` raises on a name such as `~notes.mid`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def as_path(name: str, value: object) -> Path:
    """Return an argument as a path, or refuse it by its `name`."""
    text = os.fspath(value) if isinstance(value, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        raise OptionError(f"{name}: {value!r:.60} is not a path. Give its name as text, or a Path.")
    return user_path(text)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is wholly written."""
    path = _destination(path)
    scratch = _scratch(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            if path.exists():  # which may be private, and so is what takes its place
                scratch.touch(stat.S_IRUSR | stat.S_IWUSR)
            yield scratch
            _put_in_place(scratch, path)
        finally:
            _remove(scratch)
    except OSError as error:
        raise _unwritable(path, error) from error
    release(path)  # from here on, the file itself keeps its name


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def check_writable(path: Path, *, force: bool) -> None:
    """Refuse, before any work is done, a path that is taken or cannot be written.

    The name is then reserved until the file is written, or this process ends.
    """
    path = _destination(path)
    try:
        is_ours = reserve(path)  # first, or another command could write it after we have looked
        if path.is_dir():
            raise MusicError(f"{path}: is a folder.", cure("name a file with {}", output=True))
        if path.exists() and not force:
            raise MusicError(f"{path}: already exists.", "choose another name", _FORCE)
        if not (is_ours or force):
            raise MusicError(
                f"{path}: another running command has taken this name.", "choose another", _FORCE
            )
        _probe(path.parent)
    except OSError as error:
        raise _unwritable(path, error) from error


def check_folder(folder: Path, **option: bool) -> None:
    """Refuse a folder that cannot be written to, by the option that names it."""
    try:
        _probe(folder)
    except OSError as error:
        cause = "is a file" if isinstance(error, FileExistsError) else error.strerror
        raise MusicError(
            f"{folder}: cannot be written ({cause}). Choose another.", **option
        ) from error


def _probe(folder: Path) -> None:
    """Not by tempfile, which on Windows tries name after name in a folder that is read-only."""
    folder.mkdir(parents=True, exist_ok=True)
    (probe := _scratch(folder / "probe")).touch(exist_ok=False)
    _remove(probe)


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
    """Return the files that `-o` stands for, checked and reserved.

    A folder gets fresh names, with the first of `suffixes`.
    """
    output = _destination(place := place or OUTPUTS)
    if names_folder(place):
        paths = list(itertools.islice(_fresh(output, stem, suffixes[0]), count))
    elif output.suffix.lower() not in suffixes:
        raise OptionError(
            f"cannot write {output.suffix}. Use {' '.join(suffixes)}.", output=quoted(output)
        )
    elif count == 1:
        paths = [output]
    else:
        paths = [output.with_stem(f"{output.stem}-{i + 1}") for i in range(count)]
    for path in paths:
        check_writable(path, force=force)
    return paths


def _destination(place: str | Path) -> Path:
    path = user_path(place)
    if path.parts[:1] == ("-",):
        raise OptionError(
            "nothing is written to standard output. Name a file or a folder.", output=quoted("-")
        )
    return path


def _fresh(folder: Path, stem: str, suffix: str) -> Iterator[Path]:
    """Reserve and yield each numbered name that no file has, whatever its suffix."""
    taken = {name.split(".")[0].lower() for name in next(os.walk(folder), ("", [], []))[2]}
    for number in itertools.count(1):
        path = folder / f"{stem.replace('.', '-')[:80]}-{number}{suffix}"
        if path.stem.lower() not in taken and reserve(path):
            if os.path.lexists(path):  # written since the folder was listed
                release(path)
            else:
                yield path


def _scratch(path: Path) -> Path:
    return path.parent / f".{os.getpid()}-{os.urandom(4).hex()}{path.suffix}"


def _put_in_place(scratch: Path, path: Path, pauses_s: Sequence[float] = _PAUSES_S) -> None:
    """On Windows, a virus scanner or an indexer may hold either file for a moment."""
    try:
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, scratch)
        scratch.replace(path)
    except PermissionError:
        if not pauses_s:
            raise
        time.sleep(pauses_s[0])
        _put_in_place(scratch, path, pauses_s[1:])


def _remove(scratch: Path) -> None:
    with suppress(OSError):
        scratch.unlink()


def _unwritable(path: Path, error: OSError) -> MusicError:
    cause = "a file stands where its folder should" if isinstance(error, FileExistsError) else None
    cause = cause or error.strerror or str(error)
    return MusicError(
        f"{path}: cannot be written ({cause}).", cure("choose another place with {}", output=True)
    )
