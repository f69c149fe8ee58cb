"""Writes to the terminal so that users' text stays text."""

import io
import os
import sys

from rich.console import Console, RenderableType
from rich.text import Text

import sqlfs

_UNWRAPPED = 10_000


def plain(text: object, style: str = "") -> Text:
    """No markup is read in it, and control characters are spelt out."""
    return Text(sqlfs.printable(str(text)), style)


def console(*, stderr: bool = False) -> Console:
    """A pipe has no width unless COLUMNS gives one."""
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    has_width = stream.isatty() or os.environ.get("COLUMNS", "").isdecimal()
    return Console(file=stream, highlight=False, width=None if has_width else _UNWRAPPED)


def write(*parts: RenderableType, wrap: bool = True) -> None:
    out = console()
    for part in parts:
        shown = plain(part) if isinstance(part, str) else part
        if wrap:
            _print_trimmed(out, shown)
        else:
            out.print(shown, soft_wrap=True)


def _print_trimmed(out: Console, part: RenderableType) -> None:
    """Rich pads a table's cells, and leaves the space at which it wraps a line."""
    for segments in out.render_lines(part, pad=False):
        line = Text.assemble(*((each.text, each.style or "") for each in segments))
        line.rstrip()
        out.print(line, soft_wrap=True)


def complain(kind: str, message: str) -> None:
    lines = Text("\n").join(plain(line) for line in message.split("\n"))
    style = "bold red" if kind == "Error" else "yellow"
    _print_trimmed(console(stderr=True), Text.assemble((f"{kind}: ", style), lines))
