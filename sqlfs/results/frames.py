"""Records as DataFrames, whose columns keep their types in SQL whatever they hold."""

from collections.abc import Iterable
from dataclasses import fields
from importlib.util import find_spec
from types import UnionType
from typing import TYPE_CHECKING, Any, cast, get_args, get_origin

from sqlfs.results.base import as_row

if TYPE_CHECKING:
    import pandas as pd

_PLAIN = {float: "float64", int: "int64", bool: "bool"}
_OPTIONAL = {float: "float64", int: "Int64", bool: "boolean"}
_ITEMS = {float: "double", int: "int64", str: "string"}


def frame_of(records: str, record_type: type, doc: str | None = None) -> "pd.DataFrame":
    """A property, which gives the records under that attribute as a DataFrame."""
    getter = property(lambda result: as_frame(getattr(result, records), record_type), doc=doc)
    return cast("pd.DataFrame", getter)


def as_frame(records: Iterable[Any], record_type: type) -> "pd.DataFrame":
    import pandas as pd

    rows = [*map(as_row, records)]
    types = {each.name.removesuffix("_"): each.type for each in fields(record_type)}
    cells = {name: [row[name] for row in rows] for name in types}
    return pd.DataFrame(
        {name: pd.Series(own, dtype=_dtype(types[name], own)) for name, own in cells.items()}
    )


def _dtype(declared: Any, cells: list[Any]) -> Any:
    """None leaves it to pandas, where the cells themselves show a reader their type."""
    import pandas as pd

    is_optional = get_origin(declared) is UnionType
    kind = get_args(declared)[0] if is_optional else declared
    if kind is str:
        return "string" if cells.count(None) == len(cells) else None
    if get_origin(kind) is not list:
        return (_OPTIONAL if is_optional else _PLAIN).get(kind)
    # Plain lists are handier, but only Arrow can give a type to items that are not there.
    if any(cells) or not find_spec("pyarrow"):
        return object
    import pyarrow as pa

    return pd.ArrowDtype(pa.list_(pa.type_for_alias(_ITEMS[get_args(kind)[0]])))
