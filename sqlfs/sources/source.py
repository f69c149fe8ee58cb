"""An open source: its engine, its table and where the rows came from."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from sqlfs.engines.base import Engine
from sqlfs.engines.table import Table
from sqlfs.results import Origin

MEMORY = ":memory:"
"""As a source, an empty database for an init file or a query to reach the rows from."""


@dataclass(frozen=True)
class Source:
    engine: Engine
    table: Table
    origin: Origin
    warnings: list[str] = field(default_factory=list)
    relation: str | None = None
    """SQL that names the same rows without sqlfs, if the engine has a name for them."""


def as_path(source: object) -> Path | None:
    is_path = isinstance(source, str | os.PathLike) and not is_memory(source)
    return Path(cast(str, source)).expanduser() if is_path else None


def is_memory(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and str(source) == MEMORY
