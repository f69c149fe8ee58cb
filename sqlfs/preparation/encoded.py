"""The work table that subsets are measured on, and the smaller ones derived from it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from sqlfs.engines.base import Engine
from sqlfs.engines.templates import balanced, bisect_case, comma_list, double, seeded_hash
from sqlfs.preparation.coding import Coding
from sqlfs.preparation.labelled import LabelledRows

Subset = frozenset[int]

_WORD_BITS = 62
_COUNTLESS = 2**63


class Field(NamedTuple):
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
    """Columns w0, w1, ... of packed codes, `label`, and `n`, the rows that a row stands for.

    Used in a `with` block, it is dropped at the block's end.
    """

    engine: Engine
    table: str
    fields: Mapping[int, Field]
    classes: int

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.release(self.table)

    @cached_property
    def _sizes(self) -> list[tuple[int, int, int]]:
        return self.engine.rows(self.engine.sql("preparation/class_sizes", table=self.table))

    @cached_property
    def class_counts(self) -> tuple[int, ...]:
        counts = {label: n for label, n, _ in self._sizes}
        return tuple(counts.get(label, 0) for label in range(self.classes))

    @cached_property
    def stored(self) -> int:
        """The rows that a scan visits."""
        return sum(stored for *_, stored in self._sizes)

    @property
    def rows(self) -> int:
        return sum(self.class_counts)

    @property
    def features(self) -> Subset:
        return frozenset(self.fields)

    def masks(self, subset: Iterable[int]) -> dict[int, int]:
        """For each word that a subset touches, the bits that it groups by."""
        masks: dict[int, int] = {}
        for feature in subset:
            field = self.fields[feature]
            masks[field.word] = masks.get(field.word, 0) | field.mask
        return masks or {0: 0}

    def keys(self, subset: Iterable[int]) -> dict[int, str]:
        """SQL for the masked words."""
        return {word: f"(w{word} & {mask})" for word, mask in sorted(self.masks(subset).items())}

    def groups(self, subset: Iterable[int]) -> int:
        """How many groups a subset could have at most, given rows enough."""
        product = 1
        for feature in subset:
            product = min(product * self.fields[feature].levels, _COUNTLESS)
        return product

    def narrow(self, features: Collection[int], versus: int | None = None) -> "Encoded":
        """Only these features and, with `versus`, two classes: that one (1) and the rest (0)."""
        old = {feature: self.fields[feature] for feature in sorted(features)}
        codes = {f: f"((w{x.word} & {x.mask}) >> {x.shift})" for f, x in old.items()}
        fields = _lay_out({feature: (x.bits, x.levels) for feature, x in old.items()})
        label = "label" if versus is None else f"case when label = {versus} then 1 else 0 end"
        statement = self.engine.sql(
            "preparation/repack", table=self.table, label=label, **_pack(fields, codes)
        )
        classes = self.classes if versus is None else 2
        return Encoded(self.engine, self.engine.materialize(statement), fields, classes)

    def sample(self, rows: int, seed: int) -> "Encoded":
        """About so many rows, taken from the large classes so that the small ones stay whole."""
        quota = _class_quota(self.class_counts, rows)
        shares = [double(min(1, quota / max(count, 1))) for count in self.class_counts]
        words = [f"w{word}" for word in sorted(self.masks(self.fields))]
        return self._derive(
            "preparation/thin",
            words=comma_list(words),
            share=by_label(shares),
            seeded_hash=seeded_hash([*words, "label"], seed),
        )

    def sample_groups(self, subset: Subset, share: float, seed: int) -> "Encoded":
        drawn = seeded_hash(list(self.keys(subset).values()), seed)
        return self._derive("preparation/sample_groups", seeded_hash=drawn, share=double(share))

    def mixed_groups(self, subset: Subset) -> "Encoded":
        keys = self.keys(subset)
        return self._derive(
            "preparation/mixed_groups",
            keys=comma_list(f"{key} as k{word}" for word, key in keys.items()),
            key_names=comma_list(f"k{word}" for word in keys),
            same_group=balanced([f"{key} = k{word}" for word, key in keys.items()], "and"),
        )

    def _derive(self, query: str, **placeholders: object) -> "Encoded":
        statement = self.engine.sql(query, table=self.table, **placeholders)
        return Encoded(self.engine, self.engine.materialize(statement), self.fields, self.classes)


def encode(rows: LabelledRows, codings: Sequence[Coding]) -> Encoded:
    sizes = [(max(coding.size - 1, 1).bit_length(), coding.levels) for coding in codings]
    fields = _lay_out(dict(enumerate(sizes)))
    statement = rows.engine.sql(
        "preparation/encode",
        rows=rows.select({f"v{place}": coding.value for place, coding in enumerate(codings)}),
        joins=" ".join(coding.join for coding in codings if coding.join),
        **_pack(fields, {place: coding.code for place, coding in enumerate(codings)}),
    )
    return Encoded(rows.engine, rows.engine.materialize(statement), fields, len(rows.class_names))


def by_label(values: Sequence[str]) -> str:
    """SQL that picks the value at a row's label."""
    return bisect_case("label", [str(label) for label in range(len(values) - 1)], values)


def _lay_out(sizes: Mapping[int, tuple[int, int]]) -> dict[int, Field]:
    fields = {}
    word = shift = 0
    for feature, (bits, levels) in sizes.items():
        if shift + bits > _WORD_BITS:
            word, shift = word + 1, 0
        fields[feature] = Field(word, shift, bits, levels)
        shift += bits
    return fields


def _pack(fields: Mapping[int, Field], codes: Mapping[int, str]) -> dict[str, str]:
    terms: dict[int, list[str]] = {} if fields else {0: ["cast(0 as bigint)"]}
    for feature, field in fields.items():
        term = f"(cast({codes[feature]} as bigint) * {2**field.shift})"
        terms.setdefault(field.word, []).append(term)
    return {
        "packed": comma_list(f"{balanced(terms[word], '|')} as w{word}" for word in terms),
        "words": comma_list(f"w{word}" for word in terms),
    }


def _class_quota(class_counts: Sequence[int], rows: int) -> float:
    """The most rows that a class may give, if together they are to give `rows`."""
    left = rows
    for place, count in enumerate(sorted(class_counts)):
        quota = left / (len(class_counts) - place)
        if count > quota:
            return quota
        left -= count
    return rows
