"""Speed and memory beside other tools, as ratios from one run. Needs the bench extra and Weka.

SQLFS_DATA=path/to/data python -m benchmarks.speed [PART ...]
"""

import subprocess
import sys

from benchmarks import select_speed
from benchmarks.harness import run_parts


def merit() -> None:
    subprocess.run([sys.executable, "-m", "benchmarks.merit_speed"], check=True)


if __name__ == "__main__":
    parts = {
        "peers": select_speed.against_peers,
        "size": select_speed.by_size,
        "wide": select_speed.wide_tables,
        "merit": merit,
    }
    run_parts(__doc__, parts)
