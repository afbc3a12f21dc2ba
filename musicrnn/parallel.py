"""Share independent jobs among the cores, when there are enough to repay starting processes."""

from __future__ import annotations

import gc
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from musicrnn.errors import MusicError

_Result = TypeVar("_Result")
_WORTH_WORKERS_S = 2.5


def each(
    function: Callable[..., _Result],
    jobs: Sequence[tuple[Any, ...]],
    expected_s: float,
    workers: int | None = None,
) -> Iterator[_Result]:
    """Yield `function(*job)` for each job in order, given how long one core would take in all.

    `workers` is the most processes to use. With 1, none is started.
    """
    if expected_s < _WORTH_WORKERS_S or len(jobs) == 1 or workers == 1:
        yield from (function(*job) for job in jobs)
        return
    from concurrent.futures import BrokenExecutor

    from joblib import Parallel, cpu_count, delayed

    results = Parallel(
        min(workers or cpu_count(), cpu_count()),
        return_as="generator",
        max_nbytes=None,
        initializer=_begin_worker,
        initargs=_lifeline()[:1],
    )(delayed(function)(*job) for job in jobs)
    try:
        for result in results:  # noqa: UP028 (`yield from` would close it before the filter is set)
            yield result
    except BrokenExecutor as error:
        raise MusicError(
            "a worker process was ended from outside, perhaps for lack of memory. Try again."
        ) from error
    finally:
        with warnings.catch_warnings(action="ignore"):  # that jobs were cancelled is no news
            results.close()


@cache
def _lifeline() -> tuple[Any, Any]:
    """Return a pipe's two ends. The second is never used, and closes when this process ends."""
    from multiprocessing import Pipe

    return Pipe(duplex=False)


def collect_seldom() -> None:
    """We make many small objects and few cycles, so looking for those only slows a process."""
    gc.set_threshold(100_000)


def _begin_worker(lifeline: Any) -> None:
    """A worker whose parent was killed would wait for ever, and hold on to the shared memory."""
    collect_seldom()

    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
