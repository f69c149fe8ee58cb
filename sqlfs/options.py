"""Every option's type, default, help and check. A command inherits the groups that it takes."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field
from typing import Any

from sqlfs.declaration import Options as Options
from sqlfs.declaration import (
    Pairs,
    Several,
    anything,
    as_tuple,
    flag,
    number,
    one_of,
    option,
    positional,
    text_or_false,
    whole,
    whole_or,
)
from sqlfs.errors import OptionError, named
from sqlfs.progress import OnProgress

SEARCH_METHODS = ("ga", "lanzi", "exact")
RANKING_METHODS = ("gain", "merit")
ROLE_OPTIONS = ("target", "keep", "count", "weight", "group", "order_by", "exposure", "event")
"""Each gives the column that it names a part to play."""
JUDGES = ("boosting", "c45", "linear")
LOSS_METRICS = ("auc", "d2", "accuracy", "mae")
GIVEN, LATEST = "given", "latest"
_BINNINGS = ("mdl", "chimerge", "quantile", "none")
DEFAULT_TOLERANCE = 0.001
DEFAULT_RETAIN = 0.99
DEFAULT_MAX_DRIFT = 0.25
"""Where credit scoring's rule of thumb for the population stability index sees a major shift."""
MAX_BINS = 1000
# What counts and survival cannot be used with, and why. A key is an option, or a method.
_NEEDS_CLASSES = {
    **dict.fromkeys(
        ["lanzi", "exact", "screen", "tolerance", "discretize", "bins"],
        "which goes by the inconsistency rate",
    ),
    **dict.fromkeys(["raw", "sample"], "which asks for merit, and that needs classes"),
    **dict.fromkeys(["merit", "class_weight"], "which needs classes"),
    "target_bins": "which makes classes of the target",
}
HEADINGS = {
    "Main options": "target features table query",
    "Columns": "exclude exclude_like keep family nominal numeric",
    "Size and cost": "max_features top retain cost budget prefer_run",
    "Kind of target": "task exposure event target_bins class_weight",
    "Groups, time and weights": "group order_by weight count",
    "Model": "judge max_loss max_rows additive monotone",
    "Method": "method resamples screen tolerance discretize bins raw sample",
    "Data files": "delimiter header encoding sheet missing decimal date_format",
    "Running": "seed time_limit threads memory_limit init engine master",
    "Output": "results save json quiet verbose help",
}
"""How --help groups and orders the options. One that is not listed is a main option."""

Names = Sequence[str]
"""One name or several; a tuple once it is checked."""
FilePath = str | os.PathLike[str]

_RUN = "The stored run. Default: the latest."
_amount = number(lambda amount: 0 <= amount < math.inf, "an amount of 0 or more")
_seconds = number(lambda seconds: seconds > 0, "above 0 seconds")
_bins = whole(2, MAX_BINS)


def names(help: str, metavar: str = "COL") -> Any:
    return option(help, metavar, Several(), default=())


def switch(help: str) -> Any:
    return option(help, check=flag, default=False)


def choice(help: str, default: str, *others: str) -> Any:
    return option(help, "NAME", one_of(default, *others), default)


def contradiction(first: str, second: str) -> OptionError:
    return OptionError(f"{first} contradicts {second}. Drop one.")


class FileOptions(Options):
    """Each overrides what the reader would detect in a data file."""

    delimiter: str | None = option("The character between a file's fields.", "CHAR")
    header: int | None = option(
        "The line that holds the column names, counted from 1; 0 if none.",
        "N",
        whole(0),
        without="The file has no line of column names.",
    )
    encoding: str | None = option("A file's encoding, such as cp1252.", "NAME")
    sheet: str | None = option("An Excel file's sheet.", "NAME")
    missing: Names = names("Text that marks a missing value in a file.", "MARK")
    decimal: str | None = option("A file's decimal mark.", ".|,", one_of(".", ","))
    date_format: str | None = option("A file's date format, such as %d/%m/%Y.", "FORMAT")


