"""The work table that subsets are measured on, and the smaller ones derived from it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from sqlfs.engines.base import Engine
from sqlfs.engines.templates import aliased, balanced, bisect_case, comma_list, double, seeded_hash
from sqlfs.preparation.coding import Coding
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.profile import COUNTED_VALUES, Profile

Subset = frozenset[int]

TARGET_STEPS = 2**32
"""A numeric target is stored in so many steps of its range."""
_WORD_BITS = 62
_COUNTLESS = 2**63
# A group in a hash table takes as much memory as so many rows of the work table.
_ROWS_PER_MEAN = 4


class BitField(NamedTuple):
    """Where a feature's code lies in the packed words."""

    word: int
    shift: int
    bits: int
    levels: int

    @property
    def mask(self) -> int:
        return ((1 << self.bits) - 1) << self.shift


@dataclass(frozen=True)
class Encoded:
    """Columns w0, w1, ... of packed codes, `label`, and `n`, the mass that a row stands for."""

    engine: Engine
    table: str
    fields: Mapping[int, tuple[BitField, ...]]
    """One for a feature; several for a family."""
    classes: int
    """0 for a numeric target."""
    hidden_squares: float = 0
    """Where a label is the mean of the rows that were merged: their sum of squares around it."""

    @cached_property
    def _sizes(self) -> list[tuple[int, int, int]]:
        label = "label" if self.classes else "0"
        statement = self.engine.sql("preparation/class_sizes", table=self.table, label=label)
        return self.engine.rows(statement)

    @cached_property
    def class_masses(self) -> tuple[int, ...]:
        counts = {label: n for label, n, _ in self._sizes}
        return tuple(counts.get(label, 0) for label in range(self.classes or 1))

    @cached_property
    def stored(self) -> int:
        """The rows that a scan visits."""
        return sum(stored for *_, stored in self._sizes)

    @property
    def labels(self) -> int:
        """How many different labels one group could have at most."""
        return self.classes or self.stored

    @property
    def features(self) -> Subset:
        return frozenset(self.fields)

    def masks(self, subset: Iterable[int]) -> dict[int, int]:
        """For each word that a subset touches, the bits that it groups by."""
        masks: dict[int, int] = {}
        for field in (field for feature in subset for field in self.fields[feature]):
            masks[field.word] = masks.get(field.word, 0) | field.mask
        return masks or {0: 0}

    def keys(self, subset: Iterable[int]) -> dict[int, str]:
        """SQL for the masked words."""
        return {word: f"(w{word} & {mask})" for word, mask in sorted(self.masks(subset).items())}

    def groups(self, subset: Iterable[int]) -> int:
        """How many groups a subset could have at most, given rows enough."""
        product = 1
        for field in (field for feature in subset for field in self.fields[feature]):
            product = min(product * field.levels, _COUNTLESS)
        return product

    def count_groups(self, subset: Subset) -> int:
        keys = aliased({f"k{word}": key for word, key in self.keys(subset).items()})
        statement = self.engine.sql("preparation/group_count", table=self.table, keys=keys)
        return int(self.engine.rows(statement)[0][0])

    def sample_groups(self, subset: Subset, share: float, seed: int) -> "Encoded":
        """A sample that keeps or drops each group whole."""
        drawn = seeded_hash(list(self.keys(subset).values()), seed)
        return self._derive(self.engine.select("*", self.table, f"{drawn} < {double(share)}"))

    def merged(self, members: Mapping[int, Sequence[int]]) -> "Encoded":
        """The same table, with the fields of each unit's members as one."""
        fields = {
            unit: tuple(field for feature in features for field in self.fields[feature])
            for unit, features in members.items()
            if features[0] in self.fields
        }
        return replace(self, fields=fields)

    def mixed_groups(self, subset: Subset) -> "Encoded":
        keys = self.keys(subset)
        statement = self.engine.sql(
            "preparation/mixed_groups",
            table=self.table,
            keys=comma_list(f"{key} as k{word}" for word, key in keys.items()),
            key_names=comma_list(f"k{word}" for word in keys),
            same_group=balanced([f"{key} = k{word}" for word, key in keys.items()], "and"),
        )
        return self._derive(statement)

    def _derive(self, statement: str) -> "Encoded":
        return replace(self, table=self.engine.materialize(statement))


def encode(rows: LabelledRows, codings: Mapping[int, Coding], number: Profile | None) -> Encoded:
    """`codings` is by feature, in the order in which they were made."""
    fields = lay_out({f: (max(c.size - 1, 1).bit_length(), c.levels) for f, c in codings.items()})
    values = {f"v{index}": coding.value for index, coding in enumerate(codings.values())}
    target = rows.label
    if number:
        low, high = number.low / 2, number.high / 2
        share = f"({rows.number} / 2 - {double(low)}) / {double(high - low)}"
        target = f"cast(floor({share} * {TARGET_STEPS} + 0.5e0) as bigint)"
    words = _pack(fields, {feature: coding.code for feature, coding in codings.items()})
    statement = rows.engine.sql(
        "preparation/encode",
        rows=replace(rows, label=target).select(values | {"mass": rows.mass}),
        joins=" ".join(coding.join for coding in codings.values() if coding.join),
        packed=aliased(words),
    )
    engine, names, packed = rows.engine, comma_list(words), f"({statement}) as packed"
    groups = math.prod(coding.levels for coding in codings.values())
    if has_means := bool(number) and groups * _ROWS_PER_MEAN <= rows.stored:
        statement = engine.sql("preparation/means", table=packed, words=names)
    # Hardly any rows are equal in a target of very many values.
    elif not number or number.distinct <= COUNTED_VALUES:
        statement = engine.sql("measures/merged", table=packed, masked_words=names, words=names)
    table, classes = engine.materialize(statement), 0 if number else len(rows.class_names)
    hidden = engine.rows(engine.select("sum(squares)", table))[0][0] if has_means else 0
    return Encoded(engine, table, {f: (field,) for f, field in fields.items()}, classes, hidden)


def by_label(values: Sequence[str]) -> str:
    """SQL that picks the value at a row's label."""
    return bisect_case("label", [str(label) for label in range(len(values) - 1)], values)


def lay_out(sizes: Mapping[int, tuple[int, int]]) -> dict[int, BitField]:
    fields = {}
    word = shift = 0
    for feature, (bits, levels) in sizes.items():
        if shift + bits > _WORD_BITS:
            word, shift = word + 1, 0
        fields[feature] = BitField(word, shift, bits, levels)
        shift += bits
    return fields


def _pack(fields: Mapping[int, BitField], codes: Mapping[int, str]) -> dict[str, str]:
    terms: dict[int, list[str]] = {} if fields else {0: ["cast(0 as bigint)"]}
    for feature, field in fields.items():
        term = f"(cast({codes[feature]} as bigint) * {2**field.shift})"
        terms.setdefault(field.word, []).append(term)
    return {f"w{word}": balanced(own, "|") for word, own in terms.items()}
