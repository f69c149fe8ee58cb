"""Shares out calls among this process and others, since threads would wait for Python's lock.

multiprocessing would run the user's script again, and its workers outlive a killed parent.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

Call = Callable[[], Any]


@contextmanager
def workers(count: int) -> Iterator[Callable[[Call], Call]]:
    """Gives a function that starts a call, and returns another that waits for its result.

    A call that no worker has begun by then, or that failed there, is made in this process.
    """
    idle = SimpleQueue[Any]()

    def send(call: Call) -> Any:
        worker = idle.get()
        try:
            worker.stdin.write(pickle.dumps(call, pickle.HIGHEST_PROTOCOL))
            worker.stdin.flush()
            return pickle.load(worker.stdout)
        finally:
            idle.put(worker)

    def result(future: Future[Any], call: Call) -> Any:
        return call() if future.cancel() or future.exception() else future.result()

    with ExitStack() as cleanup:
        started = [cleanup.enter_context(_worker()) for _ in range(count)]
        threads = ThreadPoolExecutor(max(count, 1))
        # Last first: the workers are killed, so the threads that wait for them end.
        cleanup.callback(threads.shutdown, cancel_futures=True)
        for worker in started:
            cleanup.callback(worker.kill)
            idle.put(worker)
        yield lambda call: partial(result, threads.submit(send, call), call) if count else call


@contextmanager
def _worker() -> Iterator[subprocess.Popen[bytes]]:
    own = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    worker = subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=os.environ | own
    )
    try:
        yield worker
    finally:
        with suppress(OSError):  # What is still to be written has no reader.
            worker.__exit__(None, None, None)


if __name__ == "__main__":
    # Any error ends the worker, as does the end of its input when the parent is gone.
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    while True:
        pickle.dump(pickle.load(sys.stdin.buffer)(), answers)
        answers.flush()
