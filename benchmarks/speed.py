"""Speed and memory beside other tools, as ratios from one run. Needs the bench extra and Weka.

SQLFS_DATA=path/to/data python -m benchmarks.speed [PART ...]
"""

import subprocess
import sys

from benchmarks import real_speed, select_speed
from benchmarks.harness import run_parts


def merit() -> None:
    subprocess.run([sys.executable, "-m", "benchmarks.merit_speed"], check=True)


if __name__ == "__main__":
    parts = {
        "elimination": real_speed.against_elimination,
        "real-large": real_speed.large_against_a_fit,
        "weak-causes": real_speed.weak_causes,
        "many-floats": real_speed.many_floats,
        "limits": real_speed.limits,
        "peers": select_speed.against_peers,
        "size": select_speed.by_size,
        "scans": select_speed.in_scans,
        "wide": select_speed.wide_tables,
        "merit": merit,
        # Last, since it holds tables in this process, whose peak memory a child would inherit.
        "real-wide": real_speed.wide_against_a_fit,
    }
    run_parts(__doc__, parts)
