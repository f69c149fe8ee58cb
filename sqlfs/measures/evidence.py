"""How much better a subset's groups predict the classes than the overall class shares do.

Unlike the inconsistency count, the evidence falls when a column only splinters the groups, and
rises when a column shifts the class shares without changing any majority.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sqlfs.engines.base import Arrays
from sqlfs.measures.batches import batches
from sqlfs.preparation.encoded import Encoded, Subset
from sqlfs.progress import Progress

# Light priors suit nearly pure groups, heavy ones faint signals; a subset gets its best.
_PRIOR_WEIGHTS = (0.5, 2.0, 8.0, 32.0, 128.0)


class Evidence:
    """The log Bayes factor of a Dirichlet-multinomial in each group, in nats."""

    def __init__(self, encoded: Encoded, progress: Progress) -> None:
        self.encoded = encoded
        self._progress = progress
        self._known: dict[Subset, float] = {Subset(): 0.0}
        counts = [count for count in encoded.class_counts if count]
        self._by_shares_alone = sum(count * math.log(count / encoded.rows) for count in counts)
        # The last share is that of label -1, which stands for all classes together.
        self._shares = np.array([*encoded.class_counts, encoded.rows]) / encoded.rows

    def __call__(self, subsets: Sequence[Subset]) -> list[float]:
        engine = self.encoded.engine
        new = [subset for subset in dict.fromkeys(subsets) if subset not in self._known]
        for batch in batches(self.encoded, new):
            self._progress.check_time()
            statement = engine.sql("measures/tallies", **batch.keyed(keys=batch.subsets))
            scores = self._score(engine.arrays(statement))[batch.first :]
            self._known |= zip(batch.subsets, scores.tolist(), strict=True)
        return [self._known[subset] for subset in subsets]

    def _score(self, tallies: Arrays) -> NDArray[Any]:
        # Sorted, because the order of a floating-point sum shows in its last digits.
        order = np.lexsort((tallies["n"], tallies["label"], tallies["subset"]))
        subset, label, n, frequency = (
            tallies[name][order].astype(np.int64) for name in ("subset", "label", "n", "frequency")
        )
        signed = np.where(label < 0, -frequency, frequency)
        _, first, again = np.unique(
            n * len(self._shares) + label + 1, return_index=True, return_inverse=True
        )
        counts, shares = n[first].tolist(), self._shares[label[first]].tolist()
        by_prior = []
        for weight in _PRIOR_WEIGHTS:
            terms = [
                math.lgamma(count + weight * share) - math.lgamma(weight * share)
                for count, share in zip(counts, shares, strict=True)
            ]
            by_prior.append(np.bincount(subset, signed * np.array(terms)[again]))
        return np.max(by_prior, axis=0) - self._by_shares_alone  # type: ignore[no-any-return]
