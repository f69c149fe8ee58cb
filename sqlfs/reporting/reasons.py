"""Puts what a search found into plain words."""

from collections.abc import Iterator

from sqlfs.measures.inconsistency import Inconsistency
from sqlfs.measures.leaks import leaks_by_value
from sqlfs.options import CountOptions, SearchOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.discretize import Cuts
from sqlfs.preparation.encoded import Encoded, Subset
from sqlfs.progress import FINISHED, TIME_LIMIT, Progress
from sqlfs.reporting.leaks import leak_warnings
from sqlfs.reporting.text import plural
from sqlfs.results import Feature, SubsetScore
from sqlfs.results.features import DROPPED, SELECTED, SKIPPED
from sqlfs.search.selection import Outcome
from sqlfs.search.tradeoff import best_by_size, known_losses


def _more_inconsistent(rows: int) -> str:
    return f"{plural(rows, 'more row')} {'is' if rows == 1 else 'are'} inconsistent"


class Explanation:
    def __init__(
        self,
        dataset: Dataset,
        encoded: Encoded,
        cuts: Cuts,
        outcome: Outcome,
        counting: CountOptions,
        search: SearchOptions,
    ) -> None:
        self._dataset, self._encoded, self._cuts, self._outcome = dataset, encoded, cuts, outcome
        self._counting, self._search = counting, search
        self._names = [profile.name for profile in dataset.usable]
        self._weights = outcome.count.weights
        losses = known_losses(outcome.count, outcome.selected)
        self._rows_lost = {feature: self._weights.rows(loss) for feature, loss in losses.items()}

    def features(self) -> tuple[Feature, ...]:
        places = {name: feature for feature, name in enumerate(self._names)}
        return tuple(
            Feature(each.name, each.kind, SKIPPED, each.skipped)
            if each.skipped
            else self._feature(places[each.name], each.kind)
            for each in self._dataset.profiles
        )

    def best_subsets(self) -> tuple[SubsetScore, ...]:
        outcome, weights = self._outcome, self._weights
        order = {profile.name: place for place, profile in enumerate(self._dataset.profiles)}
        return tuple(
            SubsetScore(
                len(subset),
                sorted((self._names[feature] for feature in subset), key=order.__getitem__),
                weights.rows(count),
                weights.rate(count),
            )
            for subset, count in best_by_size(outcome.count, outcome.selected, self._dataset.kept)
            if len(subset) <= (self._search.max_features or len(subset))
        )

    def proof(self) -> str | None:
        outcome, screening = self._outcome, self._outcome.screening
        if not outcome.lower_bound:
            return None
        held = len(screening.held | self._dataset.kept)
        whose = "kept" if not screening.held else "core and kept" if self._dataset.kept else "core"
        holding = f", holding the {plural(held, f'{whose} column')}" if held else ""
        rise = self._search.allowed_rise
        reach = f"comes within the tolerance ({100 * rise:g}%) of" if rise else "reaches"
        return (
            f"No subset of fewer than {plural(outcome.lower_bound, 'column')} {reach} the "
            f"baseline, among the {plural(len(screening.candidates), 'candidate column')} "
            f"(bins: {self._counting.discretize}){holding}."
        )

    def warnings(self) -> list[str]:
        outcome = self._outcome
        suspects = outcome.screening.candidates.union(outcome.screening.explained_by)
        count = outcome.count
        if not suspects <= count.encoded.features:
            count = Inconsistency(self._encoded, self._weights, Progress())
        by_value = (self._names[feature] for feature in leaks_by_value(count, suspects))
        return [*leak_warnings(self._dataset, by_value), *self._doubts()]

    def _doubts(self) -> Iterator[str]:
        outcome, count = self._outcome, self._outcome.count
        if outcome.stopped != FINISHED:
            why = "reached --time-limit" if outcome.stopped == TIME_LIMIT else "was interrupted"
            yield f"The search {why}: this is the best subset so far."
        elif not outcome.selected:
            yield f"No column was selected: {self._why_nothing()}"
        elif not outcome.passes and self._search.method != "lanzi":
            lost = self._weights.rows(count.of(outcome.selected) - outcome.baseline)
            yield (
                f"--max-features {self._search.max_features} is too few to describe the class as "
                f"well as all candidates do: {_more_inconsistent(lost)}."
            )
        elif count.of(outcome.selected) == count.of(Subset()) and outcome.screening.core:
            yield (
                "The selected columns shift the class shares, but the same class is the largest in "
                "every group, so the rate cannot show it. --class-weight balanced does."
            )

    def _why_nothing(self) -> str:
        if not self._names:
            return "every column was skipped."
        if self._outcome.screening.candidates:
            return "none lowers the inconsistency by more than the tolerance."
        return (
            f"in {plural(self._dataset.rows.count, 'row')}, none tells more about the class than "
            "chance would, alone or with others. For a small table that is free of noise, such as "
            "a truth table, use --no-screen."
        )

    def _feature(self, feature: int, kind: str) -> Feature:
        is_selected = feature in self._outcome.selected
        return Feature(
            name=self._names[feature],
            kind=kind,
            status=SELECTED if is_selected else DROPPED,
            reason=self._why_selected(feature) if is_selected else self._why_dropped(feature),
            cut_points=list(self._cuts[feature]) if feature in self._cuts else None,
            rows_lost=self._rows_lost.get(feature),
        )

    def _why_selected(self, feature: int) -> str:
        outcome, lost = self._outcome, self._rows_lost.get(feature)
        if feature in self._dataset.kept:
            return "kept on request"
        if lost:
            return f"without it, {_more_inconsistent(lost)}"
        if feature in outcome.screening.core:
            return "shifts the class shares beyond chance"
        if feature in outcome.screening.class_cores:
            label = self._dataset.rows.class_names[outcome.screening.class_cores[feature]]
            return f"helps to tell the class {label!r} from the others"
        return "part of the best subset that the search found"

    def _why_dropped(self, feature: int) -> str:
        outcome, screening = self._outcome, self._outcome.screening
        if feature in screening.explained_by:
            return f"adds nothing beyond chance to {self._names[screening.explained_by[feature]]!r}"
        if feature not in screening.candidates:
            return "tells no more about the class than chance would"
        if outcome.stopped != FINISHED or self._search.method == "lanzi":
            return "not part of the best subset that the search found"
        if not outcome.passes:
            return "no room for it under --max-features"
        return "not needed: the selected columns describe the class as well without it"
