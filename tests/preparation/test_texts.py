"""Amounts, units and tags, which every kind of source must read alike."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import sqlfs
from sqlfs.errors import DataError
from sqlfs.options import ColumnOptions, SourceOptions
from sqlfs.preparation.dataset import prepare
from sqlfs.sources.opening import open_source

N = list(range(200, 3000, 70))
GROUPED = [f"{n:,}".replace(",", ".") for n in N]


def written(form, numbers=N):
    return [form.format(each) for each in numbers]


NUMBERS = [
    (written("{} €", GROUPED), N, "'1.040 €' may be a fraction or thousands, and is read as thou"),
    (written("{}\N{NO-BREAK SPACE}€", GROUPED), N, "read as thousands"),
    (written("{} km", GROUPED), N, "read as thousands"),
    (written("{},50 €", GROUPED), [n + 0.5 for n in N], ""),
    (written("${:,}"), N, ""),
    ([*written("{}.125 €", range(20)), "955 €"], [*(n + 0.125 for n in range(20)), 955], ""),
    (written("${}.125", range(1, 21)), [n + 0.125 for n in range(1, 21)], "read as a fraction"),
    (GROUPED, [n / 1000 if n > 999 else n for n in N], "read as a fraction"),
    ([*written("{}%"), "0"], [*(n / 100 for n in N), 0], ""),
    ([*written("{}%"), "30"], [*(n / 100 for n in N), None], "missing: '30'"),
    ([*written("{}"), "30%"], [*N, None], "missing: '30%'"),
    ([*written("({})"), "5"], [*(-n for n in N), 5], ""),
    (written("(${})"), [-n for n in N], ""),
    ([*written("{} bhp"), "-1.5 bhp", "0", "NA"], [*N, -1.5, 0, None], "their unit 'bhp'"),
    ([*written("{} bhp"), "bhp"], [*N, None], "missing: 'bhp'"),
    (written("{},5 m2"), [n + 0.5 for n in N], "their unit 'm2'"),
    (written("{}kg"), N, "their unit 'kg'"),
    (written("{} km/h"), N, "their unit 'km/h'"),
    (written("-{}°C"), [-n for n in N], "their unit '°C'"),
]
TEXTS = [
    ([*written("{}%"), *written("{}")], "may differ in unit"),
    ([*written("{} kg"), *written("{}")], "may differ in unit"),
    ([*written("{} kg"), "5 lb"], "'5 lb' may differ in unit"),
    ([*written("{} m2"), "200 m3"], "may differ in unit"),
    (written("({})"), "need not be negative"),
    *[(written(code), "") for code in ["{}A", "{}b", "{}AB", "{}th", "{}st", "{} Main St"]],
]


@pytest.fixture(params=["file", "frame", "database"])
def read(request, tmp_path):
    """The values of a column of text as sqlfs takes them, and the warnings."""

    def read(cells):
        source = frame = pd.DataFrame({"x": cells, "y": np.arange(len(cells)) % 2})
        if request.param == "file":
            frame.to_csv(source := tmp_path / "a.csv", index=False)
        if request.param == "database":
            (source := duckdb.connect()).from_df(frame).create("t")
        with open_source(source, SourceOptions(), "y") as opened:
            dataset = prepare(opened.engine, opened.table, ColumnOptions("y"))
            [profile], rows = dataset.profiles, dataset.rows
            values = opened.engine.rows(f"select {profile.value(rows)} from {rows.relation}")
        return [each for (each,) in values], " ".join([*opened.warnings, profile.warning or ""])

    return read


@pytest.mark.parametrize("times", [1, 30])
@pytest.mark.parametrize(("cells", "values", "warning"), NUMBERS)
def test_numbers_in_text(read, cells, values, warning, times):
    found, warnings = read(cells * times)
    assert found == values * times
    assert warning in warnings if warning else not warnings.strip()


@pytest.mark.parametrize(("cells", "warning"), TEXTS)
def test_mixed_units_and_codes_stay_text(read, cells, warning):
    found, warnings = read(cells)
    assert found == cells
    assert warning in warnings if warning else not warnings.strip()


def test_an_unclear_mark_keeps_a_frames_amounts_as_text():
    frame = pd.DataFrame({"x": written("1.{} €", range(801, 841)), "y": [0, 1] * 20})
    unclear = "'1.801 €' may be a fraction or thousands"
    assert unclear in " ".join(sqlfs.select(frame, "y").warnings)
    with pytest.raises(DataError, match=unclear):
        sqlfs.select(frame, "y", numeric="x")


def test_brackets_are_negative_in_a_column_that_is_declared_numeric():
    frame = pd.DataFrame({"x": written("({})") * 5, "y": N * 5})
    assert sqlfs.select(frame, "y", numeric="x").effects["low"].min() == -max(N)


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        (lambda tags, n: "|".join(tags), "tags: a cell lists several, as in 'tag"),
        (lambda tags, n: str(tags), "tags: "),
        (lambda tags, n: f"{tags[0]}, floor {n % 40}", "identifier: "),
        (lambda tags, n: ", ".join(f"{tag} said {n}" for tag in tags), "identifier: "),
    ],
)
def test_lists_of_tags_are_no_identifiers(rng, cell, reason):
    tags = written("tag{}", range(30))
    cells = [cell(rng.choice(tags, 1 + n % 4, replace=False).tolist(), n) for n in range(300)]
    frame = pd.DataFrame({"x": cells, "z": rng.random(300), "y": [0, 1] * 150})
    assert sqlfs.select(frame, "y").features.set_index("name").reason["x"].startswith(reason)
