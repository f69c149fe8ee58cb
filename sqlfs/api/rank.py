"""`sqlfs.rank`."""

from statistics import fmean
from typing import Any, Unpack

from sqlfs.api.select import require_room_for_kept
from sqlfs.api.session import open_session
from sqlfs.api.settings import Names, Settings, column_options
from sqlfs.measures.merit import Merits, measure_merit
from sqlfs.options import MeritOptions, require_time_limit
from sqlfs.preparation.dataset import Dataset, prepare
from sqlfs.progress import FINISHED
from sqlfs.reporting.leaks import examine_suspects
from sqlfs.results import Feature, Ranking
from sqlfs.results.features import DROPPED, SELECTED, SKIPPED

_SUSPECTS = 3


def rank(
    source: Any,
    target: str,
    *,
    top: int | None = None,
    raw: bool = False,
    sample: int | str | None = None,
    keep: Names = None,
    exclude: Names = None,
    time_limit: float | None = None,
    seed: int = 0,
    **settings: Unpack[Settings],
) -> Ranking:
    """Every column ranked by contextual merit. Selects the `top` ones, or those beyond chance.

    `source` is as for `select`. The keywords mirror the options of `sqlfs rank`.

    >>> import duckdb, sqlfs
    >>> rows = duckdb.sql("select i % 2 a, i % 3 b, i % 5 c, a = b y from range(300) t(i)")
    >>> sorted(sqlfs.rank(rows, target="y", top=2).selected)
    ['a', 'b']
    """
    columns = column_options(target, keep, exclude, settings)
    options = MeritOptions(top, raw, sample, seed)
    require_time_limit(time_limit)
    require_room_for_kept(columns, "--top", top)
    with open_session(source, columns.target, settings, time_limit) as session:
        dataset = prepare(session.source.engine, session.source.table, columns)
        merits = measure_merit(dataset, options, session.progress)
        ranked = rank_features(dataset, merits, top)
        skipped = [
            Feature(p.name, p.kind, SKIPPED, p.skipped) for p in dataset.profiles if p.skipped
        ]
        ranking = Ranking(
            method="merit",
            seed=int(seed),
            stopped=merits.stopped or FINISHED,
            warnings=session.warnings(dataset) + _warnings(dataset, merits, ranked),
            columns=(*ranked, *skipped),
            sampled_rows=merits.seekers,
            **session.facts(dataset, columns, options),
        )
        return session.save(ranking)


def rank_features(dataset: Dataset, merits: Merits, top: int | None) -> list[Feature]:
    """The usable columns, the best first."""
    key = merits.merit if merits.score is None else merits.score
    order = sorted(range(len(key)), key=lambda feature: (-key[feature], feature))
    if top is not None:
        others = [feature for feature in order if feature not in dataset.kept]
        chosen = set(others[: top - len(dataset.kept)])
        why_in, why_out = f"among the top {top}", f"not among the top {top}"
    elif merits.threshold is None:
        average = fmean(key or [0])
        chosen = {feature for feature in order if key[feature] > average}
        why_in, why_out = "its merit is above the average", "its merit is not above the average"
    else:
        chosen = {feature for feature in order if key[feature] > merits.threshold[feature]}
        why_in, why_out = "its merit is beyond chance", "its merit is no more than chance gives"
    reasons = dict.fromkeys(chosen, why_in) | dict.fromkeys(dataset.kept, "kept on request")
    return [
        Feature(
            name=dataset.usable[feature].name,
            kind=dataset.usable[feature].kind,
            status=SELECTED if feature in reasons else DROPPED,
            reason=reasons.get(feature, why_out),
            merit=merits.merit[feature],
            score=merits.score[feature] if merits.score else None,
            standard_error=merits.standard_error[feature] if merits.standard_error else None,
            chance_score=merits.threshold[feature] if merits.threshold else None,
            rank=place,
        )
        for place, feature in enumerate(order, 1)
    ]


def _warnings(dataset: Dataset, merits: Merits, ranked: list[Feature]) -> list[str]:
    warnings = examine_suspects(dataset, [feature.name for feature in ranked[:_SUSPECTS]])
    looked = f"{merits.seekers:,} of the {dataset.rows.count:,} rows looked for neighbours"
    if merits.stopped:
        warnings.append(f"The run stopped early ({merits.stopped}): {looked}.")
    elif merits.seekers < dataset.rows.count:
        warnings.append(f"Merits are estimates: a sample of {looked}. --sample all uses every row.")
    if not any(feature.status == SELECTED for feature in ranked):
        why = "no merit stands out from chance" if ranked else "every column was skipped"
        warnings.append(f"No column was selected: {why}.")
    return warnings
