"""Writes to the terminal so that users' text stays text."""

import io
import sys

from rich.console import Console, RenderableType
from rich.text import Text

_UNWRAPPED = 10_000


def plain(text: object, style: str = "") -> Text:
    """No markup is read in it, and control characters are spelt out."""
    shown = (each if each.isprintable() else repr(each)[1:-1] for each in str(text))
    return Text("".join(shown), style)


def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    return Console(file=stream, highlight=False, width=None if stream.isatty() else _UNWRAPPED)


def write(*parts: RenderableType) -> None:
    out = console()
    for part in parts:
        out.print(plain(part) if isinstance(part, str) else part)


def complain(kind: str, message: str) -> None:
    lines = Text("\n").join(plain(line) for line in message.split("\n"))
    style = "bold red" if kind == "Error" else "yellow"
    console(stderr=True).print(Text.assemble((f"{kind}: ", style), lines))
