"""Shares out calls among this process and others. Threads would wait for each other's Python."""

import multiprocessing
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

# A worker whose parent was killed ends after so many seconds without work.
_IDLE_SECONDS = 60

Call = Callable[[], Any]


@contextmanager
def workers(count: int) -> Iterator[Callable[[Call], Call]]:
    """Gives a function that starts a call, and returns another that waits for its result.

    Waiting for a call that no worker has begun makes it in this process.
    """
    if count < 1 or multiprocessing.current_process().daemon:
        yield lambda call: call
        return
    # Unlike the standard library's, these workers do not run the user's script again.
    from joblib.externals.loky import ProcessPoolExecutor

    def result(future: Any, call: Call) -> Any:
        return call() if future.cancel() else future.result()

    pool = ProcessPoolExecutor(count, timeout=_IDLE_SECONDS, env={"OPENBLAS_NUM_THREADS": "1"})
    try:
        yield lambda call: partial(result, pool.submit(call), call)
    finally:
        pool.shutdown(kill_workers=True)
