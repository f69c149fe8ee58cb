"""`sqlfs.score`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlfs.api.load import default_table_name
from sqlfs.api.session import Session, open_session
from sqlfs.declaration import command
from sqlfs.errors import EngineError
from sqlfs.measures.inconsistency import Inconsistency, Weights
from sqlfs.measures.standalone import standalone_query
from sqlfs.options import ScoreOptions
from sqlfs.preparation.dataset import Dataset, encode_dataset
from sqlfs.preparation.discretize import Cuts
from sqlfs.results import Score


@command(ScoreOptions)
def score(source: Any, options: ScoreOptions) -> Score:
    """Count the inconsistency of one subset of columns, binned as `select` would bin them."""
    with open_session(source, replace(options, save=False)) as session:
        dataset = session.prepare(only=options.features)
        cuts, encoded = encode_dataset(dataset, options, session.progress)
        counter = Inconsistency.on(encoded, dataset.rows, options, session.progress)
        count, weights = counter.of(encoded.features), counter.weights
        result = Score(
            target=dataset.roles.target.name,
            features=[profile.name for profile in dataset.profiles],
            task=dataset.rows.task,
            rows=dataset.rows.count,
            inconsistent_rows=weights.rows(count),
            inconsistency_rate=weights.rate(count),
            warnings=session.warnings(dataset),
        )
        if options.sql:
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
