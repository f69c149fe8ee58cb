"""The commands that measure a table."""

from typing import Any

import typer

import sqlfs
from sqlfs_cli.options import (
    COLUMNS,
    COUNTING,
    ENGINE,
    FILE,
    MERIT,
    OUTPUT,
    ROWS,
    RUN,
    SEARCH,
    Source,
    Target,
    keywords,
    option,
    with_options,
)
from sqlfs_cli.output import Output

app = typer.Typer()

_FEATURE = option("--feature", list[str], "COL", "A column of the subset. Repeatable.")
_METHOD = option("--method", str, "NAME", "ga (default), lanzi (the paper's) or exact (a proof).")


def _run(job: Any, source: Any, target: str, options: dict[str, Any]) -> None:
    output = Output.take_from(options)
    with output.progress() as progress:
        result = job(source, target, progress=progress, **keywords(options))
    output.show(result)


@app.command(epilog="Example: sqlfs select bank.duckdb --target risk --exclude branch")
@with_options(ROWS, COLUMNS, [_METHOD], SEARCH, COUNTING, RUN, ENGINE, FILE, OUTPUT)
def select(source: Source, target: Target, **options: Any) -> None:
    """Find the fewest columns that describe the class as well as all of them do."""
    _run(sqlfs.select, source, target, options)


@app.command(epilog="Example: sqlfs rank bank.duckdb --target risk --top 3")
@with_options(
    ROWS,
    COLUMNS,
    [option("--top", int, "N", "Select the first N. Default: those beyond chance.")],
    MERIT,
    RUN,
    ENGINE,
    FILE,
    OUTPUT,
)
def rank(source: Source, target: Target, **options: Any) -> None:
    """Rank every column by what it contributes in the context of the others."""
    _run(sqlfs.rank, source, target, options)


@app.command(
    epilog="Example: sqlfs score bank.duckdb --target risk --feature income --feature debt"
)
@with_options(
    [_FEATURE, option("--sql", bool, None, "Print a standalone query that computes it.")],
    ROWS,
    COUNTING,
    ENGINE,
    FILE,
    OUTPUT,
    [option("--no-save", bool, None, "Changes nothing: a score is never stored.")],
)
def score(source: Source, target: Target, **options: Any) -> None:
    """Count the inconsistency of one subset of columns."""
    options["features"] = options.pop("feature")
    if not options["features"]:
        raise sqlfs.OptionError("Name the subset's columns, each with --feature.")
    _run(sqlfs.score, source, target, options)


@app.command(epilog="Example: sqlfs validate bank.duckdb --target risk --method merit --top 3")
@with_options(
    ROWS,
    COLUMNS,
    [
        option("--method", str, "NAME", "ga (default), lanzi, exact or merit."),
        _FEATURE,
        option("--top", list[int], "N", "With merit: the first N. Repeat it for a sweep."),
        option("--group", str, "COL", "Keep the rows that share this column's value together."),
        option("--order-by", str, "COL", "Train on earlier rows and test on later ones."),
        option("--max-rows", int, "N", "Use a sample of about N rows. Default: 20000."),
    ],
    SEARCH,
    COUNTING,
    MERIT,
    RUN,
    ENGINE,
    FILE,
    OUTPUT,
)
def validate(source: Source, target: Target, **options: Any) -> None:
    """Compare C4.5's held-out accuracy with all columns and with the selection."""
    options["features"] = options.pop("feature")
    _run(sqlfs.validate, source, target, options)


@app.command(epilog="Example: sqlfs demo --results demo.duckdb")
@with_options(RUN, OUTPUT)
def demo(**options: Any) -> None:
    """Select from the Wisconsin breast cancer table, which ships with scikit-learn."""
    from sklearn.datasets import load_breast_cancer

    table = load_breast_cancer(as_frame=True)
    _run(
        sqlfs.select,
        table.data.assign(diagnosis=table.target_names[table.target]),
        "diagnosis",
        options,
    )
