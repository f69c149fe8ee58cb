"""Makes typer's commands from the options that the library declares."""

import inspect
from collections.abc import Callable, Iterator
from types import GenericAlias
from typing import Any, get_args

import typer
from typer.core import TyperCommand

from sqlfs.declaration import Option, Options, Pairs, Several
from sqlfs.errors import as_flag
from sqlfs.options import HEADINGS
from sqlfs_cli.output import Output

Body = Callable[[str, Any, Output], None]


def _parameter(name: str, kind: object, info: object) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=info, annotation=kind)


def _switch(name: str, help: str) -> inspect.Parameter:
    return _parameter(name, bool, typer.Option(False, as_flag(name.removeprefix("as_")), help=help))


_OUTPUT = [
    _switch("as_json", "Print one JSON object."),
    _switch("quiet", "Print only the answer, with no progress."),
    _switch("verbose", "Log each SQL statement."),
]


class _Grouped(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        flags = (each for each in self.get_params(ctx) if each.param_type_name == "option")
        records = {str(each.name).removeprefix("as_"): each.get_help_record(ctx) for each in flags}
        sections = {
            heading: [records.pop(n) for x in names.split() for n in (x, f"no_{x}") if n in records]
            for heading, names in HEADINGS.items()
        }
        next(iter(sections.values())).extend(records.values())
        for heading in filter(sections.get, sections):
            with formatter.section(heading):
                formatter.write_dl(sections[heading])


def command(app: typer.Typer, arguments: str, example: str) -> Callable[[Body], None]:
    """Registers `body(argument, options, out)`, with a flag for each field of `options`' type.

    `argument` is the first of the `arguments`. Any further one is a field of `options`.
    """
    names = arguments.lower().split()

    def register(body: Body) -> None:
        group = inspect.get_annotations(body)["options"]

        def callback(as_json: bool, quiet: bool, verbose: bool, **given: Any) -> None:
            first = given.pop(names[0]) if names else ""
            for name in [name.removeprefix("no_") for name in given if name.startswith("no_")]:
                if given.pop(f"no_{name}"):
                    if given.get(name) is not None:
                        raise typer.BadParameter(f"--no-{name} contradicts --{name}. Drop one.")
                    given[name] = False
            body(first, group(**given), Output(as_json, quiet, verbose))

        positional = [_parameter(name, str, typer.Argument(metavar=name.upper())) for name in names]
        signature = inspect.Signature([*positional, *_flags(group, names), *_OUTPUT])
        vars(callback).update(__signature__=signature)
        epilog = f"\b\nExample: sqlfs {body.__name__} {example}"
        help = inspect.getdoc(body)
        if "source" in names:
            help = f"{help}\n\nSOURCE is a .duckdb file or a data file."
        app.command(body.__name__, cls=_Grouped, help=help, epilog=epilog)(callback)

    return register


def _flags(group: type[Options], arguments: list[str]) -> Iterator[inspect.Parameter]:
    for name, (parameter, option) in group.declared().items():
        if name in arguments or not option.in_shell:
            continue
        kinds = set(get_args(parameter.annotation) or [parameter.annotation]) - {type(None)}
        without = option.without
        if kinds != {bool}:
            kind = next((kind for kind in (str, int, float) if kind in kinds), str)
            yield _parameter(name, GenericAlias(list, kind), _valued(parameter, option))
        elif parameter.default is False:
            yield _switch(name, option.help)
        else:
            without = f"Do not {option.help[0].lower()}{option.help[1:]}"
        if without:
            yield _switch(f"no_{name}", without)


def _valued(parameter: inspect.Parameter, option: Option) -> object:
    """Every value is collected, since typer would silently keep the last of several."""
    repeats = isinstance(option.check, Several | Pairs)
    has_default = parameter.default not in (None, (), parameter.empty)
    return typer.Option(
        ... if parameter.default is parameter.empty else None,
        as_flag(parameter.name),
        callback=None if repeats else _only_value,
        metavar=option.metavar,
        help=option.help
        + " Repeatable." * repeats
        + f" Default: {parameter.default}." * has_default,
    )


def _only_value(values: list[object] | None) -> object:
    if values and values[1:]:
        raise typer.BadParameter(f"it takes one value, but was given {len(values)}. Keep one.")
    return values[0] if values else None
