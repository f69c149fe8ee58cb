"""How SQL is spelt, apart from running it."""

import logging
from abc import ABC, abstractmethod
from typing import ClassVar

from sqlfs.engines.table import Column
from sqlfs.engines.templates import double, load_template

log = logging.getLogger("sqlfs.sql")


class Dialect(ABC):
    dialect: ClassVar[str]
    """The folder under sql/ whose files override the shared ones."""

    def sql(self, query: str, /, **placeholders: object) -> str:
        """The text of sql/<query>.sql with its placeholders filled. The log names the file."""
        file, template = load_template(query, self.dialect)
        heading = f"-- {file}\n" if log.isEnabledFor(logging.DEBUG) else ""
        return heading + template.substitute(placeholders)

    def select(self, columns: str, table: str, where: str = "true") -> str:
        return self.sql("select", columns=columns, table=table, condition=where)

    def step(self, query: str) -> str:
        """A subquery whose columns may each be read many times. It still needs an alias."""
        return f"({query})"

    def double(self, value: float) -> str:
        return double(value)

    def constant(self, value: str | float) -> str:
        """A fetched value as a literal of the same type."""
        if isinstance(value, str):
            return self.literal(value)
        return self.double(value) if isinstance(value, float) else f"({value})"

    def exp(self, power: str) -> str:
        """Never an error, however large or small."""
        return f"exp({power})"

    def same_text(self, one: str, other: str) -> str:
        """Whether what `as_text` gave equals another text, byte by byte."""
        return f"{one} = {other}"

    @abstractmethod
    def quote(self, name: str) -> str:
        """A name as an identifier."""

    @abstractmethod
    def literal(self, text: str) -> str:
        """A string as a literal."""

    @abstractmethod
    def as_text(self, column: Column) -> str:
        """A column as text that compares byte by byte, NULL where missing or NaN.

        An instant is written in UTC.
        """
