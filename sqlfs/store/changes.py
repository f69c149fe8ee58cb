"""Compares the selections of two stored runs."""

import json
from typing import Any

from sqlfs.errors import OptionError
from sqlfs.results.diff import Change, Diff
from sqlfs.store.scorecard import Record
from sqlfs.store.store import Store


def find_changes(store: Store, old: int | None, new: int | None) -> Diff:
    """A run that is not named is the nearest of the same command and target."""
    runs = store.summaries()
    if new is None:
        like = _job(_selection(store, old)) if old is not None else None
        fitting = [r for r in runs if (_job(r) == like if like else r["command"] == "select")]
        new = fitting[-1]["run_id"] if fitting else store.newest(but="validate")
    later = _selection(store, new)
    if old is None:
        earlier_ones = (r["run_id"] for r in runs if _job(r) == _job(later) and r["run_id"] < new)
        old = max(earlier_ones, default=None)
    earlier, target, warnings = later, later["target"], []
    if old is None:
        warnings.append(f"There is no run for {target!r} before run {new} to compare it with.")
    elif (earlier := _selection(store, old))["target"] != target:
        warnings.append(f"Run {old} is for {earlier['target']!r}, and run {new} for {target!r}.")
    for run in (earlier, later)[earlier is later :]:
        if run["stopped"] != "finished":
            warnings.append(f"Run {run['run_id']} stopped early ({run['stopped']}).")
    before, now = _settings(earlier), _settings(later)
    return Diff(
        old=old,
        new=new,
        target=target,
        d2_before=None if old is None else earlier.get("d2"),
        d2=later.get("d2"),
        kept=[name for name in later["selected"] if name in earlier["selected"]],
        options={
            name: [before.get(name), now.get(name)]
            for name in before | now
            if before.get(name) != now.get(name)
        },
        warnings=warnings,
        columns=tuple(Change(*row) for row in store.changes(earlier["run_id"], new)),
    )


def _job(run: Record) -> tuple[str, str]:
    return run["command"], run["target"]


def _selection(store: Store, run_id: int) -> Record:
    [run] = store.run_rows(run_id).records("sqlfs_runs")
    if run["command"] == "validate":
        raise OptionError(
            f"Run {run_id} is a validate run, which has no single selection. "
            "Name select or rank runs; see `sqlfs runs`."
        )
    return run


def _settings(run: Record) -> dict[str, Any]:
    """A switch that is off is left out, as it is by a release that lacked it. The preferred run
    is another one every month."""
    options = json.loads(run["options"]) | {key: run[key] for key in ("command", "method", "seed")}
    return {
        name: value
        for name, value in options.items()
        if name != "prefer_run" and (value is not False or name in ("screen", "group"))
    }
