"""Whether a query may read a table or a file. Judged by its words, so it errs towards yes."""

import re
from fnmatch import fnmatch
from pathlib import Path

from sqlfs.engines.duckdb.engine import DuckDBEngine


def with_definitions(engine: DuckDBEngine, sql: str) -> str:
    """A query's text, followed by that of every view and macro that it leads to."""
    unseen = set(engine.rows(engine.sql("apply/definitions")))
    while reached := {(name, text) for name, text in unseen if mentions(sql, name)}:
        sql = "\n".join([sql, *(text for _, text in reached)])
        unseen -= reached
    return sql


def mentions(sql: str, name: str, followed_by: str = "") -> bool:
    """`followed_by` is a regular expression."""
    word = re.escape(name.replace('"', '""'))
    return bool(re.search(rf"(?<!\w){word}(?!\w){followed_by}", sql, re.IGNORECASE))


def mentions_file(sql: str, file: Path) -> bool:
    """By its name, or by a pattern such as 'parts/*.parquet'."""
    patterns = re.findall(r"""(?<=['"])[^'"\n]*[*?\[][^'"\n]*(?=['"])""", sql)
    return mentions(sql, file.name) or any(
        fnmatch(str(file.resolve()), str(Path(pattern.replace("**/", "*")).resolve()))
        for pattern in patterns
    )