class NominalOptions(Options):
    nominal: Names = names("Treat a column as categories.")


class ReadOptions(NominalOptions, FileOptions):
    """The options that the readers of data files take."""


class EngineOptions(Options):
    threads: int | None = option("How many cores a run may use.", "N", whole(1))
    memory_limit: str | None = option("DuckDB spills to disk above this, such as 2GB.", "SIZE")


class InitOptions(Options):
    init: str | None = option("SQL statements to run first, such as ATTACH.", "FILE.sql")


class SourceOptions(ReadOptions, EngineOptions, InitOptions):
    table: str | None = option("The table or view, if there are several.", "NAME")
    query: str | None = option("A SELECT that gives the rows.", "SQL")
    engine: str | None = option("duckdb or spark.", "NAME", one_of("duckdb", "spark"))
    master: str | None = option("The URL of Spark's master.", "URL")

    def _check(self) -> None:
        if self.table is not None and self.query is not None:
            raise OptionError(
                f"{named('table')} and {named('query')} both name the rows. Drop one."
            )


class StoreOptions(Options):
    results: Any = option(
        "Store the run in this database, not in the source.", "FILE.duckdb", anything
    )
    save: bool | None = option(
        "Store the run. Runs on a database file are stored by default.", check=flag
    )

    def _check(self) -> None:
        if self.results is not None and self.save is False:
            raise contradiction(named("results"), named("save", False))


class ColumnOptions(NominalOptions):
    """Which columns take part, and as what."""

    target: str = positional("The column to predict.", "COL", kw_only=False)
    keep: Names = names("Always select this column.")
    exclude: Names = names("Leave this column out.")
    exclude_like: Names = names("Leave out the columns that match a glob.", "PATTERN")
    numeric: Names = names("Treat a column as numbers.")
    target_bins: int | None = option(
        "Cut a numeric target into N classes of equal size.", "N", _bins
    )
    task: str = choice(
        "auto, classification, regression, counts or survival.",
        "auto",
        "classification",
        "regression",
        "counts",
        "survival",
    )
    exposure: str | None = option("The time or size over which the target was counted.", "COL")
    event: str | None = option("For a time target: 1 if the event happened, 0 if censored.", "COL")
    count: str | None = option("Each row stands for that many rows.", "COL")
    weight: str | None = option("The weight of each row.", "COL")
    group: str | bool | None = option(
        "Rows that share this value are not independent, and are held out together.",
        "COL",
        text_or_false,
        without="Do not detect a group column.",
    )
    order_by: str | None = option("Hold out the latest rows, by this date or number.", "COL")

    def _check(self) -> None:
        if self.target_bins and self.task == "regression":
            raise contradiction(named("target_bins"), named("task", self.task))
        if self.exposure is not None and self.event is not None:
            raise contradiction(named("exposure"), named("event"))
        for name, task in (("exposure", "counts"), ("event", "survival")):
            if getattr(self, name) is not None and self.task not in ("auto", task):
                raise contradiction(named(name), named("task", self.task))
        if self.task == "survival" and self.event is None:
            raise OptionError(
                f"{named('task', self.task)} needs to know which times are censored. Name the "
                f"column that marks the events with {named('event')}."
            )
        for name, value in self.given(self).items() if self.outcome else ():
            if why := _NEEDS_CLASSES.get(value if name == "method" else name):
                shown = named(name, value if name in ("method", "screen") else None)
                raise contradiction(str(self.outcome), f"{shown}, {why}")

    @property
    def outcome(self) -> str | None:
        """The option, if any, that makes the target a count or a time to an event."""
        if self.exposure is not None or self.event is not None:
            return named("exposure" if self.event is None else "event")
        return named("task", self.task) if self.task == "counts" else None

    def require_room_for_kept(self, option: str, size: int | None) -> None:
        if size is not None and len(self.keep) > size:
            raise OptionError(
                f"{named('keep')} names {len(self.keep)} columns, but {named(option)} allows "
                f"{size}. Raise {named(option)} or keep fewer."
            )


