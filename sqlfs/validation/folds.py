"""Cross-validation: trains and tests a judge on each choice of columns, fold by fold."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sqlfs.arrays import Mask
from sqlfs.progress import Progress
from sqlfs.results.validation import ALL, MAJORITY, Fold
from sqlfs.threads import helping, one_thread
from sqlfs.validation.judges import Judge
from sqlfs.validation.local_sample import LocalSample
from sqlfs.validation.significance import five_by_two_tests, interval, mcnemar_test
from sqlfs.validation.splits import TrainTest, tested_ratio
from sqlfs.validation.trials import Trials, Waiting

Chooser = Callable[[Mask], Mapping[str, Sequence[str]]]
"""Names the columns of each variant, from the training rows alone."""


def cross_validate(
    sample: LocalSample,
    splits: Sequence[TrainTest],
    choose: Chooser,
    judge: Judge,
    seed: int,
    progress: Progress,
    helpers: int = 0,
) -> tuple[Fold, ...]:
    """So many other threads train judges, while this one chooses the later folds' columns."""
    waiting = list[tuple[int, str, Waiting]]()

    def report(doing: str, folds_done: float, start: float) -> None:
        share = start + 0.42 * folds_done / len(splits)
        progress.report(f"Fold {int(folds_done) + 1} of {len(splits)}: {doing}", share)

    # On a sample, a judge's own threads gain little, and they lose a great deal on a busy machine.
    with one_thread(), helping(helpers) as start:
        trials = Trials(sample, splits, judge, seed + 1, start, progress)
        for at, split in enumerate(splits):
            report("selecting", at, 0.1)
            trials.begin(at, sample.names)
            named = {ALL: sample.names, **choose(split.train), MAJORITY: []}
            waiting += [(at + 1, variant, trials.begin(at, own)) for variant, own in named.items()]
        begun = trials.begun.values()
        # From the last, which the helpers reach last.
        for done, wait in enumerate(reversed(begun) if helpers else begun):
            report("judging", len(splits) * done / len(begun), 0.52)
            wait()
    folds, hits = [], defaultdict[str, list[Mask]](list)
    for number, variant, wait in waiting:
        fold, right = wait()
        folds.append(replace(fold, fold=number, variant=variant))
        hits[variant].append(right)
    overall = {name: _overall(sample, folds, hits, name, tested_ratio(splits)) for name in hits}
    return tuple(replace(fold, **overall[fold.variant]) for fold in folds)


def _overall(
    sample: LocalSample,
    folds: list[Fold],
    hits: dict[str, list[Mask]],
    variant: str,
    test_ratio: float,
) -> dict[str, Any]:
    own, whole = ([fold for fold in folds if fold.variant == name] for name in (variant, ALL))
    figures: dict[str, Any] = {}
    figures["d2_low"], figures["d2_high"] = interval([f.standing for f in own], test_ratio)
    if variant == ALL:
        return figures
    gaps = [a.standing - b.standing for a, b in zip(own, whole, strict=True)]
    figures["difference_low"], figures["difference_high"] = interval(gaps, test_ratio)
    areas = [(a.auc, b.auc) for a, b in zip(own, whole, strict=True)]
    area_gaps = [a - b for a, b in areas if a is not None and b is not None]
    figures["auc_difference_low"], figures["auc_difference_high"] = interval(area_gaps, test_ratio)
    if sample.rows.n_classes:
        gaps = [(a.accuracy or 0) - (b.accuracy or 0) for a, b in zip(own, whole, strict=True)]
    if sample.times is None:
        figures["p_value"], figures["f_p_value"] = five_by_two_tests(gaps)
    elif sample.rows.n_classes:
        figures["p_value"] = mcnemar_test(np.concatenate(hits[variant]), np.concatenate(hits[ALL]))
    return figures
