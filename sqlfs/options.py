"""Every option's type, default, help and check. A command inherits the groups that it takes."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from sqlfs.declaration import (
    Option,
    Pairs,
    Several,
    anything,
    as_tuple,
    flag,
    number,
    one_of,
    text_or_false,
    whole,
    whole_or,
)
from sqlfs.declaration import Options as Options
from sqlfs.errors import OptionError, named
from sqlfs.progress import OnProgress

SEARCH_METHODS = ("ga", "lanzi", "exact")
RANKING_METHODS = ("gain", "merit")
GIVEN, LATEST = "given", "latest"
DEFAULT_TOLERANCE = 0.001
MAX_BINS = 1000

Names = Sequence[str]
"""One name or several; a tuple once it is checked."""


_amount = number(lambda amount: 0 <= amount < math.inf, "an amount of 0 or more")
_seconds = number(lambda seconds: seconds > 0, "above 0 seconds")
_bins = whole(2, MAX_BINS)
_engine = one_of("duckdb", "spark")
_task = one_of("auto", "classification", "regression")
_binning = one_of("auto", "mdl", "chimerge", "quantile", "none")
_ranking = one_of("auto", *RANKING_METHODS)


def columns(help: str) -> Option:
    return Option(help, "COL", Several())


def contradiction(first: str, second: str) -> OptionError:
    return OptionError(f"{first} contradicts {second}. Drop one.")


@dataclass(frozen=True, kw_only=True)
class FileOptions(Options):
    """Each overrides what would be taken from a data file."""

    delimiter: Annotated[str | None, Option("What separates a file's values.", "CHAR")] = None
    header: Annotated[
        int | None, Option("The line that holds a file's names, from 1; 0 if none.", "N", whole(0))
    ] = None
    encoding: Annotated[str | None, Option("A file's encoding, such as cp1252.", "NAME")] = None
    sheet: Annotated[str | None, Option("An Excel file's sheet.", "NAME")] = None
    missing: Annotated[Names, Option("Text that means no value in a file.", "MARK", Several())] = ()
    decimal: Annotated[str | None, Option("A file's decimal mark.", ".|,", one_of(".", ","))] = None
    date_format: Annotated[str | None, Option("A file's dates, such as %d/%m/%Y.", "FORMAT")] = None


@dataclass(frozen=True, kw_only=True)
class NominalOptions(Options):
    nominal: Annotated[Names, columns("Treat a column's values as labels.")] = ()


@dataclass(frozen=True, kw_only=True)
class ReadOptions(NominalOptions, FileOptions):
    """What the readers of data files go by."""


@dataclass(frozen=True, kw_only=True)
class EngineOptions(Options):
    threads: Annotated[int | None, Option("How many threads DuckDB may use.", "N", whole(1))] = None
    memory_limit: Annotated[
        str | None, Option("Such as 2GB. DuckDB spills to disk beyond it.", "SIZE")
    ] = None


@dataclass(frozen=True, kw_only=True)
class InitOptions(Options):
    init: Annotated[str | None, Option("Statements to run first, such as ATTACH.", "FILE.sql")] = (
        None
    )


@dataclass(frozen=True, kw_only=True)
class SourceOptions(ReadOptions, EngineOptions, InitOptions):
    table: Annotated[str | None, Option("The table or view, if there are several.", "NAME")] = None
    query: Annotated[str | None, Option("A SELECT that gives the rows.", "SQL")] = None
    engine: Annotated[str | None, Option("duckdb or spark.", "NAME", _engine)] = None
    master: Annotated[str | None, Option("Spark's master.", "URL")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.table is not None and self.query is not None:
            raise OptionError(
                f"{named('table')} and {named('query')} both name the rows. Drop one."
            )


@dataclass(frozen=True, kw_only=True)
class StoreOptions(Options):
    results: Annotated[
        Any, Option("Store the run in this database, not in the source.", "FILE.duckdb", anything)
    ] = None
    save: Annotated[
        bool | None, Option("Store the run. A database file does by default.", check=flag)
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.results is not None and self.save is False:
            raise contradiction(named("results"), named("save", False))


@dataclass(frozen=True, kw_only=True)
class ColumnOptions(NominalOptions):
    """Which columns take part, and as what."""

    target: Annotated[str, Option("The column to predict.", "COL")] = field(kw_only=False)
    keep: Annotated[Names, columns("Always select this column.")] = ()
    exclude: Annotated[Names, columns("Leave this column out.")] = ()
    exclude_like: Annotated[
        Names, Option("Leave out the columns that match a glob.", "PATTERN", Several())
    ] = ()
    numeric: Annotated[Names, columns("Treat a column as numbers.")] = ()
    target_bins: Annotated[
        int | None, Option("Cut a numeric target into N classes of equal size.", "N", _bins)
    ] = None
    task: Annotated[str, Option("auto, classification or regression.", "NAME", _task)] = "auto"
    count: Annotated[str | None, Option("Each row stands for that many rows.", "COL")] = None
    weight: Annotated[str | None, Option("How much each row matters.", "COL")] = None
    group: Annotated[
        str | bool | None,
        Option(
            "Rows that share this value are one piece of evidence.",
            "COL",
            text_or_false,
            without="Take no column for the group.",
        ),
    ] = None
    order_by: Annotated[str | None, Option("Hold out the later rows, by this time.", "COL")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target_bins and self.task == "regression":
            raise contradiction(named("target_bins"), named("task", self.task))

    def require_room_for_kept(self, option: str, size: int | None) -> None:
        if size is not None and len(self.keep) > size:
            raise OptionError(
                f"{named('keep')} names {len(self.keep)} columns, but {named(option)} allows "
                f"{size}. Raise {named(option)} or keep fewer."
            )


@dataclass(frozen=True, kw_only=True)
class CountOptions(Options):
    """How rows are grouped and weighed when their inconsistency is counted."""

    discretize: Annotated[
        str,
        Option("How numbers are binned: auto, mdl, chimerge, quantile or none.", "HOW", _binning),
    ] = "auto"
    bins: Annotated[int | None, Option("How many quantile bins.", "N", _bins)] = None
    class_weight: Annotated[
        str | None, Option("Let every class count equally.", "balanced", one_of("balanced"))
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bins is not None and self.discretize not in ("auto", "quantile"):
            own = f"{named('discretize', self.discretize)}, which sets its own number of bins"
            raise contradiction(named("bins"), own)


@dataclass(frozen=True, kw_only=True)
class RunOptions(Options):
    seed: Annotated[int, Option("The seed of every random choice.", "N", whole(0, 2**63 - 1))] = 0
    time_limit: Annotated[
        float | None,
        Option("Stop after so many seconds, with the best so far.", "SECONDS", _seconds),
    ] = None


@dataclass(frozen=True, kw_only=True)
class ResampleOptions(RunOptions):
    resamples: Annotated[
        int | None,
        Option("How often the search is repeated on part of the rows.", "N", whole(1, 1000)),
    ] = None


@dataclass(frozen=True, kw_only=True)
class SearchOptions(ResampleOptions):
    method: Annotated[
        str, Option("ga, lanzi (the paper's) or exact (a proof).", "NAME", one_of(*SEARCH_METHODS))
    ] = "ga"
    screen: Annotated[
        bool, Option("Drop the columns that tell no more than chance would.", check=flag)
    ] = True
    tolerance: Annotated[
        float | None,
        Option(
            "The allowed rise of the inconsistency rate. Default: 0.001, or 0 unscreened.",
            "RATE",
            number(lambda rate: 0 <= rate < 1, "a share of the rows, at least 0 and below 1"),
        ),
    ] = None
    max_features: Annotated[int | None, Option("Select at most N columns.", "N", whole(1))] = None
    retain: Annotated[
        float | None,
        Option(
            "The share of the best held-out D2 to keep. Default: 0.99, and more for a clear rule.",
            "SHARE",
            number(lambda share: 0 < share <= 1, "a share above 0 and at most 1"),
        ),
    ] = None
    family: Annotated[
        Names, Option("Keep or drop the columns that match a glob together.", "PATTERN", Several())
    ] = ()
    cost: Annotated[
        Mapping[str, float] | None,
        Option(
            "What the columns that match a glob cost together. Others are free.",
            "PATTERN=AMOUNT",
            Pairs(_amount),
        ),
    ] = None
    budget: Annotated[
        float | None, Option("Select the best that costs at most this.", "AMOUNT", _amount)
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.budget is not None and not self.cost:
            raise OptionError(f"{named('budget')} needs prices. Give them with {named('cost')}.")
        if self.cost and self.method == "exact":
            raise contradiction(named("cost"), f"{named('method', 'exact')}, which counts columns")
        if self.tolerance is not None and self.method == "lanzi":
            lanzi = f"{named('method', 'lanzi')}, which only lowers the rate"
            raise contradiction(named("tolerance"), lanzi)
        for name in ("retain", "cost"):
            if getattr(self, name) and (self.method == "lanzi" or not self.screen):
                by_rate = named("method", "lanzi") if self.screen else named("screen", False)
                raise contradiction(named(name), f"{by_rate}, which goes by the rate alone")

    @property
    def allowed_rise(self) -> float:
        if self.tolerance is not None:
            return self.tolerance
        return DEFAULT_TOLERANCE if self.screen and self.method != "lanzi" else 0.0


@dataclass(frozen=True, kw_only=True)
class MeritOptions(RunOptions):
    raw: Annotated[
        bool, Option("Order by the paper's merit, uncorrected for chance.", check=flag)
    ] = False
    sample: Annotated[
        int | str | None, Option("How many rows look for neighbours.", "N|all", whole_or("all", 2))
    ] = None

    def ranking_method(self, given: str) -> str:
        """Resolves `auto`."""
        implied = "merit" if self.raw or self.sample is not None else None
        if implied and given == "gain":
            raise contradiction(named("raw" if self.raw else "sample"), named("method", given))
        return given if given != "auto" else implied or "gain"

    def refuse_with_merit(self, method: str, *names: str) -> None:
        for name in names:
            if method == "merit" and getattr(self, name):
                raise OptionError(
                    f"{'Raw' if self.raw else 'Contextual'} merit cannot take {named(name)} into "
                    f"account. Use {named('method', 'gain')}, which does."
                )


@dataclass(frozen=True, kw_only=True)
class RankingOptions(MeritOptions, ResampleOptions):
    method: Annotated[
        str,
        Option(
            "gain or merit. auto is gain, unless an option of merit is given.", "NAME", _ranking
        ),
    ] = "auto"
    top: Annotated[
        int | None, Option("Select the first N. Default: those that count.", "N", whole(1))
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "method", self.ranking_method(self.method))


@dataclass(frozen=True, kw_only=True)
class JobOptions(ColumnOptions, StoreOptions, SourceOptions):
    """What select, rank, score and validate share."""

    progress: Annotated[
        OnProgress | None,
        Option("Called with what is being done and the share done.", None, anything, False),
    ] = None


@dataclass(frozen=True, kw_only=True)
class SelectOptions(SearchOptions, CountOptions, JobOptions):
    prefer_run: Annotated[
        int | str | None,
        Option(
            "Among subsets that do equally well, stay with this stored run's columns.",
            f"N|{LATEST}",
            whole_or(LATEST, 1),
        ),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_room_for_kept("max_features", self.max_features)
        if self.prefer_run is not None and (self.method != "ga" or not self.screen):
            by_rate = named("method", self.method) if self.screen else named("screen", False)
            raise contradiction(named("prefer_run"), by_rate)


@dataclass(frozen=True, kw_only=True)
class RankOptions(RankingOptions, JobOptions):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_room_for_kept("top", self.top)
        self.refuse_with_merit(self.method, "count", "weight", "order_by", "resamples")
        self.refuse_with_merit(self.method, *["group"] * self.raw)


@dataclass(frozen=True, kw_only=True)
class ScoreOptions(CountOptions, JobOptions):
    features: Annotated[Names, columns("A column of the subset.")] = field(kw_only=False)
    sql: Annotated[bool, Option("Give a query that computes it without sqlfs.", check=flag)] = False
    keep: Names = field(default=(), init=False)
    group: None = field(default=None, init=False)
    order_by: None = field(default=None, init=False)
    results: Any = field(default=None, init=False)
    save: Annotated[
        bool | None, Option("Store the result. A score never does.", check=one_of(False))
    ] = None


@dataclass(frozen=True, kw_only=True)
class ValidateOptions(SelectOptions, MeritOptions):
    method: Annotated[
        str,
        Option(
            "How to select: a method of select or of rank. auto goes by the other options.",
            "NAME",
            one_of("auto", *SEARCH_METHODS, *RANKING_METHODS, GIVEN),
        ),
    ] = "auto"
    features: Annotated[Names | None, columns("Judge these columns, and select none.")] = None
    top: Annotated[
        int | Iterable[int],
        Option("Judge a ranking's first N. Several make a sweep.", "N", Several(whole(1))),
    ] = ()
    max_rows: Annotated[int, Option("Use a sample of about N rows.", "N", whole(10))] = 20_000
    judge: Annotated[
        str, Option("The model that judges.", "NAME", one_of("boosting", "c45", "linear"))
    ] = "boosting"
    classifier: Annotated[
        Any, Option("A scikit-learn classifier or regressor to judge by.", None, anything, False)
    ] = None
    prefer_run: None = field(default=None, init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.method in ("auto", *RANKING_METHODS) and self.features is None:
            is_ranked = self.method != "auto" or self.top or self.raw or self.sample
            method = self.ranking_method(self.method) if is_ranked else "ga"
            object.__setattr__(self, "method", method)
        elif self.method == "auto":
            object.__setattr__(self, "method", GIVEN)
        if self.method == GIVEN and self.features is None:
            raise OptionError(f"Name the given columns with {named('features')}.")
        for size in self.tops:
            self.require_room_for_kept("top", size)
        if self.group and self.order_by is not None:
            raise contradiction(named("group"), named("order_by"))
        for name, value in self.given(self).items():
            if name in self.idle:
                method = named("features") if self.method == GIVEN else named("method", self.method)
                raise contradiction(named(name, False if value is False else None), method)

    @property
    def tops(self) -> tuple[int, ...]:
        return as_tuple(self.top)

    @property
    def idle(self) -> set[str]:
        """The options that only other methods read."""
        read_by = {
            SEARCH_METHODS: {"keep", *SearchOptions.declared(), *CountOptions.declared()},
            RANKING_METHODS: {"keep", *RankingOptions.declared()},
            (GIVEN,): {"features", "method", "seed"},
        }
        [own] = [names for methods, names in read_by.items() if self.method in methods]
        return set().union(*read_by.values()) - own


@dataclass(frozen=True, kw_only=True)
class LoadOptions(ReadOptions, EngineOptions):
    database: Annotated[Any, Option("A DuckDB file or connection.", "DB", anything)] = field(
        kw_only=False
    )
    table: Annotated[str | None, Option("The table's name. Default: the file's.", "NAME")] = field(
        default=None, kw_only=False
    )
    replace: Annotated[bool, Option("Replace a table of that name.", check=flag)] = False
    target: Annotated[
        str | None, Option("Any column's name, which tells the header's row.", "COL")
    ] = None


@dataclass(frozen=True, kw_only=True)
class DemoOptions(RunOptions, StoreOptions):
    pass


Run = Annotated[int | None, Option("The stored run. Default: the latest.", "N", whole(0))]


@dataclass(frozen=True)
class ShowOptions(Options):
    run: Run = None


@dataclass(frozen=True)
class ReportOptions(Options):
    output: Annotated[str | os.PathLike[str], Option("The page to write.", "FILE.html", anything)]
    run: Run = None


@dataclass(frozen=True, kw_only=True)
class ForgetOptions(Options):
    run: Annotated[
        int | Iterable[int] | None, Option("A run to delete.", "N", Several(whole(0)))
    ] = field(default=None, kw_only=False)
    keep_last: Annotated[int | None, Option("Delete all but the newest N.", "N", whole(0))] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.run is None) == (self.keep_last is None):
            ways = f"{named('run')} or {named('keep_last')}"
            raise OptionError(f"Say which runs to delete, with either {ways}.")


@dataclass(frozen=True, kw_only=True)
class ApplyOptions(InitOptions):
    run: Annotated[
        int | None, Option("The run. Default: the latest of select or rank.", "N", whole(0))
    ] = field(default=None, kw_only=False)
    view: Annotated[str | None, Option("Create a view, which follows the source.", "NAME")] = None
    into: Annotated[str | None, Option("Copy the rows into a table.", "TABLE")] = None
    output: Annotated[
        str | os.PathLike[str] | None, Option("Write the rows to a file.", "FILE.parquet", anything)
    ] = None
    schema: Annotated[
        str | None, Option("The view's or table's schema, which is created if need be.", "NAME")
    ] = None
    predict: Annotated[
        bool, Option("Add the model's prediction, and each class's probability.", check=flag)
    ] = False
    on: Annotated[
        str | None, Option("Take the rows from this table or view. It needs no target.", "TABLE")
    ] = None
    carry: Annotated[Names, columns("Also pass this column through, such as a key.")] = ()
    parts: Annotated[
        bool, Option("Also add the parts of dates that were selected.", check=flag)
    ] = False
    replace: Annotated[
        bool, Option("Replace what has that name, unless it is the source.", check=flag)
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if [self.view, self.into, self.output].count(None) != 2:
            places = f"{named('view')}, {named('into')} and {named('output')}"
            raise OptionError(f"Say where the columns go, with one of {places}.")
        if self.schema is not None and self.output is not None:
            raise contradiction(named("schema"), named("output"))
