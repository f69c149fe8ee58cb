"""Writes a model as a query that needs neither sqlfs nor the results tables."""

import json
from collections.abc import Collection, Mapping, Sequence

from sqlfs.engines.table import unused_name
from sqlfs.engines.templates import aliased, balanced, bisect_case, comma_list, double
from sqlfs.results.base import COUNTS
from sqlfs.results.model import IDENTITY, LOG, LOGIT, Axis, Lookup, Slope
from sqlfs.store.reading import Reader

# More columns of probabilities would bury the table's own.
_MAX_PROBABILITIES = 20
# The limit keeps a rate finite, also when it is multiplied by an exposure.
_INVERSE_LINKS = {
    IDENTITY: "scores[1]",
    LOG: "exp(least(scores[1], 600))",
    LOGIT: "(1 / (1 + exp(least(-scores[1], 600))))",
}


class Prediction:
    def __init__(
        self, reader: Reader, task: str, exposure: str | None, taken: Collection[str]
    ) -> None:
        """`exposure` is SQL over the rows, if they have one. Only counts use it."""
        self._engine, self._model = reader.engine, reader.model
        axes: list[Axis | Slope] = [*self._model.slopes]
        axes += (axis for lookup in self._model.lookups for axis in lookup.axes)
        read = dict.fromkeys((each.name, each.part) for each in axes)
        read |= {(each.minus, None): None for each in axes if isinstance(each, Axis) and each.minus}
        parts: dict[str, list[str | None]] = {}
        for name, part in read:
            parts.setdefault(name, []).append(part)
        inputs = {name: reader.inputs(name, own) for name, own in parts.items()}
        self._aliases = {key: f"v{at}" for at, key in enumerate(read)}
        self._values = {alias: inputs[name][part] for (name, part), alias in self._aliases.items()}
        self._values["exposure"] = exposure or "null"
        self.warnings = list(reader.warnings)
        self.outputs: dict[str, str] = {}
        """By name, the SQL of each column that it adds."""
        outputs = self._of_classes() if self._model.classes else self._of_number(task, exposure)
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

    def _of_classes(self) -> list[tuple[str, str]]:
        classes = self._model.classes
        listed = comma_list(map(self._engine.literal, classes))
        # A name cannot hold a NUL.
        probabilities = [
            ("probability_" + name.replace("\0", ""), f"odds[{at}] / list_sum(odds)")
            for at, name in enumerate(classes, 1)
            if len(classes) <= _MAX_PROBABILITIES
        ]
        return [
            ("prediction", f"[{listed}][list_position(merits, list_max(merits))]"),
            *probabilities,
        ]

    def query(self, relation: str, columns: Mapping[str, str]) -> str:
        """The `columns`, which are SQL over the relation by name, and then the outputs."""
        model, quote = self._model, self._engine.quote
        points, summands = [_list(model.constant, "double")], ["term[1]"]
        for slope in model.slopes:
            value = f"coalesce({self._aliases[slope.name, slope.part]}, {double(slope.centre)})"
            clipped = f"least(greatest({value}, {double(slope.low)}), {double(slope.high)})"
            points.append(_list(slope.points, "double"))
            summands.append(f"term[{len(points)}] * ({clipped} - {double(slope.centre)})")
        for lookup in (each for each in model.lookups if each.points):
            points.append(f"{_list([*lookup.points.values()], 'double[]')}[{self._place(lookup)}]")
            summands.append(f"coalesce(term[{len(points)}], 0)")
        inner = {name: f"c{at}" for at, name in enumerate(columns)}
        values = {inner[name]: sql for name, sql in columns.items()} | self._values
        scores = "sums"
        if model.loadings:
            loadings = _list(model.loadings, "double[]")
            scores = f"list_transform({loadings}, lambda own: list_dot_product(own, sums))"
        merits = "scores"
        if model.class_weights:
            merits = self._by_class(
                ["odds", _list(model.class_weights, "double")], "term[1] * term[2]"
            )
        return self._engine.sql(
            "apply/predict",
            relation=relation,
            values=aliased(values),
            sums=self._by_class(points, balanced(summands, "+")),
            scores=scores,
            merits=merits,
            outputs=aliased({quote(name): sql for name, sql in (inner | self.outputs).items()}),
        )

    def _by_class(self, lists: Sequence[str], formula: str) -> str:
        return self._engine.sql("apply/zipped", lists=comma_list(lists), formula=formula)

    def _place(self, lookup: Lookup) -> str:
        """Which of the listed combinations of bins a row has, from 1; NULL if none."""
        code, listed = "cast(0 as bigint)", [0] * len(lookup.points)
        for at, axis in enumerate(lookup.axes):
            size = len(axis.cuts or ()) + 2 if axis.values is None else len(axis.values) + 1
            code = f"({code} * {size} + {self._bin(axis)})"
            listed = [own * size + key[at] for own, key in zip(listed, lookup.points, strict=True)]
        return f"list_position({_list(listed, 'bigint')}, {code})"

    def _bin(self, axis: Axis) -> str:
        value = self._aliases[axis.name, axis.part]
        if axis.minus:
            value = f"({value} - {double(axis.factor or 0)} * {self._aliases[axis.minus, None]})"
        if axis.values is None:
            cuts = [double(cut) for cut in axis.cuts or ()]
            missing, present = 0, bisect_case(value, cuts, range(1, len(cuts) + 2))
        else:
            other = len(axis.values)
            missing = axis.values.index(None) if None in axis.values else other
            listed = ("null" if v is None else self._engine.constant(v) for v in axis.values)
            present = f"coalesce(list_position([{comma_list(listed)}], {value}) - 1, {other})"
        return f"case when {value} is null then {missing} else {present} end"


def _list(items: Sequence[object], sql_type: str) -> str:
    """A list as one string to cast, which parses far faster than a literal for each item."""
    return f"(cast('{json.dumps(items)}' as {sql_type}[]))"
