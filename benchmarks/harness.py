"""What the benchmarks share: their command line, the real tables, and Markdown output."""

import argparse
import os
from collections.abc import Callable, Mapping
from pathlib import Path


def run_parts(description: str | None, parts: Mapping[str, Callable[[], None]]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    names = parser.parse_args().parts or list(parts)
    if unknown := set(names) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for name in names:
        print(f"\n## {name}\n", flush=True)
        parts[name]()


def data_folder(name: str) -> Path:
    if "SQLFS_DATA" not in os.environ:
        raise SystemExit("Set SQLFS_DATA to the folder that holds lanzi/ and more/.")
    return Path(os.environ["SQLFS_DATA"], name)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")
