"""The page that `check` and `diff` write on request."""

from sqlfs.options import FilePath
from sqlfs.results import Check, Diff


def write_page(result: Check | Diff, output: FilePath | None) -> None:
    if output is not None:
        from sqlfs.api.report import report  # Matplotlib and Jinja are slow to load.

        report(result, output)
