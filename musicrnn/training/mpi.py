"""A group over several machines: the ranks of `mpiexec -n N musicrnn train ...`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

from musicrnn.errors import MusicError
from musicrnn.nn.parameters import Array
from musicrnn.training.data_parallel import ProcessGroup


class _Ranks(ProcessGroup):
    def __init__(self) -> None:
        super().__init__()
        try:
            from mpi4py import MPI
        except (ImportError, RuntimeError) as error:
            raise MusicError(
                "started by mpiexec, but mpi4py cannot be loaded. Install musicrnn's mpi extra."
            ) from error
        self.world: Any = MPI.COMM_WORLD
        self.size = self.world.size

    def run(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        return list(
            self.world.gather(self.obey(self.world.scatter([(method, a) for a in arguments])))
        )

    def add_up(self, gradient: Array) -> slice:
        self.world.Allreduce(gradient.copy(), gradient)
        return slice(None)


@contextmanager
def mpi_group() -> Iterator[ProcessGroup | None]:
    """Yield the group on rank 0, or None outside mpiexec. Other ranks work here, then exit.

    Only rank 0 reads files: the others are sent their share of each batch.
    """
    if int(os.environ.get("PMI_SIZE") or os.environ.get("OMPI_COMM_WORLD_SIZE") or 1) == 1:
        yield None
        return
    group = _Ranks()
    with threadpool_limits(1):
        if group.world.rank:
            while order := group.world.scatter(None):
                group.world.gather(group.obey(order))
            raise SystemExit(0)
        try:
            yield group
        finally:
            group.world.scatter([None] * group.size)
