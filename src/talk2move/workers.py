"""Spreading calls over processes, for work that Python holds to one core."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import starmap
from typing import Any, TypeVar

from talk2move.errors import Talk2MoveError

T = TypeVar("T")

CHUNKS = 3  # for each worker: few enough to pass cheaply, and enough to even out the load
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)
MAY_GROW = {"LOKY_MAX_MEMORY_LEAK_SIZE": str(2**40)}  # or a worker that loads a model is restarted, as if it leaked


@dataclass(frozen=True)
class Workers:
    count: int = 1
    pool: Any = None

    def call(self, function: Callable[..., T], arguments: Sequence[tuple[Any, ...]]) -> list[T]:
        """The function's results, in order. A lone call is made in this process."""
        if not self.pool or len(arguments) < 2:
            return list(starmap(function, arguments))
        size = -(-len(arguments) // (CHUNKS * self.count))
        return list(self.pool.map(function, *zip(*arguments, strict=True), chunksize=size))


NO_WORKERS = Workers()


@contextmanager
def hired(count: int) -> Iterator[Workers]:
    """That many processes, which start at their first call. A count of 1 is this process alone."""
    if count == 1:
        yield NO_WORKERS
        return
    from loky import BrokenProcessPool, ProcessPoolExecutor

    try:
        with ProcessPoolExecutor(count, initializer=_serve, initargs=(os.getpid(),), env=ONE_THREAD | MAY_GROW) as pool:
            yield Workers(count, pool)
    except BrokenProcessPool as error:
        raise Talk2MoveError("A worker process died, as for lack of memory. Lower `workers`, and run again.") from error


def _serve(parent: int) -> None:
    """Outlast a stop signal, after which the parent finishes its step, but never the parent."""
    import psutil

    def leave_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
