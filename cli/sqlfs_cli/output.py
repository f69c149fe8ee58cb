"""What --json, --quiet and --verbose make of a command's output.

Rich is imported only when there is something to lay out, so that --json does not wait for it.
"""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import sqlfs

if TYPE_CHECKING:
    from rich.console import RenderableType

# 1 is a mistake, and 2 a malformed command.
_NOT_PASSED = 3


class _PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(sqlfs.printable, record.getMessage().split("\n")))


@dataclass(frozen=True)
class Output:
    as_json: bool
    quiet: bool
    verbose: bool

    def __post_init__(self) -> None:
        if self.quiet and self.verbose:
            raise sqlfs.OptionError("--quiet contradicts --verbose. Drop one.")
        if self.verbose:
            handler = logging.StreamHandler()
            handler.setFormatter(_PlainFormatter())
            logging.getLogger("sqlfs.sql").addHandler(handler)
            logging.getLogger("sqlfs.sql").setLevel(logging.DEBUG)

    @contextmanager
    def progress(self) -> Iterator[Callable[[str, float], None] | None]:
        if self.quiet or self.verbose or not sys.stderr.isatty():
            yield None
            return
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        from sqlfs_cli.terminal import console

        columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
        with Progress(*columns, console=console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=1)
            yield lambda doing, share: bar.update(task, description=doing, completed=share)

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            from sqlfs_cli.terminal import complain

            complain("Warning", warning)

    def tell(self, facts: dict[str, Any], message: "RenderableType") -> None:
        if self.as_json:
            # JSON has no infinity and no NaN, so they become null.
            finite = json.loads(json.dumps(facts, default=str), parse_constant=lambda _: None)
            print(json.dumps(finite), flush=True)
        elif not (self.quiet and isinstance(message, str)):
            from sqlfs_cli.terminal import write

            write(message)

    def show(self, result: sqlfs.Result | sqlfs.Score | sqlfs.Check | sqlfs.Diff) -> None:
        if self.as_json:
            self.tell(result.to_dict(), "")
        else:
            from sqlfs_cli.summaries import print_summary

            is_check = isinstance(result, sqlfs.Check | sqlfs.Diff)
            print_summary(sqlfs.summarize(result), only_answer=self.quiet, whole=is_check)
        unsaved = result.save_error if isinstance(result, sqlfs.Result | sqlfs.Check) else None
        self.warn(warning for warning in result.warnings if warning != unsaved)
        if isinstance(result, sqlfs.Check) and not result.passed:
            self.warn(filter(None, [unsaved]))
            sys.exit(_NOT_PASSED)
        if unsaved:
            raise sqlfs.StoreError(unsaved)
