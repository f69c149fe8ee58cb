"""Writes to the terminal, never reading a user's names as markup or as control codes."""

import io
import os
import sys

from rich.console import Console, RenderableType
from rich.text import Text

import sqlfs

_UNWRAPPED = 10_000


def plain(text: object, style: str = "") -> Text:
    return Text(sqlfs.printable(str(text)), style)


def console(*, stderr: bool = False) -> Console:
    """Lines sent to a pipe are not wrapped, unless COLUMNS gives a width."""
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    has_width = stream.isatty() or os.environ.get("COLUMNS", "").isdecimal()
    return Console(file=stream, highlight=False, width=None if has_width else _UNWRAPPED)


def write(*parts: RenderableType, stderr: bool = False) -> None:
    """Without the spaces that rich leaves at the end of a table's row or a wrapped line."""
    out = console(stderr=stderr)
    for part in parts:
        for segments in out.render_lines(plain(part) if isinstance(part, str) else part, pad=False):
            line = Text.assemble(*((each.text, each.style or "") for each in segments))
            line.rstrip()
            out.print(line, soft_wrap=True)


def complain(kind: str, message: str) -> None:
    lines = Text("\n").join(plain(line) for line in message.split("\n"))
    style = "bold red" if kind == "Error" else "yellow"
    write(Text.assemble((f"{kind}: ", style), lines), stderr=True)
