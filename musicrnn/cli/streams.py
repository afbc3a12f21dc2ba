"""Standard output and error that cannot fail, so that work goes on when nobody is reading."""

from __future__ import annotations

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

import click

_READER_LEFT = (errno.EPIPE, errno.EINVAL)  # the second is how Windows says it


class _Outlet(io.FileIO):
    """Drops what it cannot write, and remembers why."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.failure = error
            return len(data)


@contextmanager
def tolerant_streams() -> Iterator[None]:
    """Fail only at the end, if a result was lost. A reader that left, as `head` does, lost none."""
    with ExitStack() as stack:
        results = stack.enter_context(redirect_stdout(_tolerant(sys.stdout, sys.__stdout__)))
        stack.enter_context(redirect_stderr(_tolerant(sys.stderr, sys.__stderr__)))
        try:
            yield
        finally:
            results.flush()
            outlet = getattr(getattr(results, "buffer", None), "raw", None)
            failure = outlet.failure if isinstance(outlet, _Outlet) else None
            if failure and failure.errno not in _READER_LEFT:
                cause = f"standard output cannot be written ({failure.strerror})"
                click.echo(f"Error: {cause}. Any files were still saved.", err=True)
                raise SystemExit(1)


def _tolerant(stream: TextIO | None, original: TextIO | None) -> TextIO:
    if stream is None:  # closed from the start: its number is filled, or a file would get it
        descriptor = os.open(os.devnull, os.O_WRONLY)
        os.set_inheritable(descriptor, True)
        stream = io.TextIOWrapper(io.FileIO(descriptor, "w", closefd=False), "utf-8")
    elif stream is original and not stream.isatty():
        outlet = _Outlet(stream.fileno(), "w", closefd=False)
        stream = io.TextIOWrapper(io.BufferedWriter(outlet), stream.encoding, line_buffering=True)
    if isinstance(stream, io.TextIOWrapper):  # a file name may fit no encoding
        stream.reconfigure(errors="backslashreplace")
    return stream
