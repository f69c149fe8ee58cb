"""Made-up tables whose true columns are known."""

import random
from dataclasses import dataclass
from functools import partial


@dataclass(frozen=True)
class Planted:
    query: str
    """DuckDB SQL for the rows. The class is the last column, `class`."""
    columns: list[str]
    true_columns: set[str]


def planted(rows: int, columns: int = 50, seed: int = 0, *, continuous: bool = False) -> Planted:
    """Uniform columns of 2 to 4 values. At shuffled places, a and b have two and c, d, e three.

    The class is a xor b xor (c + d + e > 2), flipped in 5% of the rows. With `continuous`, every
    value gets a uniform fraction added.
    """
    rng = random.Random(seed)
    names = [f"x{place}" for place in range(columns)]
    a, b, c, d, e = true_columns = rng.sample(names, 5)
    levels = {name: rng.randint(2, 4) for name in names} | {a: 2, b: 2, c: 3, d: 3, e: 3}

    uniform = partial(_uniform, seed)
    codes = ", ".join(f"cast(floor({uniform(n)} * {levels[n]}) as integer) as {n}" for n in names)
    values = ", ".join(f"{n} + {uniform(n + '.')} as {n}" if continuous else n for n in names)
    flipped = f"cast({uniform('flip')} < 0.05 as integer)"
    high = f"cast(coded.{c} + coded.{d} + coded.{e} > 2 as integer)"
    label = f"(coded.{a} + coded.{b} + {high} + {flipped}) % 2"
    coded = f"(select i, {codes} from range({rows}) as t (i)) as coded"
    query = f"select {values}, {label} as class from {coded}"
    return Planted(query, names, set(true_columns))


def wide(rows: int, columns: int, seed: int = 0) -> Planted:
    """Columns of three values. The class is whether three of them sum to more than 3."""
    names = [f"x{place}" for place in range(columns)]
    true_columns = random.Random(seed).sample(names, 3)
    codes = ", ".join(f"cast(floor({_uniform(seed, n)} * 3) as integer) as {n}" for n in names)
    coded = f"(select {codes} from range({rows}) as t (i))"
    query = f"select *, {' + '.join(true_columns)} > 3 as class from {coded}"
    return Planted(query, names, set(true_columns))


def _uniform(seed: int, stream: str) -> str:
    # DuckDB combines the hashes of several arguments too simply to give independent columns.
    offset = random.Random(f"{seed} {stream}").randrange(2**62)
    return f"((hash(i + {offset}) >> 11) / {float(2**53)})"
