"""`sqlfs.rank`."""

from typing import Any

from sqlfs.api.session import open_session
from sqlfs.declaration import command
from sqlfs.findings.fields import ranking_fields
from sqlfs.options import RankOptions
from sqlfs.results import Ranking
from sqlfs.results.features import SELECTED
from sqlfs.search.ranking import RANKERS
from sqlfs.search.worth import measure_answer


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
        selected = [each.name for each in ranked.columns(options.top) if each.status == SELECTED]
        study = ranked.study
        answer = measure_answer(study, dataset.features_of(selected)) if study else None
        return session.finish(Ranking, dataset, ranking_fields(ranked, options.top, answer))
