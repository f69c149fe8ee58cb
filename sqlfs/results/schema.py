"""The results tables and their columns, explained for SQL users."""

from typing import NamedTuple

FORMAT_VERSION = 4
OWNER_MARK = "sqlfs: "
"""Each of our tables has a comment that starts so."""


class Layout(NamedTuple):
    purpose: str
    columns: dict[str, tuple[str, str]]
    """By name, the SQL definition and the meaning."""


_RUN = {"run_id": ("integer not null", "The run, as in sqlfs_runs")}
_INCONSISTENCY = {
    "inconsistent_rows": ("bigint", "Rows outside their group's largest class; only of classes"),
    "inconsistency_rate": ("double", "Their share, or else that of the squares left within groups"),
}
_D2 = {"d2": ("double", "The share of the held-out log loss, squared error or deviance removed")}
_CONCORDANCE = {"concordance": ("double", "Harrell's, on held-out rows; only of survival")}
_INTERVAL = {
    "d2_low": ("double", "The lower end of the 95% interval of the D2 over all folds"),
    "d2_high": ("double", "Its upper end"),
}
_COST = {"cost": ("double", "What the columns cost together; NULL if no costs were given")}
_NAME = {"name": ("varchar not null", "The column's name")}
_TERM = {**_RUN, "term": ("integer not null", "The model's term, from 1; 0 is the constant")}

