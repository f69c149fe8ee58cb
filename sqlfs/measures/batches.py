"""Packs many subsets into few statements, as far as that pays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlfs.engines.templates import comma_list, values_list
from sqlfs.preparation.encoded import Encoded, Subset

_SPARE_WORDS = 3
_MAX_SUBSETS = 1000
# A batch first merges the rows that agree in all its columns, if that leaves this many times fewer
# rows, and few enough for their hash table to stay in the processor's cache.
_MERGE_GAIN = 8
_MAX_MERGED_ROWS = 60_000


@dataclass(frozen=True)
class Batch:
    encoded: Encoded
    first: int
    """The index of the first subset among all that were asked for."""
    subsets: Sequence[Subset]
    union: Subset

    def keyed(self, keys: Sequence[Subset]) -> dict[str, str]:
        """Placeholders for a query that groups by each of these subsets: `masked` and `keys`."""
        words = sorted(self.encoded.masks(self.union))
        masks = enumerate(map(self.encoded.masks, keys), self.first)
        masked = self.encoded.engine.sql(
            "measures/masked",
            source=self._source(),
            masks=values_list([at, *(own.get(word, 0) for word in words)] for at, own in masks),
            mask_names=comma_list(f"mask{word}" for word in words),
            keys=comma_list(f"w{word} & mask{word} as key{word}" for word in words),
        )
        return {"masked": masked, "keys": comma_list(f"key{word}" for word in words)}

    def _source(self) -> str:
        encoded = self.encoded
        if len(self.subsets) == 1 or not _merges(encoded, self.union):
            return encoded.table
        masks = encoded.masks(self.union)
        merged = encoded.engine.sql(
            "measures/merged",
            table=encoded.table,
            masked_words=comma_list(f"w{word} & {mask} as w{word}" for word, mask in masks.items()),
            words=comma_list(f"w{word}" for word in masks),
        )
        return f"({merged})"


def batches(encoded: Encoded, subsets: Sequence[Subset]) -> Iterator[Batch]:
    """Runs of neighbouring subsets. Small tables pay for statements, large ones for hash tables."""
    first, union = 0, Subset()
    for index, subset in enumerate(subsets):
        if index > first and not _fits(encoded, union | subset, subset, index - first + 1):
            yield Batch(encoded, first, subsets[first:index], union)
            first, union = index, Subset()
        union |= subset
    if subsets:
        yield Batch(encoded, first, subsets[first:], union)


def _merges(encoded: Encoded, union: Subset) -> bool:
    most = min(encoded.stored // _MERGE_GAIN, _MAX_MERGED_ROWS)
    return encoded.groups(union) * encoded.labels <= most


def _fits(encoded: Encoded, union: Subset, newest: Subset, count: int) -> bool:
    if count > _MAX_SUBSETS:
        return False
    if _merges(encoded, union):
        return True
    # A batch groups by every word that any of its subsets touches.
    if len(encoded.masks(union)) > len(encoded.masks(newest)) + _SPARE_WORDS:
        return False
    cost = encoded.stored + 4 * min(encoded.groups(newest) * encoded.labels, encoded.stored)
    worth_a_statement = encoded.engine.rows_per_statement
    if encoded.stored * _MERGE_GAIN > worth_a_statement and _merges(encoded, newest):
        return False
    return count * cost <= worth_a_statement
