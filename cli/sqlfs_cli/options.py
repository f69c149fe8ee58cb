"""Makes click's commands from the options that the library declares."""

import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, get_args

import click

from sqlfs.declaration import Options, Several
from sqlfs.errors import as_flag
from sqlfs_cli.output import Output

OptionsT = TypeVar("OptionsT", bound=Options)
Body = Callable[[str, OptionsT, Output], None]

_OUTPUT = [
    click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object."),
    click.Option(["--quiet"], is_flag=True, help="No progress, and only the answer."),
    click.Option(["--verbose"], is_flag=True, help="Log each SQL statement."),
]
_NO_HEADER = click.Option(["--no-header"], is_flag=True, help="No line of a file holds names.")


def command(
    group: type[OptionsT], arguments: str, example: str
) -> Callable[[Body[OptionsT]], click.Command]:
    """The body gets the first of the `arguments`. Any further one is an option of the group."""
    names = arguments.lower().split()

    def decorate(body: Body[OptionsT]) -> click.Command:
        def callback(as_json: bool, quiet: bool, verbose: bool, **given: Any) -> None:
            first = given.pop(names[0]) if names else ""
            for name in [name.removeprefix("no_") for name in given if name.startswith("no_")]:
                if given.pop(f"no_{name}"):
                    if given.get(name) is not None:
                        raise click.UsageError(f"--no-{name} contradicts --{name}. Drop one.")
                    given[name] = False
            options = group(**{name: None if v == () else v for name, v in given.items()})
            try:
                body(first, options, Output(as_json, quiet, verbose))
            except KeyboardInterrupt:
                sys.exit(130)

        return click.Command(
            body.__name__,
            callback=callback,
            params=[*(click.Argument([name]) for name in names), *_flags(group, names), *_OUTPUT],
            help=inspect.getdoc(body),
            epilog=f"\b\nExample: sqlfs {body.__name__} {example}",
        )

    return decorate


def _flags(group: type[Options], arguments: list[str]) -> Iterator[click.Option]:
    for name, (parameter, option) in group.declared().items():
        if name in arguments or not option.in_shell:
            continue
        kinds = get_args(parameter.annotation) or [parameter.annotation]
        if bool in kinds and parameter.default is not False:
            undone = f"Do not {option.help[0].lower()}{option.help[1:]}"
            yield click.Option([as_flag(name, False)], is_flag=True, help=undone)
        elif bool in kinds:
            yield click.Option([as_flag(name)], is_flag=True, help=option.help)
        else:
            repeats = isinstance(option.check, Several)
            has_default = parameter.default not in (None, (), parameter.empty)
            yield click.Option(
                [as_flag(name), name],
                type=next((kind for kind in (str, int, float) if kind in kinds), str),
                multiple=repeats,
                required=parameter.default is parameter.empty,
                metavar=option.metavar,
                help=option.help
                + " Repeatable." * repeats
                + f" Default: {parameter.default}." * has_default,
            )
        if name == "header":
            yield _NO_HEADER
