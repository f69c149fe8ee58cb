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
        out.print(plain(part) if isinstance(part, str) else part, soft_wrap=not wrap)


def complain(kind: str, message: str) -> None:
    lines = Text("\n").join(plain(line) for line in message.split("\n"))
    style = "bold red" if kind == "Error" else "yellow"
    console(stderr=True).print(Text.assemble((f"{kind}: ", style), lines))
