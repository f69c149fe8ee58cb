"""`sqlfs.rank`."""

from typing import Any

from sqlfs.api.session import open_session
from sqlfs.declaration import command
from sqlfs.options import RankOptions
from sqlfs.reporting.leaks import examine_suspects
from sqlfs.results import Ranking
from sqlfs.results.features import SELECTED
from sqlfs.search.ranking import RANKERS

_MAX_SUSPECTS = 3


@command(RankOptions)
def rank(source: Any, options: RankOptions) -> Ranking:
    """Rank every column by what it contributes in the context of the others.

    `source` is as for `select`.

    >>> import duckdb, sqlfs
    >>> rows = duckdb.sql("select i % 2 a, i % 3 b, i % 5 c, a = b y from range(300) t(i)")
    >>> sorted(sqlfs.rank(rows, target="y", top=2).selected)
    ['a', 'b']
    """
    with open_session(source, options, options.time_limit) as session:
        dataset = session.prepare()
        ranked = RANKERS[options.method](dataset, options, session.progress)
        columns = ranked.columns(options.top)
        suspects = [each.name for each in ranked.features[:_MAX_SUSPECTS]]
        warnings = session.warnings(dataset) + examine_suspects(dataset, suspects) + ranked.warnings
        if not any(each.status == SELECTED for each in columns):
            why = "none stands out from chance" if suspects else "every column was skipped"
            warnings.append(f"No column was selected: {why}.")
        ranking = Ranking(
            method=options.method,
            seed=options.seed,
            stopped=ranked.stopped,
            warnings=warnings,
            columns=columns,
            sampled_rows=ranked.sampled_rows,
            **session.facts(dataset),
        )
        return session.save(ranking)
