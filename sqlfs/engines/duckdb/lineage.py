"""Whether a query may read a table or a file. Judged by its words, so it errs towards yes."""

import os
import re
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


def patterns_and_folders(sql: str) -> list[Path]:
    """Quoted patterns such as 'parts/*.parquet', and the first path given to each reader."""
    quoted = re.findall(r"""(?<=['"])[^'"\n]*[*?\[][^'"\n]*(?=['"])""", sql)
    read = re.findall(r"(?i)(?:(?:_parquet|_scan)\(|\bfrom)[\s\[]*'([^']+)'", sql)
    paths = [*read, *(each for each in quoted if re.search(r"[./]", each))]
    # Path.expanduser raises for text such as '~*.', which names no user.
    return [Path(os.path.expanduser(each)) for each in paths]  # noqa: PTH111
