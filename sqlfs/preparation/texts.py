"""Finds numbers and lists of tags in the text columns of a frame or a table."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlfs.engines.base import Engine
from sqlfs.engines.templates import comma_list, double
from sqlfs.errors import DataError, named
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.sources.marks import MARKS_AMONG_NUMBERS, MAX_REMARKS, remarks_warning
from sqlfs.sources.tally import LIMIT, MEASURE, REAL, SPACES, TRAITS, ZERO, Group, Tally, stays_text

_CURRENCIES = "$€£¥"
_BEFORE, _AFTER = f"[{SPACES}({_CURRENCIES}-]*", f"[{SPACES}){_CURRENCIES}]*"
_LIMIT = f"(?: *{LIMIT})?"
_MAY_BE_NUMBER = rf"{_LIMIT}{_BEFORE}\+?(?:[\d.].*|(?i:inf|infinity) *)"
_WORDS = "preparation/words_among_numbers"
_CONVERT = "If that is wrong, convert it first."
_IN_A_VIEW = "Convert it in a view."
_NO_CODE = {"mark", "point", "comma", "bracket", "limit"}
_MIN_USES_OF_A_TAG = 3


class Writing(NamedTuple):
    """How a column of text writes its numbers."""

    mark: str = "."
    sign: str | None = None
    """Its currency, or the % or the unit that every number but 0 carries."""

    @property
    def unit(self) -> str | None:
        is_currency = self.sign and unicodedata.category(self.sign[-1]) == "Sc"
        return re.escape(self.sign) if self.sign and not is_currency else None

    def require_same(self, name: str, sign: str | None) -> None:
        if sign and self.sign and sign != self.sign:
            raise DataError(
                f"{name!r} was in {self.sign!r} in the run, but is in {sign!r}. {_IN_A_VIEW}"
            )

    def read(self, engine: Engine, text: str) -> str:
        """SQL for a number, an amount such as $1,200.50 or (3.5), or a limit's bound, else NULL."""
        mark, other = self.mark, ".,".replace(self.mark, "")
        digits = rf"(?:\d+|[1-9]\d?\d?(?:[{other}{SPACES}]\d\d\d)+)(?:[{mark}]\d+)?"
        ending = f"{_AFTER}(?:{self.unit}){_AFTER}" if self.unit else _AFTER
        found = _extract(engine, text, f"{_LIMIT}({_BEFORE}{digits}){ending}", 1)
        dropped = engine.literal(f"({mark}{other}{SPACES}{_CURRENCIES}")
        amount = f"try_cast(translate({found}, {dropped}, '-.') as double)"
        if self.unit:
            scaled = f"{amount} / 100" if self.unit == "%" else amount
            return f"coalesce({scaled}, case when {_matches(engine, text, ZERO)} then 0 end)"
        bound = f"try_cast({_extract(engine, text, f' *{LIMIT}(.*)', 1)} as double)"
        return f"coalesce(try_cast({text} as double), {amount}, {bound})" if mark == "." else amount


class Verdict(NamedTuple):
    writing: Writing | None
    """None if the column stays text."""
    warning: str | None = None


def screen_texts(rows: LabelledRows, texts: Mapping[int, str]) -> dict[int, Counter[str]]:
    """A quick count of each column's cells that are a `mark`, `digits`, a `word` or `other`."""
    engine, counts = rows.engine, {at: Counter[str]() for at in texts}
    kind = (
        f"case when {_matches(engine, 'value', '[0-9]+')} then 'digits' "
        f"when {_is_mark(engine, 'value')} then 'mark' "
        f"when {_matches(engine, 'value', _MAY_BE_NUMBER)} then 'other' else 'word' end"
    )
    for at, found, cells, *_ in rows.fetch_stacked(_WORDS, texts, shape=kind, traits="shape"):
        counts[at][found] = cells
    return counts


def tally_texts(rows: LabelledRows, texts: Mapping[int, str]) -> dict[int, list[Group]]:
    groups = {at: list[Group]() for at in texts}
    # 0 stays to show padding, and 2 to tell m2 from m3.
    parts = {"shape": "translate(value, '3456789', '1111111')", "traits": _traits(rows.engine)}
    for at, traits, cells, kinds, example in rows.fetch_stacked(_WORDS, texts, **parts):
        groups[at].append(Group(frozenset(traits.split("|")), cells, kinds, [example]))
    return groups


