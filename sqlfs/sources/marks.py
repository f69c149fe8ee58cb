"""The marks and remarks that stand for a missing value, in files, frames and tables alike."""

from collections.abc import Iterable

from sqlfs.errors import named

MARKS_AMONG_TEXT = ("", "?")
"""Only these: among text, NA may be a country code and None a category."""

MARKS_AMONG_NUMBERS = (
    *MARKS_AMONG_TEXT,
    *("-", ".", "na", "n/a", "nan", "nat", "null", "none", "<na>", "\\n"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
"""In lower case. A cell is compared in lower case too, and without its outer spaces."""

MAX_REMARKS = 10
"""With more different words among its numbers, a column holds codes, such as 250.1 and V57."""
MAX_REMARK_SHARE = 0.05
"""Words in a larger share of the cells are categories, and the column stays text."""


def remarks_warning(column: str, cells: int, remarks: Iterable[str], kind: str = "numbers") -> str:
    listed = ", ".join(repr(each[:40]) for each in sorted(remarks))
    return (
        f"Column {column!r} is read as {kind}, so {cells:,} cell(s) are missing: {listed}. "
        f"To keep it as text, name it in {named('nominal')}."
    )
