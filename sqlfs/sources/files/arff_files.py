"""Weka's ARFF, dense and sparse, through liac-arff."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.table import Table
from sqlfs.errors import SourceError
from sqlfs.sources.files.columns import Cells, typed_table
from sqlfs.sources.files.options import ReadOptions
from sqlfs.sources.files.staging import staged
from sqlfs.sources.files.text import TextFile

_MEASURED = re.compile(
    r"""(\s*@attribute\s+(?:'.*?'|".*?"|\S+))\s+(?:numeric|real|integer|date)\b""", re.IGNORECASE
)


def read_arff(engine: DuckDBEngine, path: Path, options: ReadOptions, _: str | None) -> Table:
    import arff

    measured: set[int] = set()
    line_number = 0

    def as_strings(lines: Iterable[str]) -> Iterator[str]:
        """liac-arff would cut an integer attribute's 1.6 to 1, round codes and refuse dates."""
        nonlocal line_number
        position = 0
        for line in lines:
            line_number += 1
            if line.lstrip().lower().startswith("@attribute"):
                line = line.replace("\t", " ")
                if match := _MEASURED.match(line):
                    measured.add(position)
                    line = f"{match[1]} string"
                position += 1
            yield line

    with TextFile.at(path, options.encoding).open() as text:
        try:
            content = arff.load(as_strings(text), return_type=arff.DENSE_GEN)
            names = [name for name, _ in content["attributes"]]
            nominal = set(range(len(names))) - measured
            with staged(engine, content["data"], len(names)) as relation:
                cells = Cells(relation, names, nominal)
                return typed_table(engine, cells, replace(options, decimal="."))
        except arff.ArffException as error:
            error.line = line_number
            raise SourceError(f"It is not valid ARFF. {_cause(error)} Mend that line.") from error


def _cause(error: Exception) -> str:
    try:
        return str(error)[:200]
    except (TypeError, ValueError):  # liac-arff formats its message with the line's own text.
        return f"Bad value on line {vars(error)['line']}."
