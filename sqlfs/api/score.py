"""`sqlfs.score`."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from sqlfs.api.load import default_table_name
from sqlfs.api.session import Session, open_session
from sqlfs.api.settings import Names, Settings, column_options, names
from sqlfs.errors import EngineError, OptionError
from sqlfs.measures.inconsistency import Inconsistency, Weights
from sqlfs.measures.standalone import standalone_query
from sqlfs.options import CountOptions
from sqlfs.preparation.dataset import Dataset, encode_dataset, prepare
from sqlfs.preparation.discretize import Cuts
from sqlfs.results import Score


def score(
    source: Any,
    target: str,
    features: Names,
    *,
    discretize: str = "auto",
    bins: int | None = None,
    class_weight: str | None = None,
    sql: bool = False,
    **settings: Unpack[Settings],
) -> Score:
    """The inconsistency of one subset of columns, binned as `select` would bin them.

    With `sql`, the result also holds a query that computes it without sqlfs.
    """
    columns = column_options(target, None, None, settings)
    counting = CountOptions(discretize, bins, class_weight)
    if settings.get("results") is not None or settings.get("save"):
        raise OptionError("A score is not stored. Drop --results.")
    with open_session(source, columns.target, {**settings, "save": False}) as session:
        dataset = prepare(session.source.engine, session.source.table, columns, names(features))
        cuts, encoded = encode_dataset(dataset, counting, session.progress)
        weights = Weights.of(dataset.rows.class_counts, class_weight)
        count = Inconsistency(encoded, weights, session.progress).of(encoded.features)
        result = Score(
            target=dataset.roles.target.name,
            features=[profile.name for profile in dataset.profiles],
            rows=dataset.rows.count,
            inconsistent_rows=weights.rows(count),
            inconsistency_rate=weights.rate(count),
            warnings=session.warnings(dataset),
        )
        if sql:
            return replace(result, sql=_standalone(session, dataset, cuts, weights, result))
        return result


def _standalone(
    session: Session, dataset: Dataset, cuts: Cuts, weights: Weights, score: Score
) -> str:
    engine, origin = session.source.engine, session.source.origin

    def over(relation: str) -> str:
        return standalone_query(dataset.rows, relation, dataset.usable, cuts, weights) + ";"

    if session.source.relation:
        return over(session.source.relation)
    if origin.source_kind != "file":
        return f"-- Over the frame, under the name source.\n{over('source')}"
    # Only a tidy file reads the same without sqlfs's readers, so that is tried, not assumed.
    direct = over(engine.literal(origin.source))
    try:
        [(inconsistent_rows, _, rows)] = engine.rows(direct)
    except EngineError:
        inconsistent_rows = rows = None
    if (inconsistent_rows, rows) == (score.inconsistent_rows, score.rows):
        return direct
    loaded = over(engine.quote(default_table_name(Path(origin.source))))
    return f"-- Over the table that `sqlfs load` makes of the file.\n{loaded}"