def judge(
    rows: LabelledRows,
    name: str,
    text: str,
    groups: list[Group],
    is_declared: bool,
    is_target: bool,
) -> Verdict:
    """Whether a column is numbers but for marks and a few remarks, as a declared one must be."""
    tally = Tally(groups, max_labels=0)
    if not tally.shared & REAL and not is_declared:
        return Verdict(None)
    if is_declared:
        remedy = f"Drop the option that asks for numbers, or convert it with {named('query')}."
        _require_numbers(name, tally, remedy)
    elif doubt := tally.doubt or _unsettled(tally):
        return Verdict(None, stays_text(name, doubt))
    elif not (tally.remarks or tally.signs or any(each.traits & _NO_CODE for each in groups)):
        return Verdict(None)  # Someone stored these digits as text because they are a code.
    if is_target and tally.limit:
        raise DataError(tally.why_no_target(name, "query"))
    writing = _writing(tally)
    warnings = tally.assumptions(name, writing.mark, _CONVERT)
    if tally.remarks:
        is_word = f"{writing.read(rows.engine, text)} is null and not {_is_mark(rows.engine, text)}"
        listed, *_ = rows.count_values(f"case when {is_word} then {text} end", MAX_REMARKS + 1)
        warnings.append(remarks_warning(name, sum(each.cells for each in tally.remarks), listed))
    return Verdict(writing, " ".join(warnings) or None)


def read_as_run(
    rows: LabelledRows, name: str, text: str, run: Writing, span: tuple[float, float]
) -> tuple[str, list[str]]:
    """SQL for text where a run had numbers within `span`, with warnings. Words are missing values.

    A view's later rows get no such survey, so the SQL itself fails on a number in another unit.
    """
    engine, doubts = rows.engine, []
    tally = Tally([each for each in tally_texts(rows, {0: text})[0] if each.traits & REAL], 0)
    _require_numbers(name, tally, _IN_A_VIEW)
    mark, own = _writing(tally)
    run.require_same(name, own)
    if tally.ambiguity and not ("comma" in tally.traits and tally.signs in (["$"], ["£"])):
        doubts.append(f"{tally.ambiguity}, and {mark!r} is taken for the decimal mark")
    if tally.unit and not run.sign:
        doubts.append(f"the unit {tally.unit!r} is taken to be the run's")
    if "limit" in tally.traits:
        doubts.append(tally.bounds)
    mark = mark if tally.traits & {"point", "comma"} else run.mark
    sign, found = own or run.sign, _sign(engine, text)
    bare, signed = (_either_mark(engine, text, mark, each) for each in (None, sign))
    is_own = f"{found} in ({comma_list(map(engine.literal, [sign] if sign else _CURRENCIES))})"
    usual = f"try_cast({text} as double)" if mark == "." else "null"  # Only to be quick.
    if (writing := Writing(mark, own if tally.values else sign)).unit:
        usual = writing.read(engine, text)
        # Among numbers with a unit, a bare one may be a code such as 999, or in another unit.
        low, high = map(double, (0, 0) if sign == "%" else span)
        bare = f"case when {bare} = 0 or {bare} between {low} and {high} then {bare} end"
    value = f"case when {found} = '' then {bare} when {is_own} then {signed} end"
    is_odd = f"({_is_real(engine, text, '.')} or {_is_real(engine, text, ',')})"
    if remarks := [Tally([each]).signs or [""] for each in tally.remarks]:
        is_odd += f" and {found} not in ({comma_list(engine.literal(s) for s, *_ in remarks)})"
        lost, *_ = rows.count_values(
            f"case when {_is_real(engine, text, mark)} and {value} is null then {text} end", 2
        )
        doubts += [f"cells such as {each!r} are missing" for each in [*lost][:1]]
    fault = engine.literal(f" in {name!r} may not be in the run's unit. {_IN_A_VIEW}")
    read = f"coalesce({usual}, {value}, case when {is_odd} then error({text} || {fault}) end)"
    # Outside a CASE, DuckDB would work out the parts that repeat for every row.
    return f"case when isnan(try_cast({text} as double)) is not true then {read} end", [
        f"In column {name!r}, {each}. If not, convert it in a view." for each in doubts
    ]


