"""The keyword arguments that all jobs share."""

from collections.abc import Iterable
from typing import Any, TypedDict

from sqlfs.progress import OnProgress
from sqlfs.sources.files import ReadOptions

Names = str | Iterable[str] | None
"""One column's name, or several."""


class FileSettings(TypedDict, total=False):
    """How to read a data file that does not say so itself."""

    delimiter: str | None
    header: int | None
    encoding: str | None
    sheet: str | None
    missing: Names
    decimal: str | None
    date_format: str | None


class Settings(FileSettings, total=False):
    table: str | None
    query: str | None
    nominal: Names
    numeric: Names
    target_bins: int | None
    results: Any
    save: bool | None
    engine: str
    master: str | None
    threads: int | None
    memory_limit: str | None
    progress: OnProgress | None


def names(given: Names) -> tuple[str, ...]:
    if given is None:
        return ()
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(dict.fromkeys(map(str, given if several else [given])))


def read_options(settings: FileSettings) -> ReadOptions:
    given: dict[str, Any] = {name: settings.get(name) for name in FileSettings.__annotations__}
    given["missing"] = names(given["missing"]) or None
    return ReadOptions(**given)