_FORMAT = {
    "version": ("integer not null", "The format's version"),
    "last_run_id": ("integer not null", "The highest number that a run ever had"),
}
_RUNS = {
    "run_id": ("integer not null", "The run's number; newer runs have higher ones"),
    "command": ("varchar not null", "select, rank or validate"),
    "source": ("varchar not null", "The file's path, or the kind of object that was passed"),
    "source_kind": ("varchar not null", "this database, database, file, memory or spark"),
    "source_table": ("varchar", "The table or view, as SQL"),
    "source_query": ("varchar", "The query that named the rows"),
    "target": ("varchar not null", "The column to predict; of survival, the time"),
    "method": ("varchar not null", "ga, lanzi, exact, gain, merit or given"),
    "options": ("varchar not null", "The run's options, as JSON"),
    "seed": ("bigint not null", "The seed of every random choice"),
    "version": ("varchar not null", "The version of sqlfs"),
    "started_at": ("timestamp not null", "In UTC"),
    "seconds": ("double not null", "How long the run took"),
    "rows": ("bigint not null", "Rows that have a target"),
    "sampled_rows": ("bigint", "Rows that were searched, examined (merit) or split (validate)"),
    "selected": ("varchar[]", "The selected columns"),
    **_INCONSISTENCY,
    "baseline_rate": ("double", "The rate on what forward selection chose, or else on all"),
    "proven_minimal": ("boolean", "Whether no smaller subset exists, on the terms in proof"),
    "lower_bound": ("integer", "No subset with fewer columns meets those terms"),
    "proof": ("varchar", "What was proven, among which columns and bins"),
    "stopped": ("varchar not null", "finished, time limit or interrupted"),
    "warnings": ("varchar[] not null", "What the run warned of"),
    "task": ("varchar default 'classification'", "classification, regression, counts or survival"),
    **_D2,
    **_INTERVAL,
    "drifts_along": ("varchar", "A date along which the target drifts, so that D2 may not last"),
    **_COST,
    "classes": ("varchar[]", "The model's classes, in the order of sqlfs_points.points"),
    "d2_all": ("double", "The best held-out D2 with any number of columns"),
    **_CONCORDANCE,
    "link": ("varchar", "How the points become a prediction: identity, log or logit"),
    "prediction_low": ("double", "A predicted number or rate is clipped to at least this"),
    "prediction_high": ("double", "And to at most this"),
    "class_weights": ("double[]", "The class with the highest weight times probability is chosen"),
    "key_rows": ("bigint", "Rows that keys were learnt from in SQL, if any were"),
    "checked_rows": ("bigint", "Rows on which SQL tested the dropped columns, beyond a sample"),
    "second_sample_rows": ("bigint", "Rows that the search ran on again, of fewer columns"),
    "promise": ("varchar", "What a judge has shown of the selection against all columns"),
    "promise_kept": ("boolean", "Whether the judge loses no more than was allowed"),
    "judge_metric": ("varchar", "What the promise is of: d2, auc, accuracy or mae"),
    "judge_selected": ("double", "The judge's held-out figure with the selection"),
    "judge_all": ("double", "The same with all columns"),
    "judge_loss_high": ("double", "With 95% confidence, the selection loses no more than this"),
}
_FEATURES = {
    **_RUN,
    "position": ("integer not null", "In the table (select) or the ranking (rank), from 1"),
    **_NAME,
    "kind": ("varchar not null", "numeric, nominal, or the SQL type of an unusable column"),
    "status": ("varchar not null", "selected, dropped or skipped"),
    "reason": ("varchar not null", "Why, in plain words"),
    "cut_points": ("double[]", "Upper ends of its bins, if any; times are seconds since 1970"),
    "rows_lost": ("bigint", "How many more rows are inconsistent without this selected column"),
    "merit": ("double", "Contextual merit as published"),
    "score": ("double", "The statistic that is tested against chance"),
    "standard_error": ("double", "Of the score"),
    "chance_score": ("double", "The score above which the column is beyond chance"),
    "rank": ("integer", "Its order of entry, or its place by merit, from 1"),
    "gain": ("double", "The D2 that it added on entry"),
    "gain_alone": ("double", "Its D2 with no other column"),
    "substitutes": ("varchar[]", "Dropped columns that could stand in for it, the best first"),
    "drift": ("double", "Its population stability index between earlier and later rows"),
    "parts": ("varchar[]", "Which of a date's hour, weekday and month were selected"),
    "frequency": ("double", "The share of the resampled searches that selected it"),
    "d2_lost": ("double", "The held-out D2 that goes if it is dropped and the rest refitted"),
    "found_with": ("varchar[]", "Columns that it is predictive with, by the genetic search"),
    "sql_type": ("varchar", "Its type when the run read it"),
}
_GENERATIONS = {
    **_RUN,
    "generation": ("integer not null", "From 0, across the stages"),
    "stage": ("varchar not null", "Which search it belongs to"),
    "best_fitness": ("double not null", "Of the best subset; lower is better, within a stage"),
    "mean_fitness": ("double not null", "The population's mean"),
    "size": ("integer not null", "Columns in the best subset"),
    "evaluations": ("bigint not null", "Subsets scored so far"),
}
_SUBSETS = {
    **_RUN,
    "size": ("integer not null", "How many columns"),
    "columns": ("varchar[] not null", "Their names"),
    **_INCONSISTENCY,
    **_D2,
    **_INTERVAL,
    **_COST,
}
_VALIDATION = {
    **_RUN,
    "position": ("integer not null", "The row's position in its run, from 1"),
    "fold": ("integer not null", "From 1; of ten, 1 and 2 are the halves of the first split"),
    "variant": ("varchar not null", "all, selected, top N, or majority (no column)"),
    "accuracy": ("double", "On the held-out rows, from 0 to 1"),
    "nodes": ("integer", "The size of the tree"),
    "columns": ("varchar[] not null", "The columns that the judge was given"),
    "p_value": ("double", "Against all columns, over all folds: Dietterich's t, or McNemar's"),
    "f_p_value": ("double", "The same by Alpaydin's F"),
    **_D2,
    "log_loss": ("double", "In nats a row"),
    "auc": ("double", "The area under the ROC curve; for many classes, its mean over them"),
    "balanced_accuracy": ("double", "The mean recall of the classes"),
    "mae": ("double", "The mean absolute error"),
    **_INTERVAL,
    "difference_low": ("double", "The lower end of the interval of its D2 minus that of all"),
    "difference_high": ("double", "Its upper end"),
    **_CONCORDANCE,
    "auc_difference_low": ("double", "The lower end of the interval of its AUC minus that of all"),
    "auc_difference_high": ("double", "Its upper end"),
}
_EFFECTS = {
    **_RUN,
    **_NAME,
    "position": ("integer not null", "The bin's position in its column, from 1"),
    "bin": ("varchar not null", "The value, or its range"),
    "rows": ("bigint not null", "All rows of the bin"),
    "class": ("varchar", "NULL unless the target has classes"),
    "target_mean": (
        "double not null",
        "The class's share of the bin, or the target's mean; of counts, the rate for one unit of "
        "exposure; of survival, the events divided by those expected",
    ),
    "low": ("double", "The least value in a numeric bin; times are seconds since 1970"),
    "high": ("double", "The greatest"),
    "exposure": ("double", "Of counts, the bin's exposure; of survival, its expected events"),
}
_BINS = {
    **_TERM,
    "axis": ("integer not null", "The column's place among those of the term, from 1"),
    **_NAME,
    "part": ("varchar", "Of a date, in UTC: hour, weekday (0 for Monday) or month"),
    "bin": ("integer not null", "From 0, within the axis"),
    "kind": ("varchar not null", "missing, range, number, text, other or slope"),
    "label": ("varchar not null", "What the bin holds, in words"),
    "low": ("double", "What a range lies above, or a slope's least; times are seconds since 1970"),
    "high": ("double", "What a range goes up to, a slope's greatest, or the number"),
    "centre": ("double", "Where a slope gives no points; a missing value counts as this"),
    "value": ("varchar", "The text"),
    "minus": ("varchar", "Another column: the ranges are then of name less factor times this"),
    "factor": ("double", "That multiple; times are in seconds"),
}
_POINTS = {
    **_TERM,
    "bins": ("integer[] not null", "The bin on each axis, as in sqlfs_bins"),
    "points": (
        "double[] not null",
        "One, or one for each class, or for each score of sqlfs_loadings; a slope's are per unit",
    ),
}
_LOADINGS = {
    **_RUN,
    "position": ("integer not null", "The class's place in sqlfs_runs.classes, from 1"),
    "class": ("varchar not null", "The class"),
    "loadings": ("double[] not null", "Its points are their dot product with sqlfs_points.points"),
}
_SCORECARD = {
    **_TERM,
    "kind": ("", "constant, slope or lookup"),
    "feature": ("", "The term's columns"),
    "bin": ("", "What the bin holds, on each of them"),
    **{name: _BINS[name] for name in ("low", "high", "centre")},
    "class": ("", _EFFECTS["class"][1]),
    "points": (
        "",
        "They add up to the class's log odds against the first, or to what sqlfs_runs.link turns "
        "into the number, the rate or the relative hazard",
    ),
    "bins": _POINTS["bins"],
}
_REFERENCES = {
    **_RUN,
    **_NAME,
    "labels": ("varchar[] not null", "Those of the sample, unless sqlfs_bins lists them"),
    "seen_rows": ("bigint not null", "The rows that the known labels come from"),
    "cluster_rows": ("double not null", "Rows that are one piece of evidence: a group, or copies"),
    "decimal_mark": ("varchar default '.'", "That of numbers which were text; otherwise a point"),
    "unit": ("varchar", "Their unit, currency or %, if they had one"),
}
_CHECK = {"check_id": ("integer not null", "The check's number, as in sqlfs_checks"), **_RUN}
_CHECKS = {
    **_CHECK,
    "checked_at": ("timestamp not null", "In UTC"),
    "source_table": ("varchar not null", "The table or view that was checked, as SQL"),
    "rows": ("bigint not null", "Its rows"),
    "passed": ("boolean not null", "Whether there are no failures"),
    "failures": ("varchar[] not null", "Why it did not pass"),
    "max_drift": ("double not null", "The drift that a column was allowed"),
    "min_d2": ("double", "The D2 that was asked for"),
    "target_rows": ("bigint", "The rows that the model was measured on"),
    "d2": ("double", "The share of their log loss, squared error or deviance that it removes"),
    "d2_low": ("double", "The lower end of its 95% interval"),
    "d2_high": _INTERVAL["d2_high"],
    "d2_before": ("double", "The run's own D2, on held-out rows"),
    **{name: _VALIDATION[name] for name in ("auc", "mae")},
    "calibrated": ("varchar", "What sqlfs_calibration gives the actual and the expected of"),
    "warnings": ("varchar[] not null", "What the check warned of"),
}
_DRIFT = {
    **_CHECK,
    **_NAME,
    "passed": ("boolean not null", "False if its drift is above max_drift, and beyond chance"),
    "reason": _FEATURES["reason"],
    "drift": ("double not null", "The population stability index, less what chance gives"),
    "missing": ("double not null", "The share of the rows without a value"),
    "missing_before": ("double not null", "The same in the run"),
    "unseen": ("double", "The share with a label that the run did not see"),
    "unseen_expected": ("double", "The most of those that the run's rows lead one to expect"),
}
_CALIBRATION = {
    **_CHECK,
    "tenth": ("integer not null", "From 1, by rising prediction; equal ones stay together"),
    "rows": ("bigint not null", "The rows in it"),
    "actual": ("double not null", "Their mean of what sqlfs_checks.calibrated names"),
    "expected": ("double not null", "The same by the model"),
}
_CHANGES = {
    **_RUN,
    "previous_run_id": ("", "The last run before it of the same command and target"),
    "target": _RUNS["target"],
    **_NAME,
    "change": ("", "added or removed"),
    "reason": ("", "Why this run selected the column, or did not"),
    "reason_before": ("", "The same of the previous run"),
    "d2": ("", "This run's held-out D2"),
    "d2_before": ("", "That of the previous run"),
}