def _either_mark(engine: Engine, text: str, mark: str, sign: str | None) -> str:
    """The other decimal mark reads only what this one cannot."""
    marks = mark, ".,".replace(mark, "")
    return f"coalesce({comma_list(Writing(each, sign).read(engine, text) for each in marks)})"


def why_tags(cells: Iterable[str | None]) -> str | None:
    """Tags recur, unlike the parts of prose, and vary in number, unlike those of an address."""
    lists = {cell: re.split("[,;|]", cell) for cell in cells if cell}
    tags = [tag.strip(" []{}'\"") for each in lists.values() for tag in each]
    if len({*map(len, lists.values())}) < 2 or len(tags) < _MIN_USES_OF_A_TAG * len(set(tags)):
        return None
    example = min(cell for cell, each in lists.items() if each[1:])
    return f"tags: a cell lists several, as in {example[:40]!r}; give each tag a column of its own"


def _require_numbers(name: str, tally: Tally, remedy: str) -> None:
    why = tally.conflict or _unsettled(tally)
    if tally.values and not tally.shared & REAL:
        odd = [each for each in tally.values if not each.traits & REAL]
        odd = odd or [each for each in tally.values if "real." not in each.traits]
        why = f"it holds {min(each.examples[0] for each in odd)[:40]!r}"
    if why:
        raise DataError(f"{name!r} cannot be read as numbers: {why}. {remedy}")


def _unsettled(tally: Tally) -> str | None:
    is_settled = tally.has_thousands("point") or tally.has_thousands("comma")
    return tally.ambiguity if tally.has_foreign_sign and not is_settled else None


def _writing(tally: Tally) -> Writing:
    mark = "," if tally.has_thousands("point") or tally.shared & REAL == {"real,"} else "."
    return Writing(mark, next(iter(tally.signs), None))


def _traits(engine: Engine) -> str:
    """SQL for the traits of `value`, joined by |."""
    tests = {name: _matches(engine, "trim(value)", pattern) for name, pattern in TRAITS.items()}
    tests |= {f"real{mark}": _is_real(engine, "value", mark) for mark in ".,"}
    tests["limit"] = _matches(engine, "value", f" *{LIMIT}.*")
    tests["bracket"] = "contains(value, '(')"
    traits = [f"if({sql}, '{name}', null)" for name, sql in tests.items()]
    traits.append(f"'sign ' || nullif({_sign(engine, 'value')}, '')")
    return (
        f"case when {_is_mark(engine, 'value')} then 'mark' "
        f"else concat_ws('|', {comma_list(traits)}) end"
    )


def _sign(engine: Engine, text: str) -> str:
    """SQL for a cell's unit, currency or %, or else ''."""
    unit = _extract(engine, f"trim({text})", _LIMIT + MEASURE, 2)
    currency = f"regexp_extract({text}, {engine.literal(f'[{_CURRENCIES}%]')}, 0)"
    return f"translate({unit}, {engine.literal(SPACES)}, '') || {currency}"


def _is_real(engine: Engine, text: str, mark: str) -> str:
    """SQL for whether a cell is a number with that decimal mark, whatever its sign."""
    cell = f"trim({text})"
    measured = _extract(engine, cell, _LIMIT + MEASURE, 1)
    number = f"coalesce(nullif({measured}, ''), replace({text}, '%', ''))"
    plain, share = Writing(mark).read(engine, number), Writing(mark, "%").read(engine, cell)
    return f"if(contains({text}, '%'), {share}, {plain}) is not null"


def _is_mark(engine: Engine, text: str) -> str:
    return f"lower(trim({text})) in ({comma_list(map(engine.literal, MARKS_AMONG_NUMBERS))})"


def _extract(engine: Engine, text: str, pattern: str, group: int) -> str:
    whole = engine.literal(rf"^(?:{pattern})\z")
    return f"regexp_extract({text}, {whole}, {group})"


def _matches(engine: Engine, text: str, pattern: str) -> str:
    return f"{_extract(engine, text, pattern, 0)} <> ''"
