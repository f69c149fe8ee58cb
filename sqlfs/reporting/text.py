"""Users' names and paths, made fit to show."""

import re
from pathlib import PureWindowsPath

from sqlfs.errors import plural as plural

_QUOTED_PATH = re.compile(r"""(['"])(?:file:|~|[A-Za-z]:)?[/\\](?:(?!\1).)*[/\\](?=.*?\1)""")


def printable(text: str) -> str:
    """Escapes control characters, so that a terminal or a browser cannot act on them."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def shortened(text: str, limit: int) -> str:
    """Cuts out the middle, because long names tend to differ at their ends."""
    text = printable(text)
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-((limit - 1) // 2) :]}"


def amount(cost: float) -> str:
    """Rounded, so that 0.1 + 0.2 shows as 0.3."""
    return f"{cost:,.12g}"


def file_name(path: str) -> str:
    """A run may have been stored on another system, and a Windows path takes both separators."""
    return PureWindowsPath(path).name


def without_folders(sql: str) -> str:
    """A query in which each quoted absolute path is cut down to its file's name."""
    return _QUOTED_PATH.sub(r"\1…/", sql)
