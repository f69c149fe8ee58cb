"""What the benchmarks share: their command line, the real tables, and Markdown output."""

import argparse
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

_scale = 1.0


def chosen_parts(description: str | None, parts: Sequence[str]) -> Sequence[str]:
    global _scale
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--scale", type=float, default=1, help="shrinks the tables, for a trial")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    _scale = arguments.scale
    return arguments.parts or parts


def scaled(size: int) -> int:
    return round(size * _scale)


def run_parts(description: str | None, parts: Mapping[str, Callable[[], None]]) -> None:
    for name in chosen_parts(description, list(parts)):
        print(f"\n## {name}\n", flush=True)
        parts[name]()


def data_folder(name: str) -> Path:
    if "SQLFS_DATA" not in os.environ:
        raise SystemExit("Set SQLFS_DATA to the folder that holds lanzi/, more/ and modern/.")
    return Path(os.environ["SQLFS_DATA"], name)


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print("|---" * len(cells) + "|")
