"""Weka as an outside reference: hand it a frame as ARFF and run one of its classes."""

import os
import shutil
import subprocess
from pathlib import Path

import pandas as pd

DEFAULT_JAR = "/usr/share/java/weka.jar"


def write_arff(frame: pd.DataFrame, path: Path) -> None:
    """Write a frame whose last column is the class.

    The class and every column that does not hold numbers are nominal, with sorted values.
    """
    lines, cells = [f"@relation {_quoted(path.stem)}"], {}
    for place, (name, column) in enumerate(frame.items(), start=1):
        if column.dtype.kind in "iuf" and place < frame.shape[1]:
            kind, write = "numeric", str
        else:
            values = ",".join(map(_quoted, sorted(column.dropna().unique())))
            kind, write = f"{{{values}}}", _quoted
        lines.append(f"@attribute {_quoted(name)} {kind}")
        cells[name] = ["?" if pd.isna(value) else write(value) for value in column]
    rows = map(",".join, zip(*cells.values(), strict=True))
    path.write_text("\n".join([*lines, "@data", *rows, ""]), encoding="utf-8")


def _quoted(value: object) -> str:
    """ARFF escapes text as Python does."""
    return repr(str(value))


def run_weka(class_name: str, *arguments: str | Path) -> str:
    """What a Weka class prints. The environment variable WEKA_JAR says where Weka is."""
    jar = Path(os.environ.get("WEKA_JAR", DEFAULT_JAR))
    if not jar.is_file() or shutil.which("java") is None:
        raise SystemExit(f"Java and {jar} are needed. Install Weka, or set WEKA_JAR to its jar.")
    settings = ["-Dfile.encoding=UTF-8", "-Duser.language=en"]
    finished = subprocess.run(
        ["java", *settings, "-cp", jar, class_name, *arguments],
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    # Weka reports most failures on stderr alone and exits with 0.
    if finished.returncode or not finished.stdout.strip():
        raise RuntimeError(f"{class_name} failed: {finished.stderr.strip()}")
    return finished.stdout
