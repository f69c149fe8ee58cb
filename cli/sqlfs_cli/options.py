"""The options that several commands share, declared once."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import typer

Command = TypeVar("Command", bound=Callable[..., None])
Group = list[inspect.Parameter]

Source = Annotated[str, typer.Argument(metavar="SOURCE", help="A .duckdb file or a data file.")]
Database = Annotated[str, typer.Argument(metavar="DB", help="A .duckdb file.")]
Target = Annotated[str, typer.Option(metavar="COL", help="The column that holds the class.")]
Run = Annotated[int | None, typer.Option(metavar="N", help="The run. Default: the latest.")]


def option(flag: str, kind: Any, metavar: str | None, text: str) -> inspect.Parameter:
    """An option that reaches the command as a keyword only if it was given."""
    name = flag.removeprefix("--").replace("-", "_")
    declared = typer.Option(flag, metavar=metavar, help=text, show_default=False)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, declared],
    )


def with_options(*groups: Group) -> Callable[[Command], Command]:
    """Shows typer the options of some groups in place of a command's `**options`."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        *own, _ = signature.parameters.values()
        parameters = own + [each for group in groups for each in group]
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return decorate


def keywords(options: dict[str, Any]) -> dict[str, Any]:
    """The given options as the library's keywords."""
    given = {name: value for name, value in options.items() if value is not None}
    for flag, keyword, value in [
        ("no_screen", "screen", False),
        ("no_save", "save", False),
        ("no_header", "header", 0),
    ]:
        if given.pop(flag, False):
            if keyword in given:
                raise typer.BadParameter(f"--no-{keyword} contradicts --{keyword}. Drop one.")
            given[keyword] = value
    if str(given.get("sample")).isdecimal():
        given["sample"] = int(given["sample"])
    return given


ROWS = [
    option("--table", str, "NAME", "The table or view, if the database has more than one."),
    option("--query", str, "SQL", "A SELECT that gives the rows."),
    option("--nominal", list[str], "COL", "Treat a column's values as labels. Repeatable."),
    option("--numeric", list[str], "COL", "Treat a column as numbers. Repeatable."),
    option("--target-bins", int, "N", "Cut a numeric target into N classes of equal size."),
]
COLUMNS = [
    option("--keep", list[str], "COL", "Always select this column. Repeatable."),
    option("--exclude", list[str], "COL", "Leave this column out. Repeatable."),
]
COUNTING = [
    option("--discretize", str, "HOW", "auto (default), mdl, chimerge, quantile or none."),
    option("--bins", int, "N", "How many quantile bins. Default: 4, or 2 below 80 rows."),
    option("--class-weight", str, "balanced", "Let every class count equally."),
]
SEARCH = [
    option("--no-screen", bool, None, "No chance screen: the textbook minimum consistent subset."),
    option("--tolerance", float, "RATE", "Allowed rise of the rate. Default: 0.001, 0 unscreened."),
    option("--max-features", int, "N", "Never select more than N columns."),
]
MERIT = [
    option("--raw", bool, None, "Order by the paper's merit, uncorrected for chance."),
    option("--sample", str, "N|all", "How many rows look for neighbours."),
]
RUN = [
    option("--seed", int, "N", "The seed of every random choice. Default: 0."),
    option("--time-limit", float, "SECONDS", "Stop searching then, with the best so far."),
    option("--results", str, "FILE.duckdb", "Store the run there, not in the source."),
    option("--no-save", bool, None, "Do not store the run."),
]
ENGINE = [
    option("--threads", int, "N", "How many threads DuckDB may use."),
    option("--memory-limit", str, "SIZE", "Such as 2GB. DuckDB spills to disk beyond it."),
    option("--engine", str, "NAME", "duckdb (default) or spark."),
    option("--master", str, "URL", "Spark's master. Default: local[*]."),
]
FILE = [
    option("--delimiter", str, "CHAR", "Data files: what separates the values."),
    option("--header", int, "LINE", "Data files: the line that holds the names, from 1."),
    option("--no-header", bool, None, "Data files: no line holds names."),
    option("--encoding", str, "NAME", "Data files: such as cp1252."),
    option("--sheet", str, "NAME", "Excel files: the sheet."),
    option("--missing", list[str], "MARK", "Data files: text that means no value. Repeatable."),
    option("--decimal", str, ".|,", "Data files: the decimal mark."),
    option("--date-format", str, "FORMAT", "Data files: such as %d/%m/%Y."),
]
OUTPUT = [
    option("--json", bool, None, "Print one JSON object."),
    option("--quiet", bool, None, "No progress, and only the answer."),
    option("--verbose", bool, None, "Log each SQL statement."),
]
