"""Share independent jobs among the cores, when there are enough to repay starting processes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_WORTH_WORKERS_S = 2.5


def each(
    function: Callable[..., _Result], jobs: Sequence[tuple[Any, ...]], expected_s: float
) -> Iterator[_Result]:
    """Yield `function(*job)` for each job in order, given how long one core would take in all."""
    if expected_s < _WORTH_WORKERS_S or len(jobs) == 1:
        yield from (function(*job) for job in jobs)
    else:
        from joblib import Parallel, delayed

        workers = Parallel(-1, return_as="generator", max_nbytes=None)
        yield from workers(delayed(function)(*job) for job in jobs)
