import duckdb
import pytest

import sqlfs
from benchmarks.planted import planted

KNOWN = {
    "monk1": ["a1", "a2", "a5"],
    "monk3": ["a2", "a4", "a5"],
    "corral": ["A0", "A1", "B0", "B1"],
    "parity5+5": [f"Bit {bit}" for bit in (2, 3, 4, 6, 8)],
    "led24": [f"attribute#{number}" for number in range(1, 8)],
    "gametes_2way": ["P1", "P2"],
    "gametes_3way": ["P1", "P2", "P3"],
    "mux6": ["Address bit 1", "Address bit 2", *(f"Bit {bit}" for bit in range(4))],
    "mux11": [f"A_{bit}" for bit in range(3)] + [f"R_{bit}" for bit in range(8)],
}
MINIMA = {
    "australian": (38, 10),
    "crx": (8, 13),
    "diabetes": (139, 6),
    "german": (2, 12),
    "glass": (32, 7),
    "heart": (12, 9),
    "segment": (6, 8),
    "vehicle": (37, 17),
    "vote": (0, 9),
}


@pytest.mark.parametrize("name", KNOWN)
def test_the_defaults_select_the_known_columns(data, name):
    assert sqlfs.select(data / "known" / f"{name}.csv", "class").selected == KNOWN[name]


@pytest.mark.parametrize("options", [{}, {"method": "exact"}, {"method": "exact", "screen": False}])
def test_mushroom_needs_four_columns(data, options):
    result = sqlfs.select(data / "known" / "mushroom.csv", "class", **options)
    assert (len(result.selected), result.inconsistent_rows, result.proven_minimal) == (4, 0, True)


def test_a_truth_table_needs_no_screen(data):
    assert len(sqlfs.select(data / "known" / "monk2.csv", "class", screen=False).selected) == 6


@pytest.mark.parametrize("name", MINIMA)
@pytest.mark.parametrize("method", ["ga", "exact"])
def test_the_textbook_minima_are_reached(data, name, method):
    path = data / "lanzi" / f"{name}.csv"
    result = sqlfs.select(path, "class", method=method, discretize="mdl", screen=False)
    assert (result.inconsistent_rows, len(result.selected)) == MINIMA[name]
    assert result.proven_minimal or method == "ga"


@pytest.mark.parametrize(
    ("rows", "seed", "continuous"),
    [(20_000, 1, False), (20_000, 2, False), (20_000, 3, True), (150_000, 4, False)],
)
def test_the_planted_columns_are_found(rows, seed, continuous):
    table = planted(rows, seed=seed, continuous=continuous)
    with duckdb.connect() as connection:
        result = sqlfs.select(connection, "class", query=table.query, seed=seed)
    assert set(result.selected) == table.true_columns
