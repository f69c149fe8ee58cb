"""What the cells of a column of text say about it as a whole, in files, frames and tables alike."""

from typing import NamedTuple

from sqlfs.errors import named
from sqlfs.sources.marks import MAX_REMARK_SHARE, MAX_REMARKS

REAL = frozenset({"real.", "real,"})
"""The traits of a number, by its decimal mark. It may carry a currency, % or a unit."""
DATES = frozenset({"iso", "iso with zone", "day first", "month first", "month name", "given date"})

# The patterns mean the same in RE2 and in Java.
SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
SIGN = r"[A-Z]{0,2}\p{Sc}|%"
# Any word after a space is a unit, but only these without one: 12A and 4th are codes.
_JOINED = (
    "[kcmµ]?[mgl]|m[²³23]|[kKMGT]B|[kMG]?Hz|k?Wh?|mAh|cc|b?hp|lbs?|oz|ft|mph|km/h|ms|min|°[CF]?"
)
_LETTERS = "A-Za-zµ\u00c0-\u04ff"  # Latin, Greek and Cyrillic. The class of all is slow to compile.
_UNIT = rf"[{SPACES}]?(?:{_JOINED})|[{SPACES}][{_LETTERS}][{_LETTERS}/.]*[²³23]?"
MEASURE = rf"(-?(?:0|[1-9]\d*)(?:[.,{SPACES}]\d+)*)({_UNIT})"
LIMIT = f"(?:[<>]=?|[≤≥])[{SPACES}]*"
"""What makes a number a limit, such as <5, which is read as its bound."""
ZERO = "0(?:[.,]0+)?"
TRAITS = {
    "point": r".*\d\.|.*\.\d.*",
    "comma": r".*,\d.*",
    "whole": r"[^\d.,]*[1-9]\d*(?:[^\d.,].*)?",
    "hundreds": r"[^\d.,]*[1-9]\d\d(?:[^\d.,].*)?",
    "bracketed": r"\([\d.,]+\)",
    "zero": ZERO,
    "unit": f"(?:{LIMIT})?{MEASURE}|.*%.*",
}
"""What a cell matches in full to have each. Besides, `sign X` names its currency, % or unit."""

_MAX_LABELS = 12  # With at most this many different values, a word among them is a category.
_SIGNS_WITH_POINTS = {"$", "£", "¥", "₹"}


class Group(NamedTuple):
    """The cells of a column that share the same traits and fit the same notations."""

    traits: frozenset[str]
    cells: int
    kinds: int
    """About how many different cells they are."""
    examples: list[str]


