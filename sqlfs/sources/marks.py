"""The one list of marks that stand for a missing value, in files, frames and tables alike."""

MARKS_AMONG_TEXT = ("", "?")
"""NA may be Namibia and None a dose, but no category is called ?."""

MARKS_AMONG_NUMBERS = (
    *MARKS_AMONG_TEXT,
    *("-", ".", "na", "n/a", "nan", "nat", "null", "none", "<na>", "\\n"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
"""In lower case. A cell is compared in lower case too, and without its outer spaces."""
