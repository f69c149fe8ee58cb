import numpy as np
import pandas as pd

from sqlfs.preparation.sample.near_copies import near_copies


def test_each_clients_rows_are_one_cluster(rng):
    client = np.arange(600) // 6
    values = rng.normal(size=(8, 100))[:, client] + rng.normal(scale=0.01, size=(8, 600))
    assert pd.factorize(near_copies(values, ()))[0].tolist() == client.tolist()


def test_rows_that_spread_evenly_are_no_copies(rng):
    assert near_copies(rng.normal(size=(8, 600)), ()) is None