class CountOptions(Options):
    """How rows are grouped and weighed when their inconsistency is counted."""

    discretize: str = choice(
        "How numbers are binned: auto, mdl, chimerge, quantile or none.", "auto", *_BINNINGS
    )
    bins: int | None = option("How many quantile bins.", "N", _bins)
    class_weight: str | None = option(
        "Let every class count equally.", "balanced", one_of("balanced")
    )

    def _check(self) -> None:
        if self.bins is not None and self.discretize not in ("auto", "quantile"):
            own = f"{named('discretize', self.discretize)}, which sets its own number of bins"
            raise contradiction(named("bins"), own)


class RunOptions(Options):
    seed: int = option("The seed of every random choice.", "N", whole(0, 2**63 - 1), default=0)
    time_limit: float | None = option(
        "Stop after this time, with the best result so far.", "SECONDS", _seconds
    )


class ResampleOptions(RunOptions):
    resamples: int | None = option(
        "How often the search is repeated on part of the rows.", "N", whole(1, 1000)
    )
    additive: bool = switch("Fit a scorecard, with no interactions between columns.")
    monotone: Names = names("Make the prediction monotone in this numeric column, or glob.")


class SearchOptions(ResampleOptions):
    method: str = choice("ga, lanzi (as published) or exact (proves the minimum).", *SEARCH_METHODS)
    screen: bool = option(
        "Drop the columns that predict no better than chance.", check=flag, default=True
    )
    tolerance: float | None = option(
        "The allowed rise of the inconsistency rate. Default: 0.001, or 0 without screening.",
        "RATE",
        number(lambda rate: 0 <= rate < 1, "a share of the rows, at least 0 and below 1"),
    )
    max_features: int | None = option("Select at most N columns.", "N", whole(1))
    retain: float | None = option(
        "The share of the best held-out D2 to keep. Default: 0.99, or more if D2 is uncertain.",
        "SHARE",
        number(lambda share: 0 < share <= 1, "a share above 0 and at most 1"),
    )
    family: Names = names("Keep or drop the columns that match a glob together.", "PATTERN")
    cost: Mapping[str, float] | None = option(
        "What the columns that match a glob cost together. Others are free.",
        "PATTERN=AMOUNT",
        Pairs(_amount),
    )
    budget: float | None = option("Select the best subset within this cost.", "AMOUNT", _amount)

    def _check(self) -> None:
        if self.budget is not None and not self.cost:
            raise OptionError(f"{named('budget')} needs prices. Give them with {named('cost')}.")
        if self.cost and self.method == "exact":
            raise contradiction(named("cost"), f"{named('method', 'exact')}, which counts columns")
        if self.tolerance is not None and self.method == "lanzi":
            lanzi = f"{named('method', 'lanzi')}, which only lowers the rate"
            raise contradiction(named("tolerance"), lanzi)
        for name in ("retain", "cost", "additive", "monotone"):
            if getattr(self, name) and (self.method == "lanzi" or not self.screen):
                by_rate = named("method", "lanzi") if self.screen else named("screen", False)
                raise contradiction(named(name), f"{by_rate}, which goes by the rate alone")

    @property
    def allowed_rise(self) -> float:
        if self.tolerance is not None:
            return self.tolerance
        return DEFAULT_TOLERANCE if self.screen and self.method != "lanzi" else 0.0


class MeritOptions(RunOptions):
    raw: bool = switch("Order by contextual merit, uncorrected for chance.")
    sample: int | str | None = option(
        "The number of rows whose neighbours merit searches for.", "N|all", whole_or("all", 2)
    )

    def ranking_method(self, given: str) -> str:
        """`auto` means merit if one of merit's options is given, and otherwise gain."""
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


class RankingOptions(MeritOptions, ResampleOptions):
    method: str = choice(
        "gain or merit. auto is gain, unless raw or sample is given.", "auto", *RANKING_METHODS
    )
    top: int | None = option("Select the first N. Default: the useful ones.", "N", whole(1))

    def _check(self) -> None:
        object.__setattr__(self, "method", self.ranking_method(self.method))


