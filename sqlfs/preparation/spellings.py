"""Key collision clustering of a target's labels: `LOW` and `low.` are spellings of `low`."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping

from sqlfs.errors import named
from sqlfs.sources.marks import MARKS_AMONG_NUMBERS, MARKS_AMONG_TEXT

# Slips of the hand are rare. Labels that differ in case on purpose seldom are.
_MAX_SLIP_SHARE = 0.05
_MIN_COMMON_ROWS = 5
_MAX_LISTED = 5
_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1 ?)+", re.IGNORECASE)


def merge_spellings(counts: Mapping[str, int], target: str) -> tuple[dict[str, str], list[str]]:
    """The class of each label that is not missing, and warnings. `counts` has each one's rows."""
    clusters = defaultdict(list)
    for label in sorted(counts, key=counts.__getitem__, reverse=True):
        if label.strip() not in MARKS_AMONG_TEXT:
            clusters[spelling_key(label)].append(label)
    classes = {label: label for cluster in clusters.values() for label in cluster}
    merged, twins = [], []
    for usual, *others in clusters.values():
        max_slips = math.ceil(_MAX_SLIP_SHARE * counts[usual])
        if counts[usual] >= _MIN_COMMON_ROWS and all(counts[each] <= max_slips for each in others):
            classes |= dict.fromkeys(others, usual)
            merged += [f"{each!r} ({counts[each]:,}) as {usual!r}" for each in others]
        elif others:
            twins.append(" and ".join(f"{each!r} ({counts[each]:,})" for each in [usual, *others]))
    # A dash or `None` is as often a class as not, so only the other marks are worth a word.
    marks = [
        repr(label)
        for label in set(classes.values())
        if label.lower() in MARKS_AMONG_NUMBERS and label.lower() not in ("-", "none")
    ]
    findings = [
        (merged, "rare spellings were read as their common twins", "To keep them apart"),
        (twins, "these classes differ only in spelling, and stay apart", "If that is right"),
        (sorted(marks), "these classes may stand for a missing value", "If they are classes"),
    ]
    return classes, [
        f"In the target {target!r}, {what}: {_listed(found)}. "
        f"{condition}, name the target in {named('nominal')}."
        for found, what, condition in findings
        if found
    ]


def spelling_key(label: str) -> str:
    """Signs stay, since A+ and A- are two grades. So does the case of a genotype, such as AaBB."""
    tidy = " ".join(unicodedata.normalize("NFKC", label).split()).rstrip(".,;") or label
    return tidy if _GENOTYPE.fullmatch(tidy) else tidy.casefold()


def _listed(items: list[str]) -> str:
    more = len(items) - _MAX_LISTED
    return "; ".join(items[:_MAX_LISTED]) + (f" and {more:,} more" if more > 0 else "")
