"""The keyword arguments that all jobs share."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any, TypedDict

from sqlfs.errors import OptionError, suggest
from sqlfs.options import ColumnOptions, CountOptions, SearchOptions, require_count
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


def check_settings(settings: Mapping[str, Any], known: type = Settings) -> None:
    for name in settings.keys() - known.__annotations__.keys():
        own = [
            f.name for each in (ColumnOptions, CountOptions, SearchOptions) for f in fields(each)
        ]
        hint = suggest(name, [each for each in [*own, *known.__annotations__] if each != name])
        raise OptionError(f"There is no option {name!r} here. {hint}")
    require_count("--threads", settings.get("threads"), 1)


def names(given: Names) -> tuple[str, ...]:
    if given is None:
        return ()
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(dict.fromkeys(map(str, given if several else [given])))


def read_options(settings: FileSettings) -> ReadOptions:
    given: dict[str, Any] = {name: settings.get(name) for name in FileSettings.__annotations__}
    given["missing"] = names(given["missing"]) or None
    return ReadOptions(**given)


def column_options(target: str, keep: Names, exclude: Names, settings: Settings) -> ColumnOptions:
    check_settings(settings)
    return ColumnOptions(
        target=str(target),
        keep=names(keep),
        exclude=names(exclude),
        nominal=names(settings.get("nominal")),
        numeric=names(settings.get("numeric")),
        target_bins=settings.get("target_bins"),
    )


def recorded(*options: object) -> dict[str, Any]:
    """The options that were set, in the types that JSON has."""

    def plain(value: Any) -> Any:
        if isinstance(value, tuple | list):
            return [plain(each) for each in value]
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        return value.item() if hasattr(value, "item") else value

    given = [each if isinstance(each, dict) else vars(each) for each in options]
    merged = {name: plain(value) for each in given for name, value in each.items()}
    return {
        name: value
        for name, value in merged.items()
        if value not in (None, []) and name not in ("target", "method", "seed")
    }
