"""Files that a library opens whole: a zip of one table, Feather and Stata."""

import zipfile
from collections import Counter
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
                member = archive.getinfo(tables[0])
                # Without its folders, since one named key=value would be taken for a column.
                member.filename = Path(member.filename).name
                return Path(archive.extract(member, folder))
    except OSError:
        raise  # The disk may be at fault, and not the zip.
    # Each method of compression has errors of its own.
    except Exception as error:
        raise SourceError(f"The zip is damaged or has a password ({error}). Unpack it.") from error
    found = ", ".join(map(repr, (tables or names)[:5])) or "nothing"
    raise SourceError(f"It is a zip of {found}, not of one table. Unpack it, and name the table.")


def read_frame(file: Path, kind: str) -> object:
    try:
        if kind == "Stata":
            return _read_stata(file)
        return import_module("pyarrow.feather").read_table(file)
    # A damaged file raises errors of many kinds, and Feather needs pyarrow.
    except Exception as error:
        raise SourceError(f"Reading it as {kind} fails: {error}") from error


def _read_stata(file: Path) -> object:
    """Labels replace a column's codes if every code has one. Otherwise it holds numbers."""
    with import_module("pandas").read_stata(file, iterator=True) as reader:
        frame, label_sets = reader.read(convert_categoricals=False), reader.value_labels()
        # Columns may share a set of labels, and pandas has no public way to tell which is whose.
        set_names = reader._lbllist
    for name, set_name in zip(frame.columns, set_names, strict=True):
        labels = label_sets.get(set_name)
        if labels and frame[name].dropna().isin(labels.keys()).all():
            uses = Counter(labels.values())
            distinct = {
                k: text if uses[text] == 1 else f"{text} ({k})" for k, text in labels.items()
            }
            frame[name] = frame[name].astype("category").cat.rename_categories(distinct)
    return frame
