"""Writes a model as a query that needs neither sqlfs nor the results tables."""

import math
from collections.abc import Collection, Mapping, Sequence

from sqlfs.engines.base import Arrays
from sqlfs.engines.duckdb.lists import list_constant
from sqlfs.engines.standard import StandardSQL, harmless_name
from sqlfs.engines.table import unused_name
from sqlfs.engines.templates import aliased, balanced, comma_list
from sqlfs.measures.points import RelationOf
from sqlfs.results.base import COUNTS
from sqlfs.results.model import LOG, LOGIT, Model
from sqlfs.store.reading import Reader

# More columns of probabilities would bury the table's own.
_MAX_PROBABILITIES = 20
# The limit keeps a rate finite, also when it is multiplied by an exposure.
_MAX_POWER = 600


class Prediction:
    def __init__(
        self, reader: Reader, task: str, exposure: str | None, taken: Collection[str]
    ) -> None:
        """`exposure` is SQL over the rows, if they have one. Only counts use it."""
        self._reader, self._engine, self._model = reader, reader.dialect, reader.model
        self._is_standard = isinstance(self._engine, StandardSQL)
        self._values = reader.values | {"exposure": exposure or "null"}
        self._steps: list[dict[str, str]] = []
        """From the sums to the outputs. Each adds columns that the next may use."""
        self.warnings = list(reader.warnings)
        self.outputs: dict[str, str] = {}
        """By name, the SQL of each column that it adds."""
        if not self._model.classes:
            outputs = self._of_number(task, exposure)
        elif len(self._model.classes) <= _MAX_PROBABILITIES:
            outputs = self._of_few_classes()
        elif self._is_standard:
            outputs = self._of_many_classes_without_lists()
        else:
            outputs = self._of_many_classes()
        for wanted, sql in outputs:
            name = unused_name(wanted, [*taken, *self.outputs])
            self.outputs[name] = sql
            if name != wanted:
                self.warnings.append(f"The name {wanted!r} is taken, so the model's is {name!r}.")

    def _of_number(self, task: str, exposure: str | None) -> list[tuple[str, str]]:
        double, exp, number = self._engine.double, self._engine.exp, "s0"
        if self._model.link == LOG:
            number = exp(f"least(s0, {_MAX_POWER})")
        elif self._model.link == LOGIT:
            number = f"(1 / (1 + {exp(f'least(-s0, {_MAX_POWER})')}))"
        elif isinstance(self._engine, StandardSQL):
            number = self._engine.as_double(number)
        for clip, bound in (("greatest", self._model.low), ("least", self._model.high)):
            number = number if bound is None else f"{clip}({number}, {double(bound)})"
        if task != COUNTS:
            return [("prediction", number)]
        expected = ("prediction", f"case when exposure >= 0 then {number} * exposure end")
        return [("rate", number), expected] if exposure else [("rate", number)]

    def _of_few_classes(self) -> list[tuple[str, str]]:
        """With a column for each class, which is several times faster than a list."""
        model, scores, double = self._model, self._scores(), self._engine.double
        shares = self._softmax(scores)
        merits = scores
        if model.class_weights:
            merits = [*map("{} * {}".format, shares, map(double, model.class_weights))]
        # The first class that no later one beats.
        *labels, last = map(self._engine.literal, model.classes)
        cases = " ".join(
            f"when {merits[at]} >= {_greatest(merits[at + 1 :])} then {label}"
            for at, label in enumerate(labels)
        )
        # A name cannot hold a NUL.
        names = ["probability_" + name.replace("\0", "") for name in model.classes]
        names = [*map(harmless_name, names)] if self._is_standard else names
        prediction = f"case {cases} else {last} end" if labels else last
        return [("prediction", prediction), *zip(names, shares, strict=True)]

    def _scores(self, offsets: Sequence[float] = ()) -> list[str]:
        """A column for each class, with its points and its offset, if there are any."""
        double, scores = self._engine.double, self._sums()
        if loadings := self._model.loadings:
            products = (map("{} * {}".format, map(double, own), scores) for own in loadings)
            scores = [" + ".join(own) for own in products]
        if offsets:
            scores = [*map("{} + {}".format, scores, map(double, offsets))]
        if not (loadings or offsets):
            return scores
        self._steps.append({f"score{at}": sql for at, sql in enumerate(scores)})
        return [*self._steps[-1]]

    def _log_weights(self) -> list[float]:
        return [math.log(each) if each else -math.inf for each in self._model.class_weights]

    def _softmax(self, scores: list[str]) -> list[str]:
        exp = self._engine.exp
        if len(scores) == 2:  # The commonest case, in half the time. An infinite exp gives 0.
            shares = [
                f"1 / (1 + {exp(f'{other} - {own}')})" for own, other in (scores, scores[::-1])
            ]
        else:
            odds = {f"odds{at}": exp(f"{score} - top") for at, score in enumerate(scores)}
            self._steps += [{"top": _greatest(scores)}, odds]
            self._steps.append({"total": balanced([*odds], "+")})
            shares = [f"{own} / total" for own in odds]
        self._steps.append({f"share{at}": sql for at, sql in enumerate(shares)})
        return [*self._steps[-1]]

    def _of_many_classes(self) -> list[tuple[str, str]]:
        model, merits = self._model, "scores"
        self._steps.append({"sums": f"[{comma_list(self._sums())}]"})
        self._steps.append({"scores": class_scores(model, "sums")})
        if logs := self._log_weights():
            # Zipped for speed: DuckDB copies any outer list that a lambda refers to.
            pairs, merits = f"list_zip(scores, {list_constant(logs, 'double')})", "merits"
            self._steps.append({merits: f"list_transform({pairs}, lambda own: own[1] + own[2])"})
        labels = comma_list(map(self._engine.literal, model.classes))
        return [("prediction", f"[{labels}][list_position({merits}, list_max({merits}))]")]

    def _of_many_classes_without_lists(self) -> list[tuple[str, str]]:
        merits = self._scores(self._log_weights())
        self._steps.append({"top": _greatest(merits)})
        labels = map(self._engine.literal, self._model.classes)
        cases = " ".join(map("when {} = top then {}".format, merits, labels))
        return [("prediction", f"case {cases} end")]

    def _sums(self) -> list[str]:
        return [f"s{at}" for at in range(len(self._model.constant))]

    def query(
        self, relation: str, columns: Mapping[str, str], relation_of: RelationOf, *, in_order: bool
    ) -> str:
        """The `columns`, which are SQL over the relation by name, and then the outputs.

        The joins of large lookups shuffle the rows. `in_order` sorts them back, if there are any.
        """
        engine, joined = self._engine, list[str]()

        def join(arrays: Arrays) -> str:
            joined.append(relation_of(arrays))
            return joined[-1]

        inner = {name: f"c{at}" for at, name in enumerate(columns)}
        values = {inner[name]: sql for name, sql in columns.items()} | self._values
        values |= {"place": "row_number() over ()"} if in_order else {}
        rows = engine.select(aliased(values), relation)
        rows = self._reader.summed(rows, join, with_lists=not self._is_standard)
        for step in self._steps:
            rows = engine.select(f"*, {aliased(step)}", f"{engine.step(rows)} as earlier")
        outputs = {engine.quote(name): sql for name, sql in (inner | self.outputs).items()}
        order = "order by scored.place asc" if in_order and joined else ""
        return engine.sql(
            "apply/predict", outputs=aliased(outputs), scored=engine.step(rows), order=order
        ).rstrip()


def class_scores(model: Model, sums: str) -> str:
    """SQL for the list of each class's points, from that of the sums."""
    if not model.loadings:
        return sums
    loadings = list_constant(model.loadings, "double[]")
    return f"list_transform({loadings}, lambda own: list_dot_product(own, {sums}))"


def _greatest(numbers: list[str]) -> str:
    """Spark's function needs two."""
    return f"greatest({comma_list(numbers)})" if numbers[1:] else numbers[0]
