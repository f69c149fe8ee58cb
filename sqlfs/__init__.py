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
from sqlfs.reporting import Grid, Summary, printable, summarize
from sqlfs.results import Feature, Ranking, Result, Score, Selection, Validation
from sqlfs.version import __version__

if TYPE_CHECKING:
    from sqlfs.api.apply import Applied, apply
    from sqlfs.api.load import Loaded, load
    from sqlfs.api.rank import rank
    from sqlfs.api.report import report
    from sqlfs.api.runs import forget, runs, show
    from sqlfs.api.score import score
    from sqlfs.api.select import select
    from sqlfs.api.validate import validate
else:

    def __getattr__(name: str) -> object:
        """A job is imported on first use, so that each command pays for its own only."""
        if name not in __all__:
            raise AttributeError(f"module 'sqlfs' has no attribute {name!r}")
        others = {"Applied": "apply", "Loaded": "load", "forget": "runs", "show": "runs"}
        return getattr(import_module(f"sqlfs.api.{others.get(name, name)}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]


__all__ = [
    "Applied",
    "DataError",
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
