"""Parquet files, named to Spark one by one: given their folder, it would skip some subfolders."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from sqlfs.errors import SourceError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_GLOB_MARK = re.compile(r"[*?\[\]{},\\]")
_TABLE_FORMAT_FILES = ("_delta_log/*", ".hoodie/*", "metadata/*.metadata.json")


@dataclass(frozen=True)
class Parts:
    base: str
    """The URL of the folder below which subfolders named key=value are columns."""
    files: list[str]
    """Relative to the base."""
    source: str
    """The user's file, folder or glob, as a pattern for Spark."""

    @property
    def pattern(self) -> str:
        """A pattern under which Spark's SQL finds all the files."""
        if all("=" in folder for file in self.files for folder in file.split("/")[:-1]):
            return self.source
        return f"{escape(self.base)}/{{{','.join(map(escape, self.files))}}}"


def escape(path: str) -> str:
    """Spark takes every path for a pattern."""
    return _GLOB_MARK.sub(r"\\\g<0>", path)


def list_url(session: "SparkSession", url: str) -> Parts:
    from pyspark.errors import AnalysisException

    def listed(pattern: str) -> list[str]:
        reader = session.read.format("binaryFile").option("recursiveFileLookup", True)
        try:
            return [unquote(urlsplit(file).path) for file in reader.load(pattern).inputFiles()]
        except AnalysisException:
            return []

    url = url.rstrip("/")
    paths = sorted(listed(url))
    if not paths:
        raise SourceError(f"Spark finds no file at {url}. Check the path.")
    fixed = re.split(r"[*?\[{]", url)[0]
    is_folder = fixed == url and paths != [urlsplit(url).path]
    base = url if is_folder else fixed.rpartition("/")[0]
    if any(listed(f"{base}/{marker}") for marker in _TABLE_FORMAT_FILES):
        raise SourceError(
            f"{base} is a Delta, Hudi or Iceberg table, whose files also hold deleted rows. "
            "Name it as a table of Spark's catalog, or pass it as a DataFrame."
        )
    return Parts(base, [path.removeprefix(f"{urlsplit(base).path}/") for path in paths], url)


def read_parts(session: "SparkSession", parts: Parts) -> "DataFrame":
    keys = {file: re.findall(r"([^/=]+)=[^/]*/", file) for file in parts.files}
    for file in parts.files:
        if keys[file] != keys[parts.files[0]]:
            raise SourceError(
                f"In {parts.base}, {parts.files[0]} and {file} are not partitioned by the same "
                "columns, so Spark would leave one out. Move it, or name the others with a glob."
            )
    paths = (escape(f"{parts.base}/{file}") for file in parts.files)
    return session.read.options(basePath=parts.base, mergeSchema=True).parquet(*paths)