TABLES = {
    "sqlfs_format": Layout("the format of the results tables", _FORMAT),
    "sqlfs_runs": Layout("one row for each run", _RUNS),
    "sqlfs_features": Layout("one row for each run and column", _FEATURES),
    "sqlfs_generations": Layout("one row for each run and genetic generation", _GENERATIONS),
    "sqlfs_subsets": Layout("the best subset seen, for each run and size or cost", _SUBSETS),
    "sqlfs_validation": Layout("one row for each run, fold and variant", _VALIDATION),
    "sqlfs_effects": Layout("one row for each run, selected column, bin and class", _EFFECTS),
    "sqlfs_bins": Layout("the bins of each term of a run's model", _BINS),
    "sqlfs_points": Layout("the model's points; a combination not listed has none", _POINTS),
    "sqlfs_loadings": Layout("how a model's many classes share a few scores", _LOADINGS),
    "sqlfs_references": Layout("what a check must know of each selected column", _REFERENCES),
    "sqlfs_checks": Layout("one row for each check of a table against a run", _CHECKS),
    "sqlfs_drift": Layout("one row for each check and selected column", _DRIFT),
    "sqlfs_calibration": Layout("one row for each check and tenth of its rows", _CALIBRATION),
}
VIEWS = {
    "sqlfs_latest": Layout("the columns of the newest select or rank run", _FEATURES),
    "sqlfs_scorecard": Layout("each model's points by bin and class, in words", _SCORECARD),
    "sqlfs_changes": Layout(
        "the columns that each run added to or removed from the last", _CHANGES
    ),
}
LAYOUTS = TABLES | VIEWS
OWN_NAMES = tuple(LAYOUTS)
# A new format only appends columns. These are the ones that the older formats ended in.
_OLDER_ENDS = {
    "sqlfs_runs": ["warnings", "d2", "classes", "class_weights"],
    "sqlfs_features": ["rank", "parts"],
    "sqlfs_latest": ["rank", "parts"],
    "sqlfs_subsets": ["inconsistency_rate", "d2"],
    "sqlfs_validation": ["f_p_value", "difference_high", "concordance"],
    "sqlfs_effects": ["target_mean", "high"],
    "sqlfs_bins": ["value"],
}


def is_ours(name: str, comment: str | None, columns: list[str]) -> bool:
    """EXPORT DATABASE drops comments, so a table with exactly a format's columns is ours too."""
    newest = list(LAYOUTS[name].columns)
    older = (newest[: newest.index(end) + 1] for end in _OLDER_ENDS.get(name, []))
    return (comment or "").startswith(OWNER_MARK) or columns in (newest, *older)
