"""Declarative options: dataclass fields, from which signatures and help are made."""

import functools
import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ParamSpec, Protocol, Self, TypeVar, cast, dataclass_transform

from sqlfs.errors import OptionError, named, suggest

P = ParamSpec("P")
T = TypeVar("T")
OptionsT = TypeVar("OptionsT", bound="Options")
ResultT = TypeVar("ResultT")

Check = Callable[[str, Any], Any]
"""Given an option's name and value, returns the value in its plain type or raises OptionError."""


def text(_: str, value: object) -> str:
    return str(value)


def text_or_false(name: str, value: object) -> object:
    if value is True:
        raise OptionError(f"{name} must be a name or False, not True.")
    return value if value is False else str(value)


def anything(_: str, value: object) -> object:
    return value


def flag(name: str, value: object) -> bool:
    if value not in (True, False):
        raise OptionError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def one_of(*choices: object) -> Check:
    def check(name: str, value: object) -> object:
        if value not in choices:
            raise OptionError(
                f"{name} cannot be {value!r}. {suggest(str(value), map(str, choices))}"
            )
        return value

    return check


def whole(least: int, most: float = math.inf) -> Check:
    def check(name: str, value: object) -> int:
        if not (isinstance(value, Integral) and least <= int(value) <= most):
            bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
            raise OptionError(f"{name} must be a whole number {bounds}, not {value!r}.")
        return int(value)

    return check


def whole_or(word: str, least: int) -> Check:
    """The command line hands such a number over as text."""

    def check(name: str, value: object) -> object:
        count = int(value) if isinstance(value, str) and value.isdecimal() else value
        return value if value == word else whole(least)(f"{name}, unless it is {word!r},", count)

    return check


def number(fits: Callable[[float], bool], expected: str) -> Check:
    def check(name: str, value: object) -> float:
        if not (isinstance(value, Real) and fits(float(value))):
            raise OptionError(f"{name} must be {expected}, not {value!r}.")
        return float(value)

    return check


def as_tuple(value: T | Iterable[T]) -> tuple[T, ...]:
    is_many = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(cast(Iterable[T], value if is_many else [value]))


@dataclass(frozen=True)
class Several:
    """The check for one value or many, which gives a tuple, by default without repeats."""

    each: Check = text
    repeats: bool = False

    def __call__(self, name: str, value: object) -> tuple[Any, ...]:
        values = (self.each(name, one) for one in as_tuple(value))
        return tuple(values if self.repeats else dict.fromkeys(values))


@dataclass(frozen=True)
class Pairs:
    """The check for a mapping of text to numbers. The command line gives it as KEY=NUMBER texts."""

    each: Check

    def __call__(self, name: str, value: object) -> dict[str, Any]:
        if isinstance(value, Mapping):
            return {str(key): self.each(name, amount) for key, amount in value.items()}
        pairs: dict[str, Any] = {}
        for pair in as_tuple(value):
            try:
                key, written = str(pair).rsplit("=", 1)
                amount = float(written)
            except ValueError:
                raise OptionError(f"{name} must be like 'lab_*=2.5', not {pair!r}.") from None
            if key in pairs:
                raise OptionError(f"{name} names {key!r} twice. Keep one.")
            pairs[key] = self.each(name, amount)
        return pairs


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None
    check: Check
    in_shell: bool = True
    without: str | None = None
    """The help of a flag --no-NAME, which gives False to an option that otherwise takes a value."""


def option(
    help: str, metavar: str | None = None, check: Check = text, default: object = None, **shell: Any
) -> Any:
    """A field that is given by keyword. `shell` is the rest of an `Option`."""
    return field(default=default, metadata={Option: Option(help, metavar, check, **shell)})


def positional(
    help: str, metavar: str, check: Check = text, *, default: object = MISSING, kw_only: bool
) -> Any:
    """A field that may be given by position. Type checkers need `kw_only=False` in each call."""
    return field(default=default, kw_only=kw_only, metadata={Option: Option(help, metavar, check)})


@dataclass_transform(
    kw_only_default=True, frozen_default=True, field_specifiers=(field, positional)
)
@dataclass(frozen=True)
class Options:
    """A group of options, checked on creation. None stands for an option's default.

    Each subclass is a frozen dataclass. It may check its options against each other in a method
    `_check`, which runs after those of its bases.
    """

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    def __post_init__(self) -> None:
        for name, (parameter, option) in self.declared().items():
            value = getattr(self, name)
            if value is None and parameter.default is not parameter.empty:
                value = parameter.default
            if value is not parameter.default:
                value = option.check(named(name), value)
            object.__setattr__(self, name, value)
        for group in reversed(type(self).__mro__):
            if check := vars(group).get("_check"):
                check(self)

    @classmethod
    @functools.cache
    def declared(cls) -> dict[str, tuple[inspect.Parameter, Option]]:
        """Positional options first; then the group's own, and those of its bases in order."""
        parameters = inspect.signature(cls).parameters
        options = {each.name: each.metadata[Option] for each in fields(cls) if each.init}
        names = [each.name for each in fields(cls) if not each.kw_only]
        names += [name for group in cls.__mro__ for name in inspect.get_annotations(group)]
        return {name: (parameters[name], options[name]) for name in names if name in options}

    @classmethod
    def given(cls, options: "Options") -> dict[str, Any]:
        """Those of this group's options that are not at their default."""
        values = {each: getattr(options, each.name) for each in fields(cls)}
        return {each.name: value for each, value in values.items() if value != each.default}

    @classmethod
    def of(cls, options: "Options", **changes: Any) -> Self:
        """This group's part of a command's options."""
        return cls(**{each.name: getattr(options, each.name) for each in fields(cls)} | changes)


class Command(Protocol[P, OptionsT, ResultT]):
    """A public function, whose keywords are the fields of a group of options."""

    run: Callable[[Any, OptionsT], ResultT]
    """The same function, for a caller that has the options as one object."""

    def __call__(self, source: Any, *args: P.args, **kwargs: P.kwargs) -> ResultT: ...


def command(
    group: Callable[P, OptionsT],
) -> Callable[[Callable[[Any, OptionsT], ResultT]], Command[P, OptionsT, ResultT]]:
    """Turns `f(source, options)` into a function with a documented keyword for each option."""
    declared = cast(type[Options], group).declared()

    def decorate(run: Callable[[Any, OptionsT], ResultT]) -> Command[P, OptionsT, ResultT]:
        own = inspect.signature(run)
        first, _ = own.parameters.values()
        signature = own.replace(parameters=[first, *(each for each, _ in declared.values())])

        @functools.wraps(run)
        def public(*args: Any, **kwargs: Any) -> ResultT:
            for name in kwargs.keys() - signature.parameters.keys():
                raise OptionError(f"There is no option {name!r} here. {suggest(name, declared)}")
            given = signature.bind(*args, **kwargs).arguments
            return run(given.pop(first.name), cast(type[OptionsT], group)(**given))

        public.__doc__ = f"{inspect.getdoc(run)}\n\n{parameters_section(declared.values())}"
        vars(public).update(__signature__=signature, run=run)
        return cast(Command[P, OptionsT, ResultT], public)

    return decorate


def parameters_section(declared: Iterable[tuple[inspect.Parameter, Option]]) -> str:
    """The options as a docstring lists them, in NumPy's style."""
    lines = ["Parameters", "----------"]
    for each, option in declared:
        kind = inspect.formatannotation(each.annotation).replace("collections.abc.", "")
        default = "" if each.default is each.empty else f", default={each.default!r}"
        lines += [f"{each.name} : {kind}{default}", f"    {option.help}"]
    return "\n".join(lines)
