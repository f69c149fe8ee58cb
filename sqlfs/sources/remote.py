"""Tells the user how to reach a source that DuckDB reads only through an extension."""

import re
from pathlib import Path

from sqlfs.engines.duckdb.files import database_header
from sqlfs.errors import SourceError, in_shell, named

_CLOUD_SECRET = "create secret (type {}, provider credential_chain);"
_AS_TEXT = "set sqlite_all_varchar = true; "
_FILES = "from 'URL'"
_BY_SCHEME = {
    "postgres(ql)?": ("postgres", "attach 'URL' as db (type postgres, read_only);", None),
    "mysql": ("mysql", "attach 'URL' as db (type mysql, read_only);", None),
    "sqlite": ("sqlite", _AS_TEXT + "attach 'FILE' as db (type sqlite, read_only);", None),
    "s3[an]?": ("httpfs", "install aws; " + _CLOUD_SECRET.format("s3"), _FILES),
    "az|azure|abfss": ("azure", _CLOUD_SECRET.format("azure, account_name 'NAME'"), _FILES),
    ".*": ("httpfs", "", _FILES),
}


def refuse_remote(path: Path) -> None:
    """The message leaves a URL out, since it may hold a password."""
    # Path has collapsed the two slashes of :// into one.
    scheme = re.match(r"([a-z][a-z0-9]+)(\+\w+)?:[/\\]", str(path), re.IGNORECASE)
    if scheme and not Path(path.parts[0]).exists():
        recipe = next(v for k, v in _BY_SCHEME.items() if re.fullmatch(k, scheme[1].lower()))
        raise SourceError(f"The source is a URL. {_how_to_reach(*recipe)}")
    if path.suffix != ".duckdb" and database_header(path).startswith(b"SQLite"):
        raise SourceError(f"{path} is a SQLite database. {_how_to_reach(*_BY_SCHEME['sqlite'])}")


def how_to_read_table(table_format: str, folder: Path) -> str:
    if table_format == "Hudi":
        return "DuckDB cannot read it."
    extension, start = table_format.lower(), folder
    if extension == "iceberg" and not (folder / "metadata" / "version-hint.text").exists():
        # Their names start with the version, as in v12 or 00012-.
        versions = folder.glob("metadata/*.metadata.json")
        start = max(versions, key=lambda file: int("0" + re.findall(r"^v?(\d*)", file.name)[0]))
    path = str(start).replace("'", "''")
    return _how_to_reach(extension, "", f"from {extension}_scan('{path}')")


def _how_to_reach(extension: str, statement: str, query: str | None) -> str:
    first = "install avro; " if extension == "iceberg" else ""
    lines = f"    {first}install {extension}; load {extension};\n    {statement}".rstrip()
    query = f'"{query}"' if query and in_shell.get() else query
    rows = named("query", query) if query else named("table", "db.SCHEMA.TABLE")
    return (
        f"To read it through DuckDB, write into init.sql:\n{lines}\n"
        f"Then pass the source :memory: with {named('init', 'init.sql')} and {rows}"
    )
