"""Feature selection that runs where the data lives: SQL measures, Python searches."""

from importlib import import_module
from typing import TYPE_CHECKING

from sqlfs.errors import (
    DataError,
    EngineError,
    OptionError,
    SourceError,
    SqlfsError,
    SqlfsWarning,
    StoreError,
    in_shell,
)
from sqlfs.reporting.text import printable
from sqlfs.results import Check, Diff, Feature, Ranking, Result, Score, Selection, Validation
from sqlfs.version import __version__

if TYPE_CHECKING:
    from sqlfs.api.apply import Applied, apply
    from sqlfs.api.check import check
    from sqlfs.api.diff import diff
    from sqlfs.api.load import Loaded, load
    from sqlfs.api.rank import rank
    from sqlfs.api.report import report
    from sqlfs.api.runs import forget, runs, show
    from sqlfs.api.score import score
    from sqlfs.api.select import select
    from sqlfs.api.validate import validate
    from sqlfs.reporting.grids import Grid, Summary
    from sqlfs.reporting.summary import summarize
else:
    # A function that is not listed here has a module of its own name in sqlfs.api.
    _MODULES = {"Applied": "api.apply", "Loaded": "api.load", "summarize": "reporting.summary"}
    _MODULES |= dict.fromkeys(["forget", "show"], "api.runs")
    _MODULES |= dict.fromkeys(["Grid", "Summary"], "reporting.grids")

    def __getattr__(name: str) -> object:
        """Imports on first use, so that each command loads only what it needs."""
        if name not in __all__:
            raise AttributeError(f"module 'sqlfs' has no attribute {name!r}")
        return getattr(import_module("sqlfs." + _MODULES.get(name, f"api.{name}")), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]


__all__ = [
    "Applied",
    "Check",
    "DataError",
    "Diff",
    "EngineError",
    "Feature",
    "Grid",
    "Loaded",
    "OptionError",
    "Ranking",
    "Result",
    "Score",
    "Selection",
    "SourceError",
    "SqlfsError",
    "SqlfsWarning",
    "StoreError",
    "Summary",
    "Validation",
    "__version__",
    "apply",
    "check",
    "diff",
    "forget",
    "in_shell",
    "load",
    "printable",
    "rank",
    "report",
    "runs",
    "score",
    "select",
    "show",
    "summarize",
    "validate",
]
