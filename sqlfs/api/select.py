"""`sqlfs.select`."""

from typing import Any

from sqlfs.api.session import open_session
from sqlfs.declaration import command
from sqlfs.errors import OptionError, named
from sqlfs.options import SelectOptions
from sqlfs.preparation.dataset import encode_dataset
from sqlfs.reporting.reasons import Explanation
from sqlfs.results import Selection
from sqlfs.search.selection import run_search


@command(SelectOptions)
def select(source: Any, options: SelectOptions) -> Selection:
    """Find the fewest columns that describe the class as well as all of them do.

    `source` is a DuckDB file, a data file, a pandas, Polars or Arrow table, a DuckDB connection
    or relation, or a Spark DataFrame.

    >>> import duckdb, sqlfs
    >>> rows = duckdb.sql("select i % 2 a, i % 3 b, i % 5 c, a + b > 1 y from range(300) t(i)")
    >>> sqlfs.select(rows, target="y").selected
    ['a', 'b']
    """
    if options.prefer_run is not None:
        raise OptionError(f"{named('prefer_run')} is not available for this method.")
    with open_session(source, options, options.time_limit) as session:
        dataset = session.prepare()
        cuts, encoded = encode_dataset(dataset, options, session.progress)
        outcome = run_search(dataset, encoded, options, options, session.progress, explore=True)
        explanation = Explanation(dataset, encoded, cuts, outcome, options, options)
        weights, count = outcome.count.weights, outcome.count.of(outcome.selected)
        selection = Selection(
            method=options.method,
            seed=options.seed,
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
            **session.facts(dataset, tolerance=options.allowed_rise),
        )
        return session.save(selection)
