"""JSON Lines, or one JSON array of objects."""

import json
import re
import shutil
from pathlib import Path

from sqlfs.engines.templates import comma_list
from sqlfs.errors import EngineError, SourceError
from sqlfs.sources.files.notations import tidy_name
from sqlfs.sources.files.reading import Cells, Reading, scratch_file
from sqlfs.sources.files.text import TextFile


def read_json(reading: Reading, path: Path) -> Cells:
    engine, copy = reading.engine, scratch_file(reading.cleanup)
    # DuckDB reads only UTF-8 without a byte-order mark.
    with TextFile(reading, path).open() as text, copy.open("w", encoding="utf-8") as file:
        shutil.copyfileobj(text, file)
    source = reading.path_literal(copy)
    try:
        keys = [key for (key,) in engine.rows(engine.sql("readers/json_keys", file=source))]
    except EngineError as error:
        raise SourceError(f"{_fault(copy, error)} Write one object on each line.") from error
    if not keys:
        raise SourceError("It holds no objects. Write one JSON object on each line.")
    pointers = (engine.literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys)
    query = engine.sql("readers/json_cells", file=source, pointers=comma_list(pointers))
    return Cells(f"({query})", list(map(tidy_name, keys)))


def _fault(path: Path, error: EngineError) -> str:
    """DuckDB's line numbers skip empty lines and are one too high, so the json module counts."""
    with path.open(encoding="utf-8") as lines:
        for number, line in enumerate(lines, 1):
            if number == 1 and line.lstrip().startswith("["):
                break
            try:
                if line.strip() and not isinstance(json.loads(line), dict):
                    return f"Line {number} is not a JSON object."
            except json.JSONDecodeError as fault:
                return f"Line {number} is not valid JSON: {fault.msg} at column {fault.colno}."
    return re.sub(r'^.*?Error: | in file ".*?"', "", str(error).splitlines()[0]).strip()
