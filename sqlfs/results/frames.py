"""Records as DataFrames."""

from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from sqlfs.results.base import as_row

if TYPE_CHECKING:
    import pandas as pd


def as_frame(records: Iterable[Any], record_type: type) -> "pd.DataFrame":
    import pandas as pd

    columns = [each.name.removesuffix("_") for each in fields(record_type)]
    return pd.DataFrame(map(as_row, records), columns=columns)
