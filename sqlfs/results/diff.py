"""The result of `diff`."""

from dataclasses import asdict, dataclass
from typing import Any

from sqlfs.results.base import Displayable
from sqlfs.results.frames import frame_of

ADDED, REMOVED = "added", "removed"


@dataclass(frozen=True)
class Change:
    name: str
    change: str
    """`added` or `removed`."""
    reason: str
    """Why the new run selected it, or did not."""
    reason_before: str
    """The same of the old run."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Diff(Displayable):
    old: int | None
    """None if the new run is the first for its target."""
    new: int
    target: str
    d2_before: float | None
    d2: float | None
    kept: list[str]
    """What both runs selected."""
    options: dict[str, list[Any]]
    """Each option that differs, with its old and its new value."""
    warnings: list[str]
    columns: tuple[Change, ...]

    changes = frame_of("columns", Change)

    @property
    def added(self) -> list[str]:
        return [each.name for each in self.columns if each.change == ADDED]

    @property
    def removed(self) -> list[str]:
        return [each.name for each in self.columns if each.change == REMOVED]

    @property
    def reasons(self) -> dict[str, str]:
        """By name: why it was added or removed."""
        return {each.name: each.reason for each in self.columns}

    def to_dict(self) -> dict[str, Any]:
        plain = {"added": self.added, "removed": self.removed} | asdict(self)
        plain["changes"] = [*plain.pop("columns")]
        return plain

    def __repr__(self) -> str:
        return f"Diff(added={self.added!r}, removed={self.removed!r})"
