"""Files that a library opens whole: a zip of one table, Feather and Stata."""

import zipfile
from importlib import import_module
from pathlib import Path

from sqlfs.errors import SourceError
from sqlfs.sources.files.listing import NOT_DATA


def unzip(file: Path, folder: Path) -> Path:
    try:
        with zipfile.ZipFile(file) as archive:
            names = [each.filename for each in archive.infolist() if not each.is_dir()]
            tables = [n for n in names if not NOT_DATA.search(n) and Path(n).name[0] != "."]
            if len(tables) == 1 and not tables[0].lower().endswith(".zip"):
                return Path(archive.extract(tables[0], folder))
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise SourceError(f"The zip is damaged or has a password ({error}). Unpack it.") from error
    found = ", ".join(map(repr, (tables or names)[:5])) or "nothing"
    raise SourceError(f"It is a zip of {found}, not of one table. Unpack it, and name the table.")


def read_frame(file: Path, kind: str) -> object:
    try:
        if kind == "Stata":
            return import_module("pandas").read_stata(file)
        return import_module("pyarrow.feather").read_table(file)
    # A damaged file raises errors of many kinds, and Feather needs pyarrow.
    except Exception as error:
        raise SourceError(f"Reading it as {kind} fails: {error}") from error
