"""Lays a summary out as one offline HTML page."""

from base64 import b64encode
from pathlib import Path

from sqlfs.engines.duckdb.files import is_database
from sqlfs.errors import OptionError, named
from sqlfs.reporting.effects import column_effects
from sqlfs.reporting.html import render
from sqlfs.reporting.plots import described, draw, kinds_of
from sqlfs.reporting.scorecard import Card, scorecard
from sqlfs.reporting.summary import summarize
from sqlfs.reporting.text import amount, file_name, without_folders
from sqlfs.results import FeatureResult, Result, Selection

_MAX_ROWS = 60  # Further rows of a table are folded away.
_MAX_UNSELECTED = 200  # Further unselected columns are only counted.
_PAGE_INCHES, _PHONE_INCHES = 8.4, 3.9


def require_page_or_nothing(path: Path) -> None:
    if not path.exists():
        return
    start = "a database"
    if not is_database(path):
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            start = file.read(1024)
    if start and not start.lstrip().lower().startswith(("<!doctype html", "<html")):
        raise OptionError(
            f"{path} already exists and is not an HTML page. "
            f"Choose another name with {named('output')}."
        )


def page_html(result: Result) -> str:
    first, last = _kinds(result)
    query = result.origin.source_query
    return render(
        "page.html",
        result=result,
        source=_source(result),
        summary=summarize(result),
        warnings=_warnings(result),
        pictures=[_picture(result, kind) for kind in first],
        last_pictures=[_picture(result, kind) for kind in last],
        card=_card(result),
        settings=_settings(result),
        sql=query and without_folders(query),
        max_rows=_MAX_ROWS,
        max_unselected=_MAX_UNSELECTED,
    )


def _kinds(result: Result) -> tuple[list[str], list[str]]:
    """The plots for the top of the page, and the more technical ones for its end."""
    if not isinstance(result, FeatureResult) or result.method == "merit":
        return kinds_of(result), []
    first = ["subsets", "effects"] if result.bin_effects else ["subsets"]
    if isinstance(result, Selection):
        # A search for columns that tell only together is worth a picture if it found some.
        searched = any(each.stage != "together" for each in result.generations)
        found = result.generations and any(each.found_with for each in result.columns)
        return first, ["history"] if searched or found else []
    return first, ["gains"]


def _card(result: Result) -> Card | None:
    if isinstance(result, FeatureResult) and (effects := column_effects(result)):
        return scorecard(result, list(effects[0].means))
    return None


def _warnings(result: Result) -> list[str]:
    """A page is forwarded, so it hides the source's folder and any error in storing the run."""
    path = result.origin.source
    return [
        warning.replace(path, file_name(path))
        for warning in result.warnings
        if warning != result.save_error
    ]


def _picture(result: Result, kind: str) -> dict[str, str]:
    """Drawn twice, since on a phone the wide picture's labels would be too small to read."""
    wide, narrow = (
        "data:image/svg+xml;base64,"
        + b64encode(draw(result, kind, inches).as_svg().encode()).decode()
        for inches in (_PAGE_INCHES, _PHONE_INCHES)
    )
    return described(result, kind)._asdict() | {"wide": wide, "narrow": narrow}


def _source(result: Result) -> str:
    origin = result.origin
    rows = "a query" if origin.source_query else (origin.source_table or "").replace('"', "")
    return f"{rows} in {file_name(origin.source)}" if rows else file_name(origin.source)


def _settings(result: Result) -> dict[str, str]:
    def shown(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, dict):
            value = [f"{pattern} = {amount(cost)}" for pattern, cost in value.items()]
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value)

    return {
        "Source": _source(result),
        "Target": result.target,
        "Rows": f"{result.rows:,}",
        "Command": result.command,
        "Method": result.method,
        **{
            name.replace("_", " ").capitalize(): shown(value)
            for name, value in result.options.items()
        },
        "Task": result.task,
        "Seed": str(result.seed),
        "Run": "not stored" if result.run_id is None else str(result.run_id),
        "Started": f"{result.started_at:%Y-%m-%d %H:%M} UTC",
        "Took": f"{result.seconds:,.1f} s, {result.stopped}",
        "Version": f"sqlfs {result.version}",
    }
