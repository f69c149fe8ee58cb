"""The result of `check`."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from sqlfs.results.base import Displayable
from sqlfs.results.frames import as_frame, frame_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class CheckedColumn:
    name: str
    passed: bool
    reason: str
    drift: float
    """The population stability index against the run's rows, less what chance gives on average."""
    missing: float
    missing_before: float
    unseen: float | None
    """The share of rows with a label that the run did not see; None if it did not list them."""
    unseen_expected: float | None
    """The most that the run's own rows lead one to expect."""


@dataclass(frozen=True)
class BinShare:
    name: str
    bin: str
    share: float
    share_before: float


@dataclass(frozen=True)
class Tenth:
    """Rows by rising prediction. Equal predictions stay together, so a tenth may be absent."""

    tenth: int
    rows: int
    actual: float
    expected: float


@dataclass(frozen=True, kw_only=True, repr=False)
class Check(Displayable):
    check_id: int | None = None
    """None unless it was stored."""
    run_id: int
    checked_at: datetime
    """In UTC."""
    source_table: str
    target: str
    task: str
    rows: int
    failures: list[str]
    """Why it did not pass."""
    max_drift: float
    min_d2: float | None
    d2_before: float | None
    """The run's own, on held-out rows."""
    target_rows: int | None = None
    """The rows that the model was measured on. Without any, what follows is None."""
    d2: float | None = None
    d2_low: float | None = None
    d2_high: float | None = None
    auc: float | None = None
    mae: float | None = None
    calibrated: str | None = None
    """What `calibration` gives the actual and the expected of."""
    warnings: list[str]
    columns: tuple[CheckedColumn, ...]
    bin_shares: tuple[BinShare, ...]
    tenths: tuple[Tenth, ...] = ()
    save_error: str | None = field(default=None, compare=False)

    features = frame_of("columns", CheckedColumn, "A row for each selected column.")
    bins = frame_of("bin_shares", BinShare, "The shares that `drift` compares.")

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def calibration(self) -> "pd.DataFrame | None":
        return as_frame(self.tenths, Tenth) if self.tenths else None

    def to_dict(self) -> dict[str, Any]:
        plain: dict[str, Any] = {"passed": self.passed} | asdict(self)
        del plain["save_error"]
        plain["checked_at"] = self.checked_at.isoformat() + "Z"
        plain["features"], plain["bins"] = [*plain.pop("columns")], [*plain.pop("bin_shares")]
        plain["calibration"] = [*plain.pop("tenths")] or None
        return plain

    def __repr__(self) -> str:
        return f"Check(run_id={self.run_id}, passed={self.passed}, failures={self.failures!r})"
