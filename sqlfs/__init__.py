"""Feature selection that runs where the data lives: SQL measures, Python searches."""

from sqlfs.api.apply import apply
from sqlfs.api.load import Loaded, load
from sqlfs.api.rank import rank
from sqlfs.api.report import report
from sqlfs.api.runs import forget, runs, show
from sqlfs.api.score import score
from sqlfs.api.select import select
from sqlfs.api.validate import validate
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
from sqlfs.store.apply import Applied
from sqlfs.version import __version__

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
