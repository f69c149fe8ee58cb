"""The patterns for numbers in text must mean the same on every engine."""

import pytest

import sqlfs
from sqlfs.options import ColumnOptions, SourceOptions
from sqlfs.preparation.dataset import prepare
from sqlfs.sources.opening import open_source
from tests.preparation.test_texts import NUMBERS, TEXTS


def test_amounts_units_and_codes_are_read_alike(each, parquet):
    cases = [*NUMBERS, *((cells, cells, warning) for cells, warning in TEXTS)]
    table = {f"x{at}": (cells + [None] * 80)[:80] for at, (cells, *_) in enumerate(cases)}
    path = parquet(table | {"y": [0, 1] * 40})
    with open_source(path, SourceOptions(**each.options), "y") as opened:
        dataset = prepare(opened.engine, opened.table, ColumnOptions("y"))
        values = ", ".join(profile.value(dataset.rows) for profile in dataset.profiles)
        columns = zip(
            *opened.engine.rows(f"select {values} from {dataset.rows.relation}"), strict=True
        )
    for profile, found, (_, expected, warning) in zip(
        dataset.profiles, columns, cases, strict=True
    ):
        assert list(found[: len(expected)]) == pytest.approx(expected)
        assert warning in profile.warning if warning else not profile.warning


def test_tags_are_found_alike(each, parquet, rng):
    cells = ["|".join(rng.choice(list("abcdefghij"), 2 + n % 4)) for n in range(100)]
    result = sqlfs.select(
        parquet({"x": [*cells, None], "y": [0, 1] * 50 + [0]}), "y", **each.options
    )
    assert result.features.reason[0].startswith("tags: ")
