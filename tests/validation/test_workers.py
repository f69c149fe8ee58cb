"""Judges that are trained in other processes."""

import os
import time
from functools import partial

import pandas as pd
import psutil
import pytest

import sqlfs
from sqlfs.validation import comparison
from sqlfs.validation.workers import workers


def test_the_figures_are_the_same_on_any_number_of_cores(rng, monkeypatch):
    monkeypatch.setattr(comparison, "_CELLS_TO_SHARE", 0)
    frame = pd.DataFrame(rng.normal(size=(400, 4))).add_prefix("x")
    frame["y"] = frame.x0 > rng.logistic(size=400)
    alone, shared = (sqlfs.validate(frame, "y", threads=threads) for threads in (1, 2))
    assert shared.fold_scores == alone.fold_scores


def test_a_workers_error_is_raised_here_and_no_worker_outlives_it():
    with pytest.raises(ZeroDivisionError), workers(1) as start:
        identity, failing = start(os.getpid), start(partial(divmod, 1, 0))
        start(partial(time.sleep, 600))
        time.sleep(0.2)
        worker = identity()
        failing()
    assert worker != os.getpid()
    assert not psutil.pid_exists(worker)


def test_the_calls_of_a_worker_that_dies_are_made_here():
    with workers(1) as start:
        first = start(os.getpid)
        time.sleep(0.2)
        psutil.Process(first()).kill()
        assert [start(os.getpid)() for _ in range(3)] == [os.getpid()] * 3
