"""What every stored result has in common."""

from collections.abc import Callable
from copy import copy
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar, get_origin

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CLASSIFICATION, REGRESSION, COUNTS, SURVIVAL = "classification", "regression", "counts", "survival"
_NOT_PRINTED = ("origin", "save_error", "model", "sql_types")


class Displayable:
    """Shows itself through two functions that the package injects, so results import no layout."""

    plotter: ClassVar[Callable[[Any, str | None], "Figure"]]
    html_writer: ClassVar[Callable[[Any], str]]

    def _repr_html_(self) -> str:
        return Displayable.html_writer(self)


@dataclass(frozen=True)
class Origin:
    """Where the rows came from."""

    source: str
    """A file's absolute path, or what kind of object was passed."""
    source_kind: str
    """`this database` (the one that stores the run), `database`, `file`, `memory` or `spark`."""
    source_table: str | None = None
    """As SQL: quoted, with its schema and without its catalog."""
    source_query: str | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Displayable):
    command: ClassVar[str]

    run_id: int | None = None
    """None unless the run was stored."""
    origin: Origin
    target: str
    task: str = CLASSIFICATION
    method: str
    options: dict[str, Any]
    seed: int
    version: str
    started_at: datetime
    """In UTC."""
    seconds: float
    rows: int
    """The rows that have a target."""
    stopped: str
    """`finished`, `time limit` or `interrupted`."""
    warnings: list[str]
    save_error: str | None = field(default=None, compare=False)
    """Why a run that should have been stored was not."""

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as `--json` prints them. A subclass adds its tuples of records."""
        own = [each.name for each in fields(self) if get_origin(each.type) is not tuple]
        plain = {name: getattr(self, name) for name in own if name not in _NOT_PRINTED}
        when = self.started_at.isoformat() + "Z"
        return {"command": self.command, **plain, **asdict(self.origin), "started_at": when}

    def plot(self, kind: str | None = None) -> "Figure":
        """A matplotlib figure: the result's main plot, or the one that `kind` names."""
        return Displayable.plotter(self, kind)


def as_row(record: Any) -> dict[str, Any]:
    """A record's fields under their public names: `class_` is `class`."""
    return {name.removesuffix("_"): copy(value) for name, value in vars(record).items()}
