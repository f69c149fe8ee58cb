"""The rows that have a target, and the ways to scan many of their columns at once."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, TypeVar

from sqlfs.engines.base import Engine, Row
from sqlfs.engines.templates import aliased, comma_list, union_all
from sqlfs.results.base import CLASSIFICATION, COUNTS, REGRESSION, SURVIVAL

T = TypeVar("T")

_TALL_ROWS = 100_000
_SHORT_LABEL_CLASSES = 32
# Such a table is scanned in two halves, so that two threads share it. A smaller one does not repay
# planning two scans, and a larger one has several row groups anyway.
_ROWS_TO_HALVE = range(20_000, 2**21)


def chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def per_statement(columns: int, *, stacked: bool = False) -> int:
    """Wide statements are slow to plan, but each statement also pays for the table's width."""
    return max(250, (14 if stacked else 7) * math.isqrt(columns))


@dataclass(frozen=True)
class LabelledRows:
    engine: Engine
    relation: str
    row_number: str | None = None
    arrays: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """These three are as in `Table`."""
    label: str = "0"
    """SQL for a row's class, as an index into `class_names`. For a numeric target, its stratum."""
    has_label: str = "true"
    is_all_labelled: bool = False
    """Whether `has_label` holds in every row, so that a scan need not read the target."""
    class_names: tuple[str, ...] = ()
    class_counts: tuple[int, ...] = ()
    """The rows that each class stands for."""
    stored: int = 0
    """The rows that a scan visits, which is `count` unless they have frequencies."""
    unlabelled: int = 0
    number: str | None = None
    """SQL for a numeric target, as a DOUBLE."""
    exposure: str | None = None
    """SQL for the exposure of a count, as a DOUBLE above 0."""
    event: str | None = None
    """SQL for a DOUBLE: 1 if the event happened at the target's time, and 0 if it was censored."""
    frequency: str = "1"
    """SQL for how many rows a row stands for."""
    mass: str = "1"
    """SQL for a BIGINT in proportion to a row's frequency times its weight."""
    warnings: tuple[str, ...] = ()
    """What is doubtful about the labels."""

    @property
    def count(self) -> int:
        return sum(self.class_counts)

    @property
    def companion(self) -> str | None:
        """The exposure or the event. A target that has one has no inconsistency rate."""
        return self.exposure or self.event

    @property
    def task(self) -> str:
        if self.companion:
            return SURVIVAL if self.event else COUNTS
        return REGRESSION if self.number else CLASSIFICATION

    def head(self, count: int) -> "LabelledRows":
        """Any so many of the table's rows."""
        first = self.engine.sql("preparation/head", table=self.relation, count=count)
        return replace(self, relation=f"({first}) as head", row_number=None, stored=count)

    def select(self, values: Mapping[str, str]) -> str:
        """A query for `label` and the given expressions, each under its key as a name."""
        if not (self.row_number and self.stored in _ROWS_TO_HALVE):
            return self._select(self.relation, values)
        halves = self.engine.sql(
            "preparation/halves", table=self.relation, number=self.row_number, half=self.stored // 2
        )
        return self._select(f"({halves})", values)

    def _select(self, table: str, values: Mapping[str, str]) -> str:
        return self.engine.sql(
            "preparation/labelled_rows",
            table=table,
            values=aliased({**values, "label": self.label}),
            has_label="true" if self.is_all_labelled else self.has_label,
        )

    def aggregate(self, values: Sequence[str], aggregates: Sequence[str]) -> list[Row]:
        """For each expression, the aggregates, in which `{0}` stands for it."""
        return self.aggregate_each([(value, aggregates) for value in values])

    def aggregate_each(self, asked: Sequence[tuple[str, Sequence[str]]]) -> list[Row]:
        """As `aggregate`, where each expression comes with aggregates of its own."""
        answers: list[Row] = []
        for chunk in chunks(asked, per_statement(len(asked))):
            calls = (each.format(f"v{at}") for at, (_, own) in enumerate(chunk) for each in own)
            statement = self.engine.sql(
                "preparation/aggregates",
                aggregates=comma_list(calls),
                rows=self.select({f"v{at}": value for at, (value, _) in enumerate(chunk)}),
            )
            found = iter(self.engine.rows(statement)[0])
            answers += [tuple(islice(found, len(own))) for _, own in chunk]
        return answers

    def count_values(self, value: str, most: int) -> tuple[dict[Any, int], dict[Any, int], int]:
        """For each value in sorted order, the rows stood for and stored; then those without one."""
        rows = self.select({"value": value, "frequency": self.frequency})
        found = self.engine.rows(self.engine.sql("preparation/class_counts", rows=rows, most=most))
        known = sorted(each for each in found if each[0] is not None)
        unlabelled = sum(n for each, n, _ in found if each is None)
        return {each: n for each, n, _ in known}, {each: n for each, _, n in known}, unlabelled

    def over_stacks(
        self, query: str, values: Mapping[int, str], **placeholders: object
    ) -> list[str]:
        """Statements that run a query over expressions of one type, laid end to end by feature."""
        tall = self.stored >= _TALL_ROWS and len(self.class_names) <= _SHORT_LABEL_CLASSES
        statements, size = [], 16 if tall else per_statement(len(values), stacked=True)
        for chunk in chunks(list(values.items()), size):
            stacks = [self._stack_one(*each) for each in chunk] if tall else [self._unpivot(chunk)]
            parts = [self.engine.sql(query, stack=stack, **placeholders) for stack in stacks]
            statements.append(union_all(parts))
        return statements

    def fetch_stacked(
        self, query: str, values: Mapping[int, str], **placeholders: object
    ) -> list[Row]:
        statements = self.over_stacks(query, values, **placeholders)
        return [row for statement in statements for row in self.engine.rows(statement)]

    def _stack_one(self, feature: int, value: str) -> str:
        rows = self._select(self.relation, {"value": value, "frequency": self.frequency})
        return self.engine.sql("preparation/stack_one", feature=feature, rows=rows)

    def _unpivot(self, values: Sequence[tuple[int, str]]) -> str:
        quote, named = self.engine.quote, {f"v{feature}": value for feature, value in values}
        return self.engine.sql(
            "preparation/stack_by_unpivot",
            rows=self.select(named | {"frequency": self.frequency}),
            columns=comma_list(f"v{feature} as {quote(str(feature))}" for feature, _ in values),
        )
