"""An open source: its engine, its table and where the rows came from."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from sqlfs.engines.base import Engine
from sqlfs.engines.table import Table
from sqlfs.results import Origin


@dataclass(frozen=True)
class Source:
    engine: Engine
    table: Table
    origin: Origin
    warnings: list[str] = field(default_factory=list)
    relation: str | None = None
    """SQL that names the same rows without sqlfs, if the engine has a name for them."""


def as_path(source: object) -> Path | None:
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
