"""The format of the results tables, and the comments that explain them to SQL users."""

from itertools import takewhile

FORMAT_VERSION = 2
OWNER_MARK = "sqlfs: "
"""Each of our tables has a comment that starts so."""

_RUN = {"run_id": "The run, as in sqlfs_runs"}
_INCONSISTENCY = {
    "inconsistent_rows": "Rows outside the largest class of their group; NULL for numbers",
    "inconsistency_rate": "Their share of the rows; for numbers, the squares left within groups",
}
_D2 = {"d2": "The share of the log loss or squared error that is removed on held-out rows"}
_FEATURE = {
    **_RUN,
    "position": "Its position in the table (select) or the ranking (rank), from 1",
    "name": "The column's name",
    "kind": "numeric, nominal, or the SQL type of a column that cannot be used",
    "status": "selected, dropped or skipped",
    "reason": "Why, in plain words",
    "cut_points": "Upper ends of its bins, if binned; times are seconds since 1970",
    "rows_lost": "How many more rows are inconsistent without this selected column",
    "merit": "Contextual merit as published",
    "score": "The statistic that is tested against chance",
    "standard_error": "Of the score",
    "chance_score": "The score above which the column is beyond chance",
    "rank": "Its order of entry, or its place by merit, from 1",
    "gain": "The D2 that it added on entry",
    "gain_alone": "Its D2 with no other column",
    "substitutes": "The dropped columns that could stand in for it",
    "drift": "Its population stability index between the earlier and the later rows",
    "parts": "Which of a date's hour, weekday and month were selected",
}

TABLES: dict[str, tuple[str, dict[str, str]]] = {
    "sqlfs_format": (
        "the format of the results tables",
        {
            "version": "The format's version",
            "last_run_id": "The highest number that a run ever had",
        },
    ),
    "sqlfs_runs": (
        "one row for each run",
        {
            "run_id": "The run's number; newer runs have higher ones",
            "command": "select, rank or validate",
            "source": "The file's path, or the kind of object that was passed",
            "source_kind": "this database, database, file, memory or spark",
            "source_table": "The table or view, as SQL",
            "source_query": "The query that named the rows",
            "target": "The column to predict",
            "method": "ga, lanzi, exact, gain, merit or given",
            "options": "The run's options, as JSON",
            "seed": "The seed of every random choice",
            "version": "The version of sqlfs",
            "started_at": "In UTC",
            "seconds": "How long the run took",
            "rows": "Rows that have a target",
            "sampled_rows": "Rows that were examined (rank) or were split (validate)",
            "selected": "The selected columns",
            **_INCONSISTENCY,
            "baseline_rate": "The rate on the columns that forward selection chose, or else on all",
            "proven_minimal": "Whether no smaller subset exists, on the terms in proof",
            "lower_bound": "No subset with fewer columns meets those terms",
            "proof": "What was proven, among which columns and bins",
            "stopped": "finished, time limit or interrupted",
            "warnings": "What the run warned of",
            "task": "classification or regression",
            **_D2,
        },
    ),
    "sqlfs_features": ("one row for each run and column", _FEATURE),
    "sqlfs_generations": (
        "one row for each run and generation of the genetic search",
        {
            **_RUN,
            "generation": "From 0, across the stages",
            "stage": "Which search it belongs to",
            "best_fitness": "The best subset's cost; lower is better, within a stage",
            "mean_fitness": "The population's mean cost",
            "size": "Columns in the best subset",
            "evaluations": "Subsets scored so far",
        },
    ),
    "sqlfs_subsets": (
        "the best subset seen, for each run and size",
        {**_RUN, "size": "How many columns", "columns": "Their names", **_INCONSISTENCY, **_D2},
    ),
    "sqlfs_validation": (
        "one row for each run, fold and variant",
        {
            **_RUN,
            "position": "The row's position in its run, from 1",
            "fold": "From 1; of ten, folds 1 and 2 are the halves of the first split",
            "variant": "all, selected, top N, or majority (no column)",
            "accuracy": "On the held-out rows, from 0 to 1",
            "nodes": "The size of the tree",
            "columns": "The columns that the judge was given",
            "p_value": "The variant against all, over all folds: Dietterich's t, or McNemar's",
            "f_p_value": "The same by Alpaydin's F",
            **_D2,
            "log_loss": "In nats a row",
            "auc": "The area under the ROC curve; for many classes, its mean over them",
            "balanced_accuracy": "The mean recall of the classes",
            "mae": "The mean absolute error",
            "d2_low": "The lower end of the 95% interval of the variant's D2, over all folds",
            "d2_high": "Its upper end",
            "difference_low": "The lower end of that of the variant's D2 less the D2 of all",
            "difference_high": "Its upper end",
        },
    ),
    "sqlfs_effects": (
        "one row for each run, selected column, bin and class",
        {
            **_RUN,
            "name": "The column's name",
            "position": "The bin's position in its column, from 1",
            "bin": "The value, or its range",
            "rows": "All rows of the bin",
            "class": "NULL for a numeric target",
            "target_mean": "The class's share of the bin, or the mean of the target",
        },
    ),
}
VIEWS = {"sqlfs_latest": ("the columns of the newest select or rank run", _FEATURE)}
OWN_NAMES = (*TABLES, *VIEWS)

# Format 2 only appended columns; these are the first that it added.
_FIRST_ADDED = {"task", "gain", "d2"}


def is_ours(name: str, comment: str | None, columns: list[str]) -> bool:
    """An export of the database drops the comments; then exactly a format's columns must do."""
    ours = list((TABLES | VIEWS)[name][1])
    in_format_1 = list(takewhile(lambda column: column not in _FIRST_ADDED, ours))
    return (comment or "").startswith(OWNER_MARK) or columns in (ours, in_format_1)
