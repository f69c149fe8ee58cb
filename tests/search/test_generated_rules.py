"""Classic rules without noise, as whole truth tables: each needs all its columns and no other."""

from itertools import product

import pandas as pd
import pytest

import sqlfs


def monk(rule):
    """Thrun's MONK's problems: every robot of six attributes."""
    values = [range(1, count + 1) for count in (3, 3, 2, 3, 4, 2)]
    robots = pd.DataFrame(product(*values), columns=[f"a{n}" for n in range(1, 7)])
    return robots.assign(y=rule(robots))


def bits(count):
    return pd.DataFrame(product((0, 1), repeat=count)).add_prefix("b")


def parity(of, count):
    table = bits(count)
    return table.assign(y=table[of].sum(axis=1) % 2)


def multiplexer(address_bits, idle_bits=0):
    """The first bits give the number of the later bit that is the class."""
    table = bits(address_bits + 2**address_bits + idle_bits)
    values = table.to_numpy()
    address = values[:, :address_bits] @ [2**bit for bit in range(address_bits)]
    return table.assign(y=values[table.index, address_bits + address])


ODD_ONES = ["b1", "b2", "b3", "b5", "b7"]
RULES = {
    "monk1": (monk(lambda r: (r.a1 == r.a2) | (r.a5 == 1)), ["a1", "a2", "a5"]),
    "monk2": (monk(lambda r: (r == 1).sum(axis=1) == 2), [f"a{n}" for n in range(1, 7)]),
    "monk3": (
        monk(lambda r: (r.a5 == 3) & (r.a4 == 1) | (r.a5 != 4) & (r.a2 != 3)),
        ["a2", "a4", "a5"],
    ),
    "parity3+5": (parity(ODD_ONES[:3], 8), ODD_ONES[:3]),
    "parity5+5": (parity(ODD_ONES, 10), ODD_ONES),
    "mux6 twice": (pd.concat([multiplexer(2)] * 2), [f"b{n}" for n in range(6)]),
    "mux6+3": (multiplexer(2, 3), [f"b{n}" for n in range(6)]),
    "mux11": (multiplexer(3), [f"b{n}" for n in range(11)]),
}


@pytest.mark.parametrize("name", RULES)
def test_the_default_method_selects_the_columns_of_the_rule(name):
    table, needed = RULES[name]
    result = sqlfs.select(table, "y")
    assert (result.selected, result.inconsistent_rows) == (needed, 0)


@pytest.mark.parametrize("seed", range(1, 5))
def test_a_rule_whose_last_column_leaves_each_row_alone_is_completed_at_any_seed(seed):
    assert len(sqlfs.select(RULES["monk2"][0], "y", seed=seed).selected) == 6


@pytest.mark.parametrize("name", RULES)
def test_the_exact_search_proves_them_minimal(name):
    table, needed = RULES[name]
    result = sqlfs.select(table, "y", method="exact", screen=False, discretize="none")
    assert (result.selected, result.proven_minimal) == (needed, True)
