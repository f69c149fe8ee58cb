"""Reports a run's progress, and enforces its time limit."""

import math
import time
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

FINISHED, TIME_LIMIT, INTERRUPTED = "finished", "time limit", "interrupted"

OnProgress = Callable[[str, float], None]
"""Called with the current step and the share of the run that is done, from 0 to 1."""


class OutOfTimeError(Exception):
    """The time limit has passed; whoever holds a result so far catches this."""


class Stop:
    """Ends a block quietly at the time limit or Ctrl-C, and remembers which it was."""

    reason = FINISHED

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        if isinstance(error, OutOfTimeError | KeyboardInterrupt):
            self.reason = TIME_LIMIT if isinstance(error, OutOfTimeError) else INTERRUPTED
        return isinstance(error, OutOfTimeError | KeyboardInterrupt)

    def anyway(self, step: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Takes a step that even the best so far needs. Only a second Ctrl-C ends it."""
        with self:
            return step(*arguments)
        return step(*arguments)


class Progress:
    def __init__(self, listener: OnProgress | None = None, seconds: float | None = None) -> None:
        self._listener = listener
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds

    def report(self, doing: str, share: float) -> None:
        if self._listener:
            self._listener(doing, share)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def check_time(self) -> None:
        if self.seconds_left <= 0:
            raise OutOfTimeError

    def lift_time_limit(self) -> None:
        """Lets a stopped run measure what it is about to report."""
        self._deadline = math.inf
