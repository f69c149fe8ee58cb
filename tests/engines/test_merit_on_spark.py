import numpy as np
import pandas as pd
import pytest

import sqlfs
from sqlfs.measures.merit import points, pruning, sampling


@pytest.mark.xdist_group("spark")
def test_samples_and_permutations_are_those_of_duckdb(spark, parquet, rng, monkeypatch):
    monkeypatch.setattr(sampling, "MAX_PERMUTATIONS", 2)
    monkeypatch.setattr(pruning, "_MAX_COLUMNS_PER_SCAN", 2)
    for name, value in {"_MIN_NUMBERS": 1, "_MIN_POINTS": 1, "_MAX_SLACK_SHARE": 0.3}.items():
        monkeypatch.setattr(points, name, value)
    monkeypatch.setattr(pruning, "_MIN_PAIRS_PER_TILE", 5000)
    frame = pd.DataFrame({"a": rng.normal(size=150), "b": rng.choice(["x", "y", None], 150)})
    frame = frame.assign(c=rng.integers(0, 9, 150), client=np.arange(150) // 2, y=frame.a > 0)
    frame.loc[:4, "a"] = 9999
    path = parquet(frame)

    def figures(engine):
        ranking = sqlfs.rank(path, "y", method="merit", sample=60, group="client", engine=engine)
        return np.array([(c.merit, c.score, c.chance_score) for c in ranking.columns[:3]])

    assert figures("spark") == pytest.approx(figures("duckdb"))
