"""The marks and remarks that stand for a missing value, in files, frames and tables alike."""

from collections.abc import Iterable

from sqlfs.errors import named

MARKS_AMONG_TEXT = ("", "?")
"""NA may be Namibia and None a dose, but no category is called ?."""

MARKS_AMONG_NUMBERS = (
    *MARKS_AMONG_TEXT,
    *("-", ".", "na", "n/a", "nan", "nat", "null", "none", "<na>", "\\n"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
"""In lower case. A cell is compared in lower case too, and without its outer spaces."""

MAX_REMARKS = 10
"""More different words among numbers are a code, as V57 is among diagnoses such as 250.1."""
MAX_REMARK_SHARE = 0.05
"""A word in more of the cells is a category of its own."""


def remarks_warning(column: str, cells: int, remarks: Iterable[str]) -> str:
    listed = ", ".join(repr(each[:40]) for each in sorted(remarks))
    return (
        f"Column {column!r} is read as numbers, so {cells:,} cell(s) are missing: {listed}. "
        f"To keep it as text, name it in {named('nominal')}."
    )
