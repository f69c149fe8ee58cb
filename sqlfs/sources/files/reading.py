"""What the readers share: the state of one read, and the cells that each makes of a file."""

import glob
import json
import tempfile
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.options import ReadOptions


@dataclass(frozen=True)
class Cells:
    relation: str
    """SQL that can follow FROM, in which `cells` lists each row's texts."""
    names: list[str]
    """Empty where the file gives none."""
    verbatim: Collection[int] = ()
    """The positions of the columns that the file declares to be text."""
    point_is_usual: bool = True
    """Whether 1.234 is a fraction when nothing else in the file tells."""
    has_columns: bool = False
    """Whether the relation also has the same texts as columns c0, c1, ..."""

    def name(self, position: int) -> str:
        return self.names[position] or f"column{position + 1}"


@dataclass(frozen=True)
class Reading:
    engine: DuckDBEngine
    options: ReadOptions
    target: str | None
    cleanup: ExitStack
    warnings: list[str] = field(default_factory=list)
    in_place: bool = True
    """Whether DuckDB may scan a text file. Python is slower, but names a bad line."""

    def path_literal(self, path: Path) -> str:
        """DuckDB takes a path for a pattern, so that g[1].csv would read g1.csv."""
        return self.engine.literal(glob.escape(str(path.absolute())))

    def stage(self, rows: Iterable[Sequence[str | None]]) -> str:
        """Hands rows to DuckDB through a temporary file, and returns a relation for `Cells`."""
        path, encode = scratch_file(self.cleanup), json.JSONEncoder(ensure_ascii=False).encode
        with path.open("w", encoding="utf-8") as file:
            file.writelines(encode(row) + "\n" for row in rows)
        return f"({self.engine.sql('readers/staged', file=self.path_literal(path))})"


def scratch_file(cleanup: ExitStack, name: str = "scratch") -> Path:
    return Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="sqlfs-")), name)
