"""Keep a file's name from the user's other commands, between choosing it and writing it.

A reservation is a lock on one byte of a file that they all share, at an offset hashed from the
path. The system drops a process's locks however it ends, so nothing is ever left to clear away,
and one open file serves any number of names.
"""

from __future__ import annotations

import hashlib
import os
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

_OFFSET_BYTES = 5  # offsets up to a terabyte, to which every system can seek
_held: set[int] = set()
_one_thread = threading.Lock()


def reserve(path: Path) -> bool:
    """Return False if another process has the name. Where locks cannot be had, nobody has it."""
    offset = _offset(path)
    with _one_thread, suppress(OSError):
        if offset not in _held:
            descriptor = _shared_file()
            try:
                _set_lock(descriptor, offset, is_locked=True)
            except (BlockingIOError, PermissionError):
                return False
            _held.add(offset)
    return True


def release(path: Path) -> None:
    offset = _offset(path)
    with _one_thread, suppress(OSError):
        if offset in _held:
            _held.remove(offset)
            _set_lock(_shared_file(), offset, is_locked=False)


def _offset(path: Path) -> int:
    name = os.path.realpath(path.parent) + os.sep + path.name
    digest = hashlib.sha256(os.fsencode(name.lower())).digest()  # many disks ignore letter case
    return int.from_bytes(digest[:_OFFSET_BYTES])


@cache
def _shared_file() -> int:
    """It stays open, since closing it would drop every lock."""
    folder = platformdirs.user_state_path("musicrnn", ensure_exists=True)
    return os.open(folder / "names.lock", os.O_RDWR | os.O_CREAT, 0o600)


def _set_lock(descriptor: int, offset: int, *, is_locked: bool) -> None:
    if sys.platform == "win32":
        import msvcrt

        os.lseek(descriptor, offset, os.SEEK_SET)
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if is_locked else msvcrt.LK_UNLCK, 1)
    else:
        import fcntl

        command = fcntl.LOCK_EX | fcntl.LOCK_NB if is_locked else fcntl.LOCK_UN
        fcntl.lockf(descriptor, command, 1, offset)
