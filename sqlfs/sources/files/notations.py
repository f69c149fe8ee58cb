"""The ways in which files write numbers, dates and truth values."""

import re
import unicodedata
from dataclasses import dataclass, replace

from sqlfs.sources.tally import LIMIT, SIGN, SPACES, ZERO

_MINUS = "\N{MINUS SIGN}"
_SPACES = SPACES.replace(" ", "")
# A code such as 12E345 is no number.
_EXPONENT = r"([eE](\d\d?|[+-]\d{1,3}))?"
_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
_CLOCK = r"( \d{1,2}:\d\d(:\d\d)?( [AP]M)?)?"
_ISO_DAY = r"\d{4}[-/]\d\d?[-/]\d\d?"
_ISO_CLOCK = r"[ T]\d{1,2}:\d\d(:\d\d(\.\d+)?)?"


@dataclass(frozen=True)
class Notation:
    name: str
    pattern: str
    """What a tidy cell must match in full."""
    value: str
    """SQL for the value of the cell $cell, NULL if it has none."""
    is_date: bool = False
    """Whether the value is a timestamp that is a date unless some cell has a time of day."""
    is_number: bool = False
    """Whether the value is the number that is written, which that of 5% is not."""

    def read(self, cell: str) -> str:
        return self.value.replace("$cell", cell)

    def read_checked(self, cell: str) -> str:
        return f"case when {matches(cell, self.pattern)} then {self.read(cell)} end"


def matches(cell: str, pattern: str) -> str:
    return f"regexp_full_match({cell}, '{pattern}')"


def tidy(cell: str) -> str:
    """SQL for a cell without outer space, and with one spelling of each space and accent."""
    return f"trim(regexp_replace(nfc_normalize({cell}), '[{_SPACES}]', ' ', 'g'), e' \\t\\r\\n')"


def bound(cell: str) -> str:
    return f"regexp_replace({cell}, '^{LIMIT}', '')"


def tidy_name(name: str) -> str:
    return re.sub(f"[{_SPACES}\n]", " ", unicodedata.normalize("NFC", name)).strip()


def _number(point: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} ]\d{{3}})+)"
    digits = rf"({whole}([{point}]\d*)?|[{point}]\d+){_EXPONENT}"
    return rf"[+{_MINUS}-]?({digits}|[Ii]nf(inity)?)"


def _numbers(point: str, thousands: str) -> tuple[Notation, Notation]:
    pattern = _number(point, thousands)
    plain = f"translate($cell, '{_MINUS}{point}{thousands} ', '-.')"
    real, whole = f"try_cast({plain} as double)", f"try_cast({plain} as bigint)"
    # The cast alone would round 1.6 to 2.
    exact = f"case when {whole} = {real} then {whole} end"
    return (
        Notation(f"whole{point}", pattern, exact, is_number=True),
        Notation(f"real{point}", pattern, real, is_number=True),
    )


def _date(name: str, pattern: str, *formats: str) -> Notation:
    with_clocks = [date + clock for date in formats for clock in _CLOCKS]
    value = f"try_strptime(translate($cell, '.-', '//'), {with_clocks})"
    return Notation(name, f"({pattern}){_CLOCK}", value, is_date=True)


# The plain forms convert several times faster than the general ones.
PLAIN_REAL = Notation(
    "plain", rf"-?(0|[1-9]\d*)(\.\d+)?{_EXPONENT}", "try_cast($cell as double)", is_number=True
)
NUMBERS = {".": _numbers(".", ","), ",": _numbers(",", ".")}
"""By decimal mark: the notation for whole numbers, and that for all numbers."""