class JobOptions(ColumnOptions, StoreOptions, SourceOptions):
    """What select, rank, score and validate share."""

    progress: OnProgress | None = option(
        "Called with the current step and the share done.", check=anything, in_shell=False
    )


class SelectOptions(SearchOptions, CountOptions, JobOptions):
    prefer_run: int | str | None = option(
        "Among subsets that do equally well, stay with this stored run's columns.",
        f"N|{LATEST}",
        whole_or(LATEST, 1),
    )
    judge: str | None = option(
        "The model that decides the size: boosting, linear or c45. Default: sqlfs's own.",
        "NAME",
        one_of(*JUDGES),
    )
    classifier: Any = option(
        "A scikit-learn classifier or regressor to judge by.", check=anything, in_shell=False
    )
    max_loss: Mapping[str, float] | None = option(
        "The judge loses at most this much auc, d2, accuracy or mae, with 95% confidence.",
        "METRIC=AMOUNT",
        Pairs(_amount),
    )

    @property
    def judged_by(self) -> str | None:
        """The option, if any, that hands the cut of `select` to a judge."""
        given = (x for x in ("judge", "classifier", "max_loss") if getattr(self, x) is not None)
        return next(map(named, given), None)

    def _check(self) -> None:
        for metric in sorted({*(self.max_loss or ())} - {*LOSS_METRICS}):
            known = ", ".join(LOSS_METRICS)
            raise OptionError(f"{named('max_loss')}: {metric!r} is no metric. Use one of {known}.")
        if self.max_loss and self.retain:
            raise contradiction(named("max_loss"), named("retain"))
        if self.judged_by and (self.method != "ga" or not self.screen):
            by_rate = named("method", self.method) if self.screen else named("screen", False)
            raise contradiction(self.judged_by, f"{by_rate}, which goes by the rate")
        if self.outcome and self.judge == "c45":
            raise contradiction(self.outcome, f"{named('judge', 'c45')}, which needs classes")
        self.require_room_for_kept("max_features", self.max_features)
        if self.prefer_run is not None and (self.method != "ga" or not self.screen):
            by_rate = named("method", self.method) if self.screen else named("screen", False)
            raise contradiction(named("prefer_run"), by_rate)


class RankOptions(RankingOptions, JobOptions):
    def _check(self) -> None:
        self.require_room_for_kept("top", self.top)
        self.refuse_with_merit(self.method, "count", "weight", "order_by", "resamples")
        self.refuse_with_merit(self.method, "additive", "monotone")
        if self.raw:
            self.refuse_with_merit(self.method, "group")


class ScoreOptions(CountOptions, JobOptions):
    features: Names = positional("A column of the subset.", "COL", Several(), kw_only=False)
    sql: bool = switch("Give a query that computes it without sqlfs.")
    keep: Names = field(default=(), init=False)
    group: None = field(default=None, init=False)
    order_by: None = field(default=None, init=False)
    results: Any = field(default=None, init=False)
    save: bool | None = option("Store the result. A score is never stored.", check=one_of(False))

    def _check(self) -> None:
        if self.outcome:
            raise OptionError(
                f"score counts the inconsistency rate, which has no meaning with {self.outcome}. "
                f"To judge given columns, name them in {named('features')} of validate."
            )


class ValidateOptions(SelectOptions, MeritOptions):
    method: str = choice(
        "Any method of select or rank. auto infers it from the other options.",
        "auto",
        *SEARCH_METHODS,
        *RANKING_METHODS,
        GIVEN,
    )
    features: Names | None = option("Validate these columns; do not select.", "COL", Several())
    top: int | Iterable[int] = option(
        "Validate the first N columns of a ranking.", "N", Several(whole(1)), default=()
    )
    max_rows: int = option("Use a sample of about N rows.", "N", whole(10), default=20_000)
    judge: str = choice("The model to train: boosting, linear or c45.", *JUDGES)
    prefer_run: None = field(default=None, init=False)
    max_loss: None = field(default=None, init=False)
    monotone: Names = field(default=(), init=False)

    @property
    def judged_by(self) -> None:
        """Here the judge only measures what each fold has selected."""

    def _check(self) -> None:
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


