"""Writes a model as a query that needs neither sqlfs nor the results tables."""

import json
import math
from collections.abc import Callable, Collection, Mapping, Sequence

from sqlfs.engines.base import Arrays
from sqlfs.engines.table import unused_name
from sqlfs.engines.templates import aliased, balanced, comma_list, double
from sqlfs.measures.points import inputs_read, points_query
from sqlfs.results.base import COUNTS
from sqlfs.results.model import IDENTITY, LOG, LOGIT
from sqlfs.store.reading import Reader

# More columns of probabilities would bury the table's own.
_MAX_PROBABILITIES = 20
# The limit keeps a rate finite, also when it is multiplied by an exposure.
_INVERSE_LINKS = {
    IDENTITY: "s0",
    LOG: "exp(least(s0, 600))",
    LOGIT: "(1 / (1 + exp(least(-s0, 600))))",
}


class Prediction:
    def __init__(
        self, reader: Reader, task: str, exposure: str | None, taken: Collection[str]
    ) -> None:
        """`exposure` is SQL over the rows, if they have one. Only counts use it."""
        self._reader, self._engine, self._model = reader, reader.engine, reader.model
        self._aliases = {key: f"v{at}" for at, key in enumerate(inputs_read(self._model))}
        parts: dict[str, list[str | None]] = {}
        for name, part in self._aliases:
            parts.setdefault(name, []).append(part)
        inputs = {name: reader.inputs(name, own) for name, own in parts.items()}
        self._values = {alias: inputs[name][part] for (name, part), alias in self._aliases.items()}
        self._values["exposure"] = exposure or "null"
        self._steps: list[dict[str, str]] = []
        """From the sums to the outputs. Each adds columns that the next may use."""
        self.warnings = list(reader.warnings)
        self.outputs: dict[str, str] = {}
        """By name, the SQL of each column that it adds."""
        if not self._model.classes:
            outputs = self._of_number(task, exposure)
        elif len(self._model.classes) <= _MAX_PROBABILITIES:
            outputs = self._of_few_classes()
        else:
            outputs = self._of_many_classes()
        for wanted, sql in outputs:
            name = unused_name(wanted, [*taken, *self.outputs])
            self.outputs[name] = sql
            if name != wanted:
                self.warnings.append(f"The name {wanted!r} is taken, so the model's is {name!r}.")

    def _of_number(self, task: str, exposure: str | None) -> list[tuple[str, str]]:
        number = _INVERSE_LINKS[self._model.link]
        for clip, bound in (("greatest", self._model.low), ("least", self._model.high)):
            number = number if bound is None else f"{clip}({number}, {double(bound)})"
        if task != COUNTS:
            return [("prediction", number)]
        expected = ("prediction", f"case when exposure >= 0 then {number} * exposure end")
        return [("rate", number), expected] if exposure else [("rate", number)]

    def _of_few_classes(self) -> list[tuple[str, str]]:
        """With a column for each class, which is several times faster than a list."""
        model, scores = self._model, self._sums()
        if model.loadings:
            products = (map("{} * {}".format, map(double, own), scores) for own in model.loadings)
            self._steps.append({f"score{at}": " + ".join(own) for at, own in enumerate(products)})
            scores = [*self._steps[-1]]
        shares = self._softmax(scores)
        merits = scores
        if model.class_weights:
            merits = [*map("{} * {}".format, shares, map(double, model.class_weights))]
        # The first class that no later one beats.
        *labels, last = map(self._engine.literal, model.classes)
        cases = " ".join(
            f"when {merits[at]} >= greatest({comma_list(merits[at + 1 :])}) then {label}"
            for at, label in enumerate(labels)
        )
        # A name cannot hold a NUL.
        names = ("probability_" + name.replace("\0", "") for name in model.classes)
        prediction = f"case {cases} else {last} end" if labels else last
        return [("prediction", prediction), *zip(names, shares, strict=True)]

    def _softmax(self, scores: list[str]) -> list[str]:
        if len(scores) == 2:  # The commonest case, in half the time. An infinite exp gives 0.
            shares = [f"1 / (1 + exp({other} - {own}))" for own, other in (scores, scores[::-1])]
        else:
            odds = {f"odds{at}": f"exp({score} - top)" for at, score in enumerate(scores)}
            self._steps += [{"top": f"greatest({comma_list(scores)})"}, odds]
            self._steps.append({"total": balanced([*odds], "+")})
            shares = [f"{own} / total" for own in odds]
        self._steps.append({f"share{at}": sql for at, sql in enumerate(shares)})
        return [*self._steps[-1]]

    def _of_many_classes(self) -> list[tuple[str, str]]:
        model, merits = self._model, "scores"
        self._steps.append({"sums": f"[{comma_list(self._sums())}]"})
        scores = "sums"
        if model.loadings:
            loadings = list_constant(model.loadings, "double[]")
            scores = f"list_transform({loadings}, lambda own: list_dot_product(own, sums))"
        self._steps.append({"scores": scores})
        if model.class_weights:
            logs = [math.log(each) if each else -math.inf for each in model.class_weights]
            # Zipped for speed: DuckDB copies any outer list that a lambda refers to.
            pairs, merits = f"list_zip(scores, {list_constant(logs, 'double')})", "merits"
            self._steps.append({merits: f"list_transform({pairs}, lambda own: own[1] + own[2])"})
        labels = comma_list(map(self._engine.literal, model.classes))
        return [("prediction", f"[{labels}][list_position({merits}, list_max({merits}))]")]

    def _sums(self) -> list[str]:
        return [f"s{at}" for at in range(len(self._model.constant))]

    def query(
        self,
        relation: str,
        columns: Mapping[str, str],
        relation_of: Callable[[Arrays], str],
        *,
        in_order: bool,
    ) -> str:
        """The `columns`, which are SQL over the relation by name, and then the outputs.

        Joins shuffle the rows. `in_order` sorts them back, if there are any.
        """
        engine, joined = self._engine, list[str]()

        def join(arrays: Arrays) -> str:
            joined.append(relation_of(arrays))
            return joined[-1]

        inner = {name: f"c{at}" for at, name in enumerate(columns)}
        values = {inner[name]: sql for name, sql in columns.items()} | self._values
        values |= {"place": "row_number() over ()"} if in_order else {}
        rows = engine.select(aliased(values), relation)
        for (name, _), alias in self._aliases.items():
            rows = self._reader.respelt(rows, name, alias, join)
        rows = points_query(engine, self._model, rows, self._aliases, join)
        for step in self._steps:
            rows = engine.select(f"*, {aliased(step)}", f"({rows})")
        outputs = {engine.quote(name): sql for name, sql in (inner | self.outputs).items()}
        order = "order by scored.place asc" if in_order and joined else ""
        return engine.sql("apply/predict", outputs=aliased(outputs), scored=rows, order=order)


def list_constant(items: Sequence[object], sql_type: str) -> str:
    """Numbers as one string to cast, which parses far faster than a literal for each."""
    return f"(cast('{json.dumps(items)}' as {sql_type}[]))"