class Tally:
    def __init__(self, groups: list[Group], max_labels: int = _MAX_LABELS) -> None:
        present = [group for group in groups if "mark" not in group.traits]
        has_many = sum(group.kinds for group in present) > max_labels
        limits = [group for group in present if "limit" in group.traits]
        self.limit = min((group.examples[0][:40] for group in limits), default=None)
        """A cell such as <5, if there is one."""
        # Among few values, or without a number, it is a word like any other.
        words = [group for group in limits if not (has_many and group.traits & REAL)]
        present = [g._replace(traits=frozenset({"limit"})) if g in words else g for g in present]
        self.remarks = _remarks(present) if has_many else []
        """The few groups, such as "see note", without which it would be numbers or dates."""
        self.values = [group for group in present if group not in self.remarks]
        traits = [group.traits for group in self.values] or [frozenset()]
        self.shared = frozenset.intersection(*traits)
        """The traits that every value has."""
        self.traits = frozenset.union(*traits)
        """The traits that some value has."""

    def example(self, trait: str) -> str:
        return min(group.examples[0] for group in self.values if trait in group.traits)[:40]

    @property
    def signs(self) -> list[str]:
        return sorted(each[5:] for each in self.traits if each.startswith("sign "))

    @property
    def unit(self) -> str | None:
        return self.signs[0] if "unit" in self.traits and self._is_amount else None

    @property
    def conflict(self) -> str | None:
        """Why its numbers may not be on one scale, such as 30 beside 50%."""
        examples = [self.example(f"sign {each}") for each in self.signs[:2]]
        if "unit" in self.traits:
            examples += sorted(each.examples[0] for each in self.values if _lacks_unit(each))
        return "{!r} and {!r} may differ in unit".format(*examples) if examples[1:] else None

    @property
    def doubt(self) -> str | None:
        """Why it stays text, though every value is a number."""
        if "bracketed" in self.shared:
            return f"every cell is like {self.example('bracketed')!r}, which need not be negative"
        if "limit" in self.shared:
            return f"every cell is a limit like {self.limit!r}, which may name a band"
        return self.conflict

    @property
    def ambiguity(self) -> str | None:
        """What is unclear, if the two decimal marks both fit and give different values."""
        seen = self.traits & {"point", "comma"} if self.shared >= REAL else None
        return f"{self.example(max(seen))!r} may be a fraction or thousands" if seen else None

    @property
    def _is_amount(self) -> bool:
        return self.signs not in ([], ["%"])

    def has_thousands(self, mark: str) -> bool:
        """Whether the "point" or "comma" is as in 2.581 € beside 955 €, so hardly a fraction's."""
        is_alone = self.traits & {"point", "comma"} == {mark}
        return self._is_amount and self.shared >= REAL and is_alone and "hundreds" in self.traits

    @property
    def has_foreign_sign(self) -> bool:
        """Whether its currency is often written with a decimal comma."""
        return "unit" not in self.traits and not _SIGNS_WITH_POINTS.issuperset(self.signs)

    @property
    def has_doubtful_point(self) -> bool:
        is_suspect = "whole" in self.traits or self._is_amount
        return bool(self.ambiguity) and "point" in self.traits and is_suspect

    def assumptions(self, name: str, mark: str | None, remedy: str) -> list[str]:
        """Warnings for a column that is read as numbers. `mark` is the decimal mark, if guessed."""
        found = []
        if mark and self.has_doubtful_point:
            taken = "a fraction" if mark == "." else "thousands"
            found.append(f"In column {name!r}, {self.ambiguity}, and is read as {taken}. {remedy}")
        if self.unit:
            found.append(
                f"Column {name!r} is read as numbers, without their unit {self.unit!r}. "
                f"If it holds codes, name it in {named('nominal')}."
            )
        if "limit" in self.traits:
            found.append(f"In column {name!r}, {self.bounds}.")
        return found

    @property
    def bounds(self) -> str:
        return f"limits such as {self.example('limit')!r} are read as their bound"

    def why_no_target(self, name: str, option: str) -> str:
        return (
            f"The target {name!r} holds limits such as {self.limit!r}, whose values are unknown, "
            "and without those rows one end of its range is lost. Write a number for each, leave "
            f"them out with {named(option)}, or pass {named('nominal', name)} for classes."
        )


def stays_text(name: str, why: str) -> str:
    return (
        f"Column {name!r} looks like numbers but is read as text, because {why}. "
        f"Write plain numbers, or name it in {named('nominal')} if it holds codes."
    )


def _lacks_unit(group: Group) -> bool:
    return not group.traits & {"unit", "zero"}


def _remarks(groups: list[Group]) -> list[Group]:
    misfits = [[each for each in groups if not each.traits & DATES]]
    for real in sorted(REAL):
        misfits.append([each for each in groups if each.traits & {real, "unit"} != {real}])
        misfits.append([each for each in groups if real not in each.traits or _lacks_unit(each)])
    odd = min(misfits, key=lambda found: sum(group.cells for group in found))
    are_few = (
        sum(group.cells for group in odd) <= MAX_REMARK_SHARE * sum(each.cells for each in groups)
        and sum(group.kinds for group in odd) <= MAX_REMARKS
    )
    # A row of totals is found by its label, which must stay text until then.
    return odd if are_few and not any("total" in group.traits for group in odd) else []
