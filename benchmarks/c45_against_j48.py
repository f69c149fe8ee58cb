"""Our C4.5 beside Weka's J48: leaves, nodes and training accuracy on whole tables.

SQLFS_DATA=path/to/data python -m benchmarks.c45_against_j48 [--unpruned] [TABLE ...]
"""

import argparse
import os
import re
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks.weka import run_weka, write_arff
from sqlfs.estimators import C45Classifier

FOLDERS = ("lanzi", "more")


class Outcome(NamedTuple):
    leaves: int
    nodes: int
    rows_right: int


def run_j48(frame: pd.DataFrame, prune: bool) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.arff")
        write_arff(frame, path)
        options = ["-no-cv"] if prune else ["-no-cv", "-U"]
        printed = run_weka("weka.classifiers.trees.J48", "-t", path, *options)
    labels = ("Number of Leaves", "Size of the tree", "Correctly Classified Instances")
    return Outcome(*(int(re.findall(rf"{label}[\s:]+(\d+)", printed)[0]) for label in labels))


def run_ours(frame: pd.DataFrame, prune: bool) -> tuple[Outcome, float]:
    """The outcome, and the seconds that fitting took."""
    features, classes = frame.iloc[:, :-1], frame.iloc[:, -1]
    started = time.perf_counter()
    model = C45Classifier(prune=prune).fit(features, classes)
    seconds = time.perf_counter() - started
    rows_right = int((model.predict(features) == classes).sum())
    return Outcome(model.get_n_leaves(), model.get_n_nodes(), rows_right), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="names such as vote; all by default")
    parser.add_argument("--data", type=Path, default=os.environ.get("SQLFS_DATA"))
    parser.add_argument("--unpruned", action="store_true")
    options = parser.parse_args()
    if options.data is None:
        parser.error("set SQLFS_DATA or --data to the folder that holds lanzi/ and more/")
    paths = [path for name in FOLDERS for path in sorted((options.data / name).glob("*.csv"))]
    paths = [path for path in paths if not options.tables or path.stem in options.tables]
    if not paths:
        parser.error(f"found no such tables under {options.data}")

    print("| table | leaves | J48 | off by | nodes | J48 | accuracy | J48 | same | seconds |")
    print("|---" * 10 + "|")
    for path in paths:
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
        ours, seconds = run_ours(frame, not options.unpruned)
        theirs = run_j48(frame, not options.unpruned)
        print(
            f"| {path.parent.name}/{path.stem} | {ours.leaves} | {theirs.leaves} "
            f"| {ours.leaves / theirs.leaves - 1:+.1%} | {ours.nodes} | {theirs.nodes} "
            f"| {ours.rows_right / len(frame):.3%} | {theirs.rows_right / len(frame):.3%} "
            f"| {'yes' if ours == theirs else 'no'} | {seconds:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
