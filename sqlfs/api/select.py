"""`sqlfs.select`."""

from typing import Any, Unpack

from sqlfs.api.session import open_session
from sqlfs.api.settings import Names, Settings, column_options
from sqlfs.errors import OptionError
from sqlfs.measures.inconsistency import Weights
from sqlfs.options import ColumnOptions, CountOptions, SearchOptions
from sqlfs.preparation.dataset import Dataset, encode_dataset, prepare
from sqlfs.preparation.encoded import Encoded
from sqlfs.progress import Progress
from sqlfs.reporting.reasons import Explanation
from sqlfs.results import Selection
from sqlfs.search.selection import Outcome, Selector


def select(
    source: Any,
    target: str,
    *,
    method: str = "ga",
    keep: Names = None,
    exclude: Names = None,
    screen: bool = True,
    tolerance: float | None = None,
    max_features: int | None = None,
    discretize: str = "auto",
    bins: int | None = None,
    class_weight: str | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    **settings: Unpack[Settings],
) -> Selection:
    """The fewest columns that describe the class in `target` as well as all of them do.

    `source` is a DuckDB file, a data file, a pandas, Polars or Arrow table, a DuckDB connection
    or relation, or a Spark DataFrame. The keywords mirror the options of `sqlfs select`.

    >>> import duckdb, sqlfs
    >>> rows = duckdb.sql("select i % 2 a, i % 3 b, i % 5 c, a + b > 1 y from range(300) t(i)")
    >>> sqlfs.select(rows, target="y").selected
    ['a', 'b']
    """
    columns = column_options(target, keep, exclude, settings)
    counting = CountOptions(discretize, bins, class_weight)
    search = SearchOptions(method, screen, tolerance, max_features, time_limit, seed)
    require_room_for_kept(columns, "--max-features", max_features)
    with open_session(source, columns.target, settings, time_limit) as session:
        dataset = prepare(session.source.engine, session.source.table, columns)
        cuts, encoded = encode_dataset(dataset, counting, session.progress)
        outcome = run_search(dataset, encoded, counting, search, session.progress, explore=True)
        explanation = Explanation(dataset, encoded, cuts, outcome, counting, search)
        weights, count = outcome.count.weights, outcome.count.of(outcome.selected)
        selection = Selection(
            method=method,
            seed=int(seed),
            stopped=outcome.stopped,
            warnings=session.warnings(dataset) + explanation.warnings(),
            columns=explanation.features(),
            inconsistent_rows=weights.rows(count),
            inconsistency_rate=weights.rate(count),
            baseline_rate=weights.rate(outcome.baseline),
            proven_minimal=outcome.is_proven,
            lower_bound=outcome.lower_bound,
            proof=explanation.proof(),
            generations=outcome.history,
            best_subsets=explanation.best_subsets(),
            **session.facts(dataset, columns, counting, search, {"tolerance": search.allowed_rise}),
        )
        return session.save(selection)


def require_room_for_kept(columns: ColumnOptions, option: str, most: int | None) -> None:
    if most is not None and len(columns.keep) > most:
        raise OptionError(
            f"--keep names {len(columns.keep)} columns, but {option} allows {most}. "
            f"Raise {option} or keep fewer."
        )


def run_search(
    dataset: Dataset,
    encoded: Encoded,
    counting: CountOptions,
    search: SearchOptions,
    progress: Progress,
    *,
    explore: bool,
) -> Outcome:
    weights = Weights.of(dataset.rows.class_counts, counting.class_weight)
    return Selector(encoded, weights, dataset.kept, search, progress).run(explore=explore)
