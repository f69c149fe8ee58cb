"""The errors that sqlfs raises. Each message gives the cause and the remedy."""

import difflib
from collections.abc import Iterable
from contextvars import ContextVar

in_shell = ContextVar("in_shell", default=False)
"""Whether messages name options as the command line does, and not as Python does."""


class SqlfsError(Exception):
    """The base of every error that a user can fix."""


class OptionError(SqlfsError, ValueError):
    """An option is out of range, names nothing, or contradicts another."""


class SourceError(SqlfsError):
    """A file, table or query cannot be opened or read."""


class DataError(SqlfsError, ValueError):
    """The rows were read, but the job cannot be done on them."""


class StoreError(SqlfsError):
    """The results tables cannot be read or written."""


class EngineError(SqlfsError):
    """The engine failed while it ran a statement."""


class SqlfsWarning(UserWarning):
    """What an estimator's result warns of, such as a leak or an empty selection."""


def suggest(wanted: str, names: Iterable[str], listed: int = 12) -> str:
    """A sentence that offers the name nearest to a misspelt one, or else the first few names."""
    by_folded = {name.casefold(): name for name in names}
    near = difflib.get_close_matches(wanted.casefold(), by_folded, n=1)
    if near:
        return f"Did you mean {by_folded[near[0]]!r}?"
    shown = ", ".join(repr(name) for name in list(by_folded.values())[:listed])
    hidden = len(by_folded) - listed
    return f"Choose from {shown}" + (f" and {hidden} more." if hidden > 0 else ".")


def named(option: str, value: object = None) -> str:
    """An option, alone or with a value, as the user would type it.

    >>> named("max_features"), named("screen", False), named("method", "merit")
    ('max_features', 'screen=False', "method='merit'")
    """
    if not in_shell.get():
        return option if value is None else f"{option}={value!r}"
    shown = "" if value is None or isinstance(value, bool) else f" {value}"
    return as_flag(option, value) + shown


def as_flag(option: str, value: object = None) -> str:
    flag = "feature" if option == "features" else option.replace("_", "-")
    return f"--no-{flag}" if value is False else f"--{flag}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
