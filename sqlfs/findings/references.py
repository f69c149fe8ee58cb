"""What a later check must know of a run's rows besides the effects. It takes no further scan."""

from collections.abc import Iterator, Sequence

import numpy as np

from sqlfs.model.rows import Rows
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample import Sample
from sqlfs.results.features import Reference
from sqlfs.results.model import Model


def references(
    dataset: Dataset, rows: Rows, indices: Sequence[int], model: Model
) -> Iterator[Reference]:
    """For the column of each of some inputs."""
    sample, size = rows.sample, _cluster_rows(rows.sample, dataset.rows.count)
    axes = [axis for lookup in model.lookups for axis in lookup.axes]
    for index in indices:
        profile, labels = dataset.usable[sample.inputs[index].feature], sample.labels.get(index)
        name, (mark, sign) = profile.name, profile.writing
        own = (axis.values for axis in axes if axis.name == name and axis.values)
        listed = max((len(values) - (None in values) for values in own), default=0)
        drawn = len(rows.distinct(index)[0] if labels is None else labels)
        # A key that was learnt from all rows has more values in the model than in the sample.
        seen = dataset.rows.count if listed > drawn else sample.rows
        unlisted = labels if labels and listed < drawn else []
        yield Reference(name, unlisted, seen, size, mark, sign or profile.column.sign)


def _cluster_rows(sample: Sample, count: int) -> float:
    """How many rows an average row's cluster has in the table (Kish's design effect)."""
    others = float(np.bincount(sample.clusters)[sample.clusters].mean() - 1)
    # Copies are drawn together, and the rows of a group one by one.
    return 1 + others * (1 if sample.groups is None else max(count / sample.rows, 1))
