"""What a user can ask for, checked before any file is opened."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from sqlfs.errors import OptionError, suggest

METHODS = ("ga", "lanzi", "exact")
DISCRETIZERS = ("auto", "mdl", "chimerge", "quantile", "none")
DEFAULT_TOLERANCE = 0.001
MOST_BINS = 1000


def require_choice(option: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise OptionError(f"{option} cannot be {value!r}. {suggest(str(value), choices)}")


def require_count(option: str, value: object, least: int, most: float = math.inf) -> None:
    if value is not None and not (isinstance(value, Integral) and least <= int(value) <= most):
        bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise OptionError(f"{option} must be a whole number {bounds}, not {value!r}.")


def require_time_limit(seconds: object) -> None:
    if seconds is not None and not (isinstance(seconds, Real) and float(seconds) > 0):
        raise OptionError(f"--time-limit must be above 0 seconds, not {seconds!r}.")


@dataclass(frozen=True)
class ColumnOptions:
    """Which columns take part, and as what."""

    target: str
    keep: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    target_bins: int | None = None

    def __post_init__(self) -> None:
        require_count("--target-bins", self.target_bins, 2, MOST_BINS)


@dataclass(frozen=True)
class CountOptions:
    """How rows are grouped and weighed when their inconsistency is counted."""

    discretize: str = "auto"
    bins: int | None = None
    class_weight: str | None = None

    def __post_init__(self) -> None:
        require_choice("--discretize", self.discretize, DISCRETIZERS)
        require_count("--bins", self.bins, 2, MOST_BINS)
        if self.bins is not None and self.discretize not in ("auto", "quantile"):
            raise OptionError(
                f"--bins contradicts --discretize {self.discretize}, which sets its own number "
                "of bins. Drop --bins or use --discretize quantile."
            )
        if self.class_weight is not None:
            require_choice("--class-weight", self.class_weight, ("balanced",))


@dataclass(frozen=True)
class SearchOptions:
    method: str = "ga"
    screen: bool = True
    tolerance: float | None = None
    max_features: int | None = None
    time_limit: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("--method", self.method, METHODS)
        require_count("--max-features", self.max_features, 1)
        require_count("--seed", self.seed, 0, 2**63 - 1)
        if self.tolerance is not None:
            if not (isinstance(self.tolerance, Real) and 0 <= self.tolerance < 1):
                raise OptionError(
                    "--tolerance is a share of the rows, at least 0 and below 1 (0.01 is 1%), "
                    f"not {self.tolerance!r}."
                )
            if self.method == "lanzi":
                raise OptionError(
                    "--tolerance contradicts --method lanzi, which only lowers the rate. "
                    "Drop --tolerance or use --method ga."
                )
        require_time_limit(self.time_limit)

    @property
    def allowed_rise(self) -> float:
        if self.tolerance is not None:
            return self.tolerance
        return DEFAULT_TOLERANCE if self.screen and self.method != "lanzi" else 0.0


@dataclass(frozen=True)
class MeritOptions:
    top: int | None = None
    raw: bool = False
    sample: int | str | None = None
    """How many rows look for neighbours: a number, "all", or None for the default."""
    seed: int = 0

    def __post_init__(self) -> None:
        require_count("--top", self.top, 1)
        require_count("--seed", self.seed, 0, 2**63 - 1)
        if self.sample != "all":
            require_count("--sample, unless it is 'all',", self.sample, 2)
