"""The threads of a run: those of the numerical libraries, and helpers of its own."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any, cast

from threadpoolctl import ThreadpoolController

Call = Callable[[], Any]


def one_thread() -> AbstractContextManager[object]:
    """Limits the BLAS and OpenMP libraries that are loaded by now, until the block ends.

    One that is at one thread already is left alone: an overlapping run may have set that, and
    to restore it after that run's end would make it last.
    """
    loaded = ThreadpoolController()
    wide = [each["filepath"] for each in loaded.info() if each["num_threads"] != 1]
    return cast(AbstractContextManager[object], loaded.select(filepath=wide).limit(limits=1))


@contextmanager
def helping(count: int) -> Iterator[Callable[[Call], Call]]:
    """Gives a function that starts a call, and returns another that waits for its result.

    A call that no helper has begun by then is made by the thread that asks. Helpers are threads,
    since a process needs a Python to start, which a frozen or embedding program does not have.
    """
    if not count:
        yield lambda call: call
        return
    pool = ThreadPoolExecutor(count)

    def limited(call: Call) -> Any:
        with one_thread():  # OpenMP has a limit for each thread.
            return call()

    def start(call: Call) -> Call:
        future = pool.submit(limited, call)
        return lambda: call() if future.cancel() else future.result()

    # Threads that filter warnings at once undo each other's filters, and leave some behind.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "lbfgs failed to converge")
        try:
            yield start
        finally:
            pool.shutdown(cancel_futures=True)
