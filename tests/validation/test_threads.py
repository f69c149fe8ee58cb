"""Judges that are trained in other threads, and the limits on the libraries' threads."""

import os
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import sqlfs
from sqlfs.threads import helping
from sqlfs.validation import comparison

UNGUARDED_SCRIPT = """
import sys
import sqlfs
from threadpoolctl import threadpool_info
from sqlfs.validation import comparison, trials

def noting(*given):
    outcome = judge(*given)
    limits.update(each["num_threads"] for each in threadpool_info())
    return outcome

judge, limits = trials.try_columns, set()
trials.try_columns, comparison._CELLS_TO_SHARE = noting, 0
sqlfs.validate("a.csv", "y", threads=int(sys.argv[1]))
print(limits)
"""


@pytest.fixture
def frame(rng, monkeypatch):
    monkeypatch.setattr(comparison, "_CELLS_TO_SHARE", 0)
    frame = pd.DataFrame(rng.normal(size=(400, 4))).add_prefix("x")
    return frame.assign(y=frame.x0 > rng.logistic(size=400))


@pytest.mark.parametrize("judge", ["boosting", "linear", "c45"])
def test_the_figures_are_the_same_on_any_number_of_cores(frame, judge):
    alone = sqlfs.validate(frame, "y", judge=judge, threads=1)
    filters = list(warnings.filters)
    assert sqlfs.validate(frame, "y", judge=judge, threads=4).fold_scores == alone.fold_scores
    assert warnings.filters == filters


@pytest.mark.parametrize("executable", ["", None, "/no/python"])
def test_no_python_is_needed_to_share_the_work(frame, monkeypatch, executable):
    given = partial(sqlfs.validate, frame, "y", features=["x0"], judge="c45")
    alone = given(threads=1)
    monkeypatch.setattr(sys, "executable", executable)
    assert given(threads=2).fold_scores == alone.fold_scores


@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_script_runs_once_in_a_talkative_python_and_each_judge_has_one_thread(
    frame, tmp_path, threads
):
    frame.to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "sitecustomize.py").write_text("print('Hello', flush=True)")
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    path = os.pathsep.join([str(tmp_path), *sys.path])
    settings = os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "2"}
    command = [sys.executable, "script.py", threads]
    printed = subprocess.check_output(command, cwd=tmp_path, env=settings, text=True, timeout=120)
    assert printed == "Hello\n{1}\n"


def test_a_helpers_error_is_raised_here_and_no_helper_outlives_it():
    begun, callers = threading.Event(), []

    def fail():
        callers.append(threading.current_thread())
        begun.set()
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError), helping(1) as start:
        failing = start(fail)
        start(partial(time.sleep, 0.5))
        start(partial(callers.append, "too late"))
        assert begun.wait(60)
        failing()
    [helper] = callers
    assert helper is not threading.current_thread() and not helper.is_alive()


def test_the_calls_that_no_helper_has_begun_are_made_here():
    done = threading.Event()
    with helping(1) as start:
        start(partial(done.wait, 60))
        callers = [start(threading.get_ident)() for _ in range(3)]
        done.set()
    assert callers == [threading.get_ident()] * 3


def test_each_call_gets_its_own_answer():
    with helping(3) as start:
        waiting = [start(partial(pow, number, 2)) for number in range(200)]
        assert [each() for each in waiting] == [number**2 for number in range(200)]


def test_overlapping_runs_leave_blas_as_it_was(frame):
    def blas():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    def begin():
        inside, may_end = threading.Event(), threading.Event()

        def hold(_, share):
            if share > 0.08:
                inside.set()
                may_end.wait(60)

        run = pool.submit(sqlfs.select, frame, "y", progress=hold)
        assert inside.wait(60)
        return run, may_end

    sqlfs.select(frame, "y")  # Loads every library.
    with ExitStack() as cleanup:
        # Set by a thread that ends, since threadpoolctl lets one thread at a time set limits.
        cleanup.callback(in_a_thread, threadpool_limits, threadpool_info())
        in_a_thread(threadpool_limits, 2, "blas")
        pool = cleanup.enter_context(ThreadPoolExecutor(2))
        runs, during = [begin(), begin()], blas()
        for run, may_end in runs:
            may_end.set()
            assert run.result().selected == ["x0"]
        assert (during, blas()) == ({1}, {2})


def in_a_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(function, *arguments).result()
