"""Finds the stored run whose columns a new selection should stay with."""

from dataclasses import dataclass

from sqlfs.engines.table import Table
from sqlfs.errors import named
from sqlfs.options import LATEST
from sqlfs.store.store import Store


@dataclass(frozen=True)
class Preference:
    run_id: int | None
    names: list[str]
    """What the run selected, as far as the table still has it."""
    warnings: list[str]


def find_preference(store: Store, run: int | str, table: Table, target: str) -> Preference:
    """`latest` means the newest `select` for this target. If there is none yet, it only warns."""
    if run == LATEST:
        job = "select", table.column(target, named("target")).name
        earlier = [r["run_id"] for r in store.summaries() if (r["command"], r["target"]) == job]
        if not earlier:
            return Preference(None, [], [f"There is no earlier run for {job[1]!r} to prefer yet."])
        run = earlier[-1]
    result = store.load_selection(int(run), "prefer_run")
    present = {column.name for column in table.columns}
    gone = ", ".join(repr(name) for name in result.selected if name not in present)
    warnings = [f"Run {run} selected {gone}, which the table no longer has."] if gone else []
    names = [name for name in result.selected if name in present]
    return Preference(result.run_id, names, warnings)
