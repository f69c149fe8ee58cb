"""What a user can say about a file when it does not say it itself."""

from dataclasses import dataclass

from sqlfs.errors import OptionError

_USUAL_MARKS = (
    *("?", "NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", "None", "<NA>", "\\N", "."),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)


@dataclass(frozen=True)
class ReadOptions:
    """Each field overrides what would be taken from the file; None leaves it to the reader."""

    delimiter: str | None = None
    header: int | None = None
    """The header's line, counted from 1, or 0 if there is no header."""
    encoding: str | None = None
    sheet: str | None = None
    missing: tuple[str, ...] | None = None
    """The marks that mean a missing value in every column. An empty cell always does."""
    decimal: str | None = None
    date_format: str | None = None
    """As for strptime."""

    def __post_init__(self) -> None:
        if self.header is not None and self.header < 0:
            raise OptionError(f"--header {self.header}: give the header's line, counted from 1.")
        if self.decimal not in (None, ".", ","):
            raise OptionError(f"--decimal {self.decimal!r}: give '.' or ','.")

    @property
    def marks_among_numbers(self) -> tuple[str, ...]:
        return self.missing or _USUAL_MARKS

    @property
    def marks_among_text(self) -> tuple[str, ...]:
        """NA may be Namibia, but no category is called ?."""
        return self.missing or ("?",)
