"""Cross-validation: trains and tests a judge on each choice of columns, fold by fold."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sqlfs.arrays import Floats, Mask
from sqlfs.progress import Progress
from sqlfs.results.validation import ALL, MAJORITY, Fold
from sqlfs.validation.judges import Judge, Prediction
from sqlfs.validation.local_sample import LocalSample
from sqlfs.validation.scoring import measure
from sqlfs.validation.significance import five_by_two_tests, interval, mcnemar_test
from sqlfs.validation.splits import TrainTest

Chooser = Callable[[Mask], Mapping[str, Sequence[str]]]
"""Names the columns of each variant, from the training rows alone."""

_PREPARED = 0.1


def cross_validate(
    sample: LocalSample,
    splits: Sequence[TrainTest],
    choose: Chooser,
    judge: Judge,
    seed: int,
    progress: Progress,
) -> tuple[Fold, ...]:
    folds: list[Fold] = []
    hits: dict[str, list[Mask]] = {}
    for number, split in enumerate(splits, 1):

        def report(doing: str, part: float, number: int = number) -> None:
            share = _PREPARED + 0.85 * (number - 1 + part) / len(splits)
            progress.report(f"Fold {number} of {len(splits)}: {doing}", share)

        report("selecting", 0)
        variants = {ALL: sample.names, **choose(split.train), MAJORITY: []}
        report("judging", 0.4)
        known: dict[frozenset[str], tuple[Fold, Mask]] = {}
        for variant, names in variants.items():
            chosen = frozenset(names)
            if chosen not in known:
                known[chosen] = _try(sample, split, chosen, judge, seed + number)
            fold, right = known[chosen]
            folds.append(replace(fold, fold=number, variant=variant))
            hits.setdefault(variant, []).append(right)
    test_ratio = sum(s.test.sum() for s in splits) / sum(s.train.sum() for s in splits)
    overall = {name: _overall(sample, folds, hits, name, test_ratio) for name in hits}
    return tuple(replace(fold, **overall[fold.variant]) for fold in folds)


def _try(
    sample: LocalSample, split: TrainTest, names: frozenset[str], judge: Judge, seed: int
) -> tuple[Fold, Mask]:
    """The figures of one choice of columns, and which test rows it got right."""
    from threadpoolctl import threadpool_limits

    examples = sample.examples(names)
    train, test = examples.take(split.train), examples.take(split.test)
    if names and np.ptp(train.targets):
        # On a sample, threads gain little, and they lose a great deal on a busy machine.
        with threadpool_limits(1):
            prediction = judge(train, test.values, seed)
    else:
        prediction = Prediction(np.tile(train.floor, (len(test), 1)), nodes=1)
    floor, estimates, votes = train.floor, prediction.estimates, prediction.votes
    if train.n_classes:
        # A class that the model ruled out or never saw must cost much, but not infinitely much.
        is_unseen = np.bincount(train.labels, minlength=train.n_classes) == 0
        least = np.where(is_unseen, floor, floor / (len(train) + 1))
        floor, estimates = (_restored(each, sample) for each in (floor, estimates.clip(least)))
        test = replace(test, weights=test.weights / sample.shares[test.labels])
    is_distorted = np.ptp(sample.shares) > 0
    guesses = (estimates if votes is None or is_distorted else votes).argmax(axis=1)
    figures: dict[str, Any] = measure(test, estimates, guesses, floor)
    columns = [name for name in sample.names if name in names]
    return Fold(0, "", nodes=prediction.nodes, columns=columns, **figures), guesses == test.targets


def _restored(shares: Floats, sample: LocalSample) -> Floats:
    """Prior correction: class shares as in the table, from a sample that favours rare classes."""
    odds = shares / sample.shares
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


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
    if sample.rows.n_classes:
        gaps = [(a.accuracy or 0) - (b.accuracy or 0) for a, b in zip(own, whole, strict=True)]
    if sample.times is None:
        figures["p_value"], figures["f_p_value"] = five_by_two_tests(gaps)
    elif sample.rows.n_classes:
        figures["p_value"] = mcnemar_test(np.concatenate(hits[variant]), np.concatenate(hits[ALL]))
    return figures
