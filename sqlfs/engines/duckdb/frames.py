"""Copies a pandas, Polars or Arrow table, or a DuckDB relation, into a work table."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from types import SimpleNamespace
from typing import Any

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.table import SHORT_ROWS, Column, Family, Table, require_distinct
from sqlfs.engines.templates import comma_list
from sqlfs.errors import EngineError, SourceError

_PLAIN_TYPES = ("f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4")


def is_frame(source: object) -> bool:
    is_spark = type(source).__module__.startswith("pyspark")
    return _is_pandas(source) or (hasattr(source, "__arrow_c_stream__") and not is_spark)


def _is_pandas(source: object) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def open_frame(engine: DuckDBEngine, frame: Any) -> Table:
    """A column that DuckDB cannot take is listed as unusable, with the reason."""
    if hasattr(frame, "read_all"):
        frame = frame.read_all()  # A reader of batches would not survive a second try.
    listed = getattr(frame, "column_names" if hasattr(frame, "num_columns") else "columns", [])
    names = [str(name) for name in listed]
    require_distinct(names)
    if _is_pandas(frame):
        if not names:
            raise SourceError("The frame has no columns.")
        # By default, the type of an object column is guessed from a thousand rows.
        engine.rows(f"set pandas_analyze_sample = {len(frame) + 1}")
        frame = _plain_pandas(frame)
    faults: dict[int, str] = {}
    try:
        try:
            copy = _copy(engine, frame)
        except EngineError:
            if _is_pandas(frame) or hasattr(frame, "slice"):
                faults = _faults(engine, frame, range(len(names)))
            if len(faults) in (0, len(names)):
                raise
            copy = _copy(engine, _pick(frame, [i for i in range(len(names)) if i not in faults]))
    except EngineError as error:
        raise SourceError(f"Reading the frame fails. {error}") from error
    table = engine.describe(copy)
    copied = iter(table.columns)
    # DuckDB renames the second of `Age` and `age`; the user's names stand.
    columns = tuple(
        Column(name, "null", "UNKNOWN", Family.UNUSABLE, faults[index])
        if index in faults
        else replace(next(copied), name=name)
        for index, name in enumerate(names)
    )
    arrays = _number_arrays(frame, names) if _is_pandas(frame) and len(frame) <= SHORT_ROWS else {}
    return replace(table, columns=columns or table.columns, arrays=arrays)


def _number_arrays(frame: Any, names: Sequence[str]) -> dict[str, Any]:
    """Type by type, since pandas is slow to hand out columns one by one."""
    arrays, types = dict[str, Any](), frame.dtypes
    for own in ((types == each).to_numpy() for each in set(types) if each in _PLAIN_TYPES):
        arrays.update(zip(compress(names, own), frame.iloc[:, own].to_numpy().T, strict=True))
    return arrays


def carry_over(origin: DuckDBEngine, relation: str, engine: DuckDBEngine) -> str:
    """A query on `engine` for a relation of `origin`. The casts restore what Arrow lacks."""
    if origin is engine:
        return f"select * from {relation}"
    origin.configure({"arrow_lossless_conversion": True})
    columns = origin.describe(relation).columns
    typed = (f"cast({each.sql} as {each.sql_type}) as {each.sql}" for each in columns)
    copy = _copy(engine, origin.connection.sql(f"select * from {relation}"))
    return f"select {comma_list(typed)} from {copy}"


def _copy(engine: DuckDBEngine, frame: Any) -> str:
    if not _is_pandas(frame):
        # Shown nothing but Arrow's stream interface, DuckDB needs no pyarrow.
        return engine.copy_frame(SimpleNamespace(__arrow_c_stream__=frame.__arrow_c_stream__))
    is_arrow = [isinstance(dtype, sys.modules["pandas"].ArrowDtype) for dtype in frame.dtypes]
    if not any(is_arrow):
        return engine.copy_frame(frame)
    # One Arrow column sends the whole frame through pyarrow, which refuses mixed objects, also
    # in the index. So the two kinds of column are copied apart.
    numbered = frame.reset_index(drop=True).set_axis(map(str, range(len(is_arrow))), axis=1)
    parts = [
        engine.copy_frame(numbered.loc[:, [each == kind for each in is_arrow]])
        for kind in set(is_arrow)
    ]
    columns = comma_list(f'"{at}" as {engine.quote(name)}' for at, name in enumerate(frame.columns))
    whole = engine.materialize(f"select {columns} from {' positional join '.join(parts)}")
    for part in parts:
        engine.release(part)
    return whole


def _pick(frame: Any, indexes: Sequence[int]) -> Any:
    if hasattr(frame, "num_columns"):
        return frame.select(list(indexes))
    return getattr(frame, "iloc", frame)[:, list(indexes)]


def _faults(engine: DuckDBEngine, frame: Any, indexes: range) -> dict[int, str]:
    """Why each column fails to be copied, found by bisection."""
    try:
        engine.release(_copy(engine, _pick(frame, indexes)))
    except EngineError as error:
        if isinstance(error.__cause__, engine.out_of_room):
            raise
        if len(indexes) == 1:
            return {indexes[0]: f"DuckDB cannot take it ({str(error).splitlines()[0]})"}
        middle = len(indexes) // 2
        return _faults(engine, frame, indexes[:middle]) | _faults(engine, frame, indexes[middle:])
    return {}


def _plain_pandas(frame: Any) -> Any:
    """The frame in types that DuckDB scans."""
    import pandas as pd

    plain = frame.set_axis([str(name) or " " for name in frame.columns], axis="columns")
    for index, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.SparseDtype):
            plain.isetitem(index, frame.iloc[:, index].sparse.to_dense())
        elif isinstance(dtype, pd.PeriodDtype):
            plain.isetitem(index, frame.iloc[:, index].dt.to_timestamp())
        elif isinstance(dtype, pd.CategoricalDtype) and dtype.categories.inferred_type == "string":
            continue  # It becomes an ENUM, without a look at each cell.
        elif isinstance(dtype, pd.CategoricalDtype | pd.IntervalDtype) or dtype.kind == "c":
            column = frame.iloc[:, index]
            plain.isetitem(index, column.astype(object).map(str).where(column.notna(), None))
        elif hasattr(dtype, "newbyteorder") and not dtype.isnative:
            plain.isetitem(index, frame.iloc[:, index].astype(dtype.newbyteorder()))
    return plain