class LoadOptions(ReadOptions, EngineOptions):
    database: Any = positional("A DuckDB file or connection.", "DB", anything, kw_only=False)
    table: str | None = positional(
        "The table's name. Default: the file's.", "NAME", default=None, kw_only=False
    )
    replace: bool = switch("Replace a table of that name.")
    target: str | None = option("Any column's name, to find the header by.", "COL")


class DemoOptions(RunOptions, StoreOptions):
    pass


class ShowOptions(Options):
    run: int | None = positional(_RUN, "N", whole(0), default=None, kw_only=False)


class ReportOptions(Options):
    output: FilePath = positional("The page to write.", "FILE.html", anything, kw_only=False)
    run: int | None = positional(_RUN, "N", whole(0), default=None, kw_only=False)


class ForgetOptions(Options):
    run: int | Iterable[int] | None = positional(
        "A run to delete.", "N", Several(whole(0)), default=None, kw_only=False
    )
    keep_last: int | None = option("Delete all but the newest N.", "N", whole(0))

    def _check(self) -> None:
        if (self.run is None) == (self.keep_last is None):
            ways = f"{named('run')} or {named('keep_last')}"
            raise OptionError(f"Say which runs to delete, with either {ways}.")


class UseOptions(InitOptions):
    """Of the commands that take a stored selection to some rows."""

    run: int | None = positional(
        "The run. Default: the last select or rank.", "N", whole(0), default=None, kw_only=False
    )


class PageOptions(Options):
    output: FilePath | None = option("Also write it as a page.", "FILE.html", anything)


class CheckOptions(PageOptions, UseOptions):
    on: str = positional("The table or view to check. It needs no target.", "TABLE", kw_only=True)
    max_drift: float = option(
        "A column fails if its population stability index is above this.",
        "PSI",
        number(lambda index: index >= 0, "an index of 0 or more"),
        DEFAULT_MAX_DRIFT,
    )
    min_d2: float | None = option(
        "Fail if D2's 95% interval is below this. Default: if D2 is far below half the run's.",
        "D2",
        number(lambda d2: -math.inf < d2 <= 1, "a share of at most 1, such as 0.3"),
    )
    save: bool = option("Store the check.", check=flag, default=True)


class DiffOptions(PageOptions):
    old: int | None = positional(
        "The earlier run. Default: the one before the later, for the same target.",
        "N",
        whole(0),
        default=None,
        kw_only=False,
    )
    new: int | None = positional(
        "The later run. Default: the newest selection.", "N", whole(0), default=None, kw_only=False
    )


class ApplyOptions(UseOptions):
    view: str | None = option("Create a view, which follows the source.", "NAME")
    into: str | None = option("Copy the rows into a table.", "TABLE")
    output: FilePath | None = option("Write the rows to a file.", "FILE.parquet", anything)
    sql: bool = switch("Print the SELECT, and create nothing.")
    schema: str | None = option("The view's or table's schema, created if need be.", "NAME")
    predict: bool = switch("Add the model's prediction, and each class's probability.")
    on: str | None = option("Take the rows from this table or view. It needs no target.", "TABLE")
    carry: Names = names("Also pass this column through, such as a key.")
    parts: bool = switch("Also add the parts of dates that were selected.")
    replace: bool = switch("Replace what has that name, unless it is the source.")

    def _check(self) -> None:
        if [self.view, self.into, self.output, self.sql or None].count(None) != 3:
            places = f"{named('view')}, {named('into')}, {named('output')} and {named('sql')}"
            raise OptionError(f"Say where the columns go, with one of {places}.")
        if self.schema is not None and (self.output is not None or self.sql):
            raise contradiction(named("schema"), named("sql" if self.sql else "output"))
