"""Dialect detection: the delimiter is the one that the longest run of lines agrees on."""

import re
from itertools import groupby, islice
from typing import NamedTuple

from sqlfs.errors import OptionError, SourceError, named
from sqlfs.options import ReadOptions
from sqlfs.sources.files.layout import HEAD_LINES
from sqlfs.sources.files.text import TextFile

_SAMPLE_CHARACTERS = 1 << 20
_MIN_RUN = 8
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SINGLE_QUOTED = re.compile(r"(^|[,;\t|]) *'[^']*' *([,;\t|]|$)")
_LIBSVM_ROW = re.compile(r"[-+\d.,eE]*(\s+(\d+|qid):[-+\d.eE]+)*")
_PAIR_BUT_NO_CLOCK = re.compile(r"\s(?![012]?\d:[0-5]\d\b(?!\.))\d+:")


class Dialect(NamedTuple):
    delimiter: str
    quotechar: str = '"'
    escapechar: str | None = None


def find_dialect(file: TextFile, options: ReadOptions) -> Dialect:
    given = _DELIMITER_NAMES.get(options.delimiter or "", options.delimiter)
    if given is not None and (len(given) != 1 or given in '"\r\n'):
        raise OptionError(f"{named('delimiter', given)}: give one character, 'tab' or 'space'.")
    with file.open() as text:
        list(islice(text, max(options.header or 0, 1) - 1))
        lines = list(islice(filter(str.strip, text.readlines(_SAMPLE_CHARACTERS)), HEAD_LINES))
    if lines and "\0" in lines[0][:-2]:
        raise SourceError(
            "It is not a text file, or it is UTF-16 without a byte-order mark. "
            f"Give it the ending of its format, or pass {named('encoding', 'utf-16-le')}."
        )
    if given is None and _is_libsvm(lines):
        raise SourceError(
            "sqlfs does not read LIBSVM (svmlight) files, whose rows are index:value pairs. "
            "Load it with scikit-learn's load_svmlight_file, and save it as Parquet."
        )
    sample = "".join(lines)
    single = [bool(_SINGLE_QUOTED.search(line)) for line in lines]
    is_single = any(single[:1]) or 2 * sum(single) > len(single)
    quote = "'" if is_single and not re.search(r'(?m)(^|[,;\t|])"', sample) else '"'
    # A file escapes its quotes with backslashes only if it doubles none.
    escaped = re.search(r'\\"[^,;\t|\n]', sample) and not re.search(r'[^\\,;\t|\n]""', sample)
    quoted = rf"(?<![^,;\t| \n])({quote}[^{quote}]*{quote})+"
    bare = re.sub(quoted, "_", sample.rstrip("\n")).split("\n")
    runs = (
        (len(list(run)) if count else 0, count, delimiter)
        for delimiter in ",;\t|"
        for count, run in groupby(line.count(delimiter) for line in bare)
    )
    length, _, found = max(runs)
    # A short file needs a run of only half its lines, since a title or an odd row may break it.
    if length < min(_MIN_RUN, max(len(bare) // 2, 2), len(bare)):
        found = "," if ".csv" in map(str.lower, file.path.suffixes[-2:]) else " "
    return Dialect(given or found, quote, "\\" if escaped else None)


def _is_libsvm(lines: list[str]) -> bool:
    rows = [line.partition("#")[0].rstrip() for line in lines]
    return all(map(_LIBSVM_ROW.fullmatch, rows)) and any(map(_PAIR_BUT_NO_CLOCK.search, rows))