_DAY_OR_MONTH = r"\d\d?[/-]\d\d?[/-]\d{4}|\d\d?/\d\d?/\d\d"
_WITH_POINTS = r"\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d"
# %y comes first because %Y takes 24 for the year 24.
DAY_FIRST = _date("day first", f"{_DAY_OR_MONTH}|{_WITH_POINTS}", "%d/%m/%y", "%d/%m/%Y")
MONTH_FIRST = _date("month first", _DAY_OR_MONTH, "%m/%d/%y", "%m/%d/%Y")
MONTH_NAME = _date(
    "month name",
    r"\d\d?[ -][A-Za-z]{3,9}[ -]\d{4}|\d\d?-[A-Za-z]{3}-\d\d|[A-Za-z]{3,9} \d\d?, \d{4}",
    *["%d/%b/%y", "%d/%b/%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"],
)
UNAMBIGUOUS = (
    Notation("plain whole", r"-?(0|[1-9]\d{0,17})", "try_cast($cell as bigint)", is_number=True),
    Notation("iso", f"{_ISO_DAY}({_ISO_CLOCK})?", "try_cast($cell as timestamp)", is_date=True),
    Notation(
        "iso with zone",
        rf"\d{{4}}-\d\d-\d\d{_ISO_CLOCK}(Z|[+-]\d\d(:?\d\d)?)",
        "make_timestamp(epoch_us(try_cast($cell as timestamptz)))",
    ),
    MONTH_NAME,
    Notation("time", r"\d\d:\d\d:\d\d(\.\d+)?", "try_cast($cell as time)"),
    Notation("truth", "(?i)true|false", "try_cast($cell as boolean)"),
)

ALL = [PLAIN_REAL, *NUMBERS["."], *NUMBERS[","], DAY_FIRST, MONTH_FIRST, *UNAMBIGUOUS]

FRACTION = r".*[.,]\d*[1-9].*"
WITH_UNIT = r"-?\d[\d.,]*( [^\d ]{1,5}|-)"
TOTAL = "(?i)((sub-?|.+ )?totals?( .+)?|summ?e?|gesamt|totale):?"


def bare(cell: str, sign: str = SIGN) -> str:
    """SQL for an amount as a plain number: ($5) is -5, 5% is 5e-2, and an accountant's $- is 0."""
    amount = cell
    for pattern, plain in [
        (f"^({sign}) *-$", "0"),
        (rf"^([(+{_MINUS}-]?)(?:{sign}) *| ?(?:{sign})(\)?)$", r"\1\2"),
        (r"^\((.*)\)$", r"-\1"),
    ]:
        amount = f"regexp_replace({amount}, '{pattern}', '{plain}')"
    return f"{amount} || if(contains({cell}, '%'), 'e-2', '')"


def as_amount(number: Notation, sign: str, *, is_unit: bool, has_marks: bool) -> Notation:
    """The notation for amounts with one sign, such as $ or kg. Only a currency may be left out."""
    sign = re.escape(sign)
    pattern = rf".*{sign}.*|{ZERO}" if is_unit else ".*"
    # The decimal mark is chosen by the cells that have one, so 2.000 € must not slip in later.
    value = number.read_checked(bare("$cell", sign))
    if not has_marks:
        value = f"if(regexp_matches($cell, '[.,]\\d'), null, {value})"
    return replace(number, pattern=pattern, value=value, is_number=sign != "%")


def is_long(cell: str) -> str:
    """SQL for whether a whole number is neither a DOUBLE's exact value nor its shortest form."""
    real = f"try_cast({cell} as double)"
    forms = f"try_cast({real} as hugeint), try_cast(cast({real} as varchar) as hugeint)"
    is_changed = f"try_cast({cell} as hugeint) not in ({forms})"
    return f"if(strlen({cell}) > 15 and {matches(cell, '[+-]?[0-9]+')}, {is_changed}, false)"


def has_short_year(date: str, cell: str) -> str:
    return f"not contains({cell}, cast(year({date}) as varchar))"


def is_ahead(date: str, cell: str, years: int = 0) -> str:
    """SQL for whether a year of two digits was put more than so many years in the future."""
    return f"({date} > current_date + interval {years} year and {has_short_year(date, cell)})"


def in_the_past(dates: Notation) -> Notation:
    earlier = f"cast_to_type({dates.value} - interval 100 year, {dates.value})"
    return replace(dates, value=f"if({is_ahead(dates.value, '$cell')}, {earlier}, {dates.value})")


_ANY_NUMBER = re.compile(f"{_number('.', ',')}|{_number(',', '.')}")


def is_number(cell: str) -> bool:
    digits = re.sub("[$€£¥%()]", "", cell).replace(_SPACES[0], " ").strip()
    return _ANY_NUMBER.fullmatch(digits) is not None
