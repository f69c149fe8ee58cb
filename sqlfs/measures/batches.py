"""Packs many subsets into few statements, as far as that pays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlfs.engines.templates import comma_list, values_list
from sqlfs.preparation.encoded import Encoded, Subset

_SPARE_WORDS = 3
_MOST_SUBSETS = 1000
# Merging first pays if it leaves few rows, in a hash table that stays in the processor's cache.
_MERGE_GAIN = 8
_MOST_MERGED_ROWS = 60_000


@dataclass(frozen=True)
class Batch:
    encoded: Encoded
    first: int
    """The place of the first subset among all that were asked for."""
    subsets: Sequence[Subset]
    union: Subset

    @property
    def words(self) -> list[int]:
        return sorted(self.encoded.masks(self.union))

    def names(self, prefix: str) -> str:
        return comma_list(f"{prefix}{word}" for word in self.words)

    def masked(self, parts: Sequence[Subset] | None = None) -> str:
        """SQL for the rows keyed by each subset (k0, ...) and by a part of it (s0, ...)."""
        keyed = {"k": self.subsets} | ({} if parts is None else {"s": parts})
        words, masks = self.words, self.encoded.masks
        rows = [
            [place, *(mask.get(word, 0) for mask in map(masks, each) for word in words)]
            for place, each in enumerate(zip(*keyed.values(), strict=True), self.first)
        ]
        return self.encoded.engine.sql(
            "measures/masked",
            source=self._source(),
            masks=values_list(rows),
            mask_names=comma_list(self.names(f"mask_{prefix}") for prefix in keyed),
            keys=comma_list(f"w{w} & mask_{p}{w} as {p}{w}" for p in keyed for w in words),
        )

    def _source(self) -> str:
        encoded = self.encoded
        if len(self.subsets) == 1 or not _merges(encoded, self.union):
            return encoded.table
        keys = encoded.keys(self.union)
        merged = encoded.engine.sql(
            "measures/merged",
            table=encoded.table,
            masked_words=comma_list(f"{key} as w{word}" for word, key in keys.items()),
            words=self.names("w"),
        )
        return f"({merged})"


def batches(encoded: Encoded, subsets: Sequence[Subset]) -> Iterator[Batch]:
    """Runs of neighbouring subsets. Small tables pay for statements, large ones for hash tables."""
    first, union = 0, Subset()
    for place, subset in enumerate(subsets):
        if place > first and not _fits(encoded, union | subset, subset, place - first + 1):
            yield Batch(encoded, first, subsets[first:place], union)
            first, union = place, Subset()
        union |= subset
    if subsets:
        yield Batch(encoded, first, subsets[first:], union)


def _merges(encoded: Encoded, union: Subset) -> bool:
    most = min(encoded.stored // _MERGE_GAIN, _MOST_MERGED_ROWS)
    return encoded.groups(union) * encoded.classes <= most


def _fits(encoded: Encoded, union: Subset, newest: Subset, count: int) -> bool:
    if count > _MOST_SUBSETS:
        return False
    if _merges(encoded, union):
        return True
    # A batch groups by every word that any of its subsets touches.
    if len(encoded.masks(union)) > len(encoded.masks(newest)) + _SPARE_WORDS:
        return False
    cost = encoded.stored + 4 * min(encoded.groups(newest) * encoded.classes, encoded.stored)
    worth_a_statement = encoded.engine.rows_per_statement
    if encoded.stored * _MERGE_GAIN > worth_a_statement and _merges(encoded, newest):
        return False
    return count * cost <= worth_a_statement
