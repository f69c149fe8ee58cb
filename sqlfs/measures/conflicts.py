"""Pairs of rows that a subset must tell apart to be as consistent as all columns."""

from sqlfs.engines.templates import balanced, comma_list
from sqlfs.measures.inconsistency import Weights
from sqlfs.preparation.encoded import Encoded, Subset

_MAX_PER_SUBSET = 100


class Conflicts:
    def __init__(self, encoded: Encoded, weights: Weights) -> None:
        self._encoded = encoded
        self._words = sorted(encoded.masks(encoded.features))
        statement = encoded.engine.sql(
            "measures/sole_majorities",
            table=encoded.table,
            words=comma_list(f"w{word}" for word in self._words),
            weight=weights.sql,
        )
        self._majorities = encoded.engine.materialize(statement)

    def __call__(self, subset: Subset) -> list[Subset]:
        """For some pairs that this subset merges, the columns in which they differ."""
        engine, words = self._encoded.engine, self._words
        statement = engine.sql(
            "measures/conflicts",
            table=self._majorities,
            keys=comma_list(self._encoded.keys(subset).values()),
            order=comma_list(f"w{word} asc" for word in words),
            previous=comma_list(f"lag(w{word}) over alike as p{word}" for word in words),
            differences=comma_list(f"(w{w} | p{w}) - (w{w} & p{w}) as d{w}" for w in words),
            names=comma_list(f"d{word} asc" for word in words),
            distance=balanced([f"cast(bit_count(d{word}) as integer)" for word in words], "+"),
            most=_MAX_PER_SUBSET,
        )
        fields = [(f, field) for f, its in self._encoded.fields.items() for field in its]
        return [
            Subset(f for f, field in fields if differences[words.index(field.word)] & field.mask)
            for differences in engine.rows(statement)
        ]
