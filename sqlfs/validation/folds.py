"""Cross-validation: trains and tests a judge on each choice of columns, fold by fold."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from sqlfs.arrays import Floats, Mask
from sqlfs.progress import Progress
from sqlfs.results.validation import ALL, MAJORITY, Fold
from sqlfs.threads import helping, one_thread
from sqlfs.validation.examples import Examples
from sqlfs.validation.judges import Judge, Prediction
from sqlfs.validation.local_sample import LocalSample
from sqlfs.validation.scoring import measure
from sqlfs.validation.significance import five_by_two_tests, interval, mcnemar_test
from sqlfs.validation.splits import TrainTest, tested_ratio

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
    everything, chosen = frozenset(sample.names), list[dict[str, frozenset[str]]]()
    examples, started = cache(sample.examples), {}

    def report(doing: str, folds_done: float, start: float) -> None:
        share = start + 0.42 * folds_done / len(splits)
        progress.report(f"Fold {int(folds_done) + 1} of {len(splits)}: {doing}", share)

    # On a sample, a judge's own threads gain little, and they lose a great deal on a busy machine.
    with one_thread(), helping(helpers) as start:

        def begin(number: int, names: frozenset[str]) -> None:
            if (number, names) not in started:
                given = examples(names), sample.shares, splits[number - 1], judge, seed + number
                started[number, names] = start(partial(try_columns, *given))

        for number, split in enumerate(splits, 1):
            report("selecting", number - 1, 0.1)
            begin(number, everything)
            named = {ALL: everything, **choose(split.train), MAJORITY: []}
            chosen.append({variant: frozenset(names) for variant, names in named.items()})
            for names in chosen[-1].values():
                begin(number, names)
        tried: dict[tuple[int, frozenset[str]], tuple[Fold, Mask]] = {}
        # From the last, which the helpers reach last.
        for key in reversed(started) if helpers else started:
            report("judging", len(splits) * len(tried) / len(started), 0.52)
            tried[key] = started[key]()
    folds, hits = [], defaultdict[str, list[Mask]](list)
    for number, variants in enumerate(chosen, 1):
        for variant, names in variants.items():
            (fold, right), columns = tried[number, names], [n for n in sample.names if n in names]
            folds.append(replace(fold, fold=number, variant=variant, columns=columns))
            hits[variant].append(right)
    overall = {name: _overall(sample, folds, hits, name, tested_ratio(splits)) for name in hits}
    return tuple(replace(fold, **overall[fold.variant]) for fold in folds)


def try_columns(
    examples: Examples, drawn: Floats, split: TrainTest, judge: Judge, seed: int
) -> tuple[Fold, Mask]:
    """The figures of some columns, and which test rows they got right.

    `drawn` is the share of each class that is in the sample.
    """
    train, test = examples.take(split.train), examples.take(split.test)
    if examples.values.size and train.varies:
        prediction = judge(train, test.values, seed)
    else:
        prediction = Prediction(np.tile(train.floor, (len(test), 1)), nodes=1)
    floor, estimates, votes = train.floor, prediction.estimates, prediction.votes
    if train.n_classes:
        # A class that the model ruled out or never saw must cost much, but not infinitely much.
        is_unseen = np.bincount(train.labels, minlength=train.n_classes) == 0
        least = np.where(is_unseen, floor, floor / (len(train) + 1))
        floor, estimates = (_restored(each, drawn) for each in (floor, estimates.clip(least)))
        test = replace(test, weights=test.weights / drawn[test.labels])
    is_distorted = np.ptp(drawn) > 0
    guesses = (estimates if votes is None or is_distorted else votes).argmax(axis=1)
    figures: dict[str, Any] = measure(test, estimates, guesses, floor)
    return Fold(0, "", nodes=prediction.nodes, columns=[], **figures), guesses == test.targets


def _restored(shares: Floats, drawn: Floats) -> Floats:
    """Prior correction: class shares as in the table, from a sample that favours rare classes."""
    odds = shares / drawn
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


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
