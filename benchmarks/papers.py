"""Reproduces Lanzi (1997) and Perner and Apte (2000).

SQLFS_DATA=path/to/data python -m benchmarks.papers [PART ...]
"""

from benchmarks import paper_lanzi, paper_perner_apte
from benchmarks.harness import run_parts

if __name__ == "__main__":
    parts = {
        "lanzi-table": paper_lanzi.table_one,
        "lanzi-speed": paper_lanzi.against_a_wrapper,
        "perner-apte": paper_perner_apte.tables,
    }
    run_parts(__doc__, parts)
