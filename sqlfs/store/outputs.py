"""Files that sqlfs writes for the user: whole, or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlfs.errors import OptionError, named


def output_path(output: str | os.PathLike[str]) -> Path:
    path = Path(output).expanduser()
    if path.exists() and not path.is_file():
        what = "a folder" if path.is_dir() else "not a regular file"
        raise OptionError(f"{named('output')}: {path} is {what}. Name a file.")
    if not path.parent.is_dir():
        raise OptionError(f"{named('output')}: the folder {path.parent} does not exist. Create it.")
    return path


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` if the block succeeds."""
    try:
        with tempfile.TemporaryDirectory(prefix=".sqlfs-", dir=path.parent) as folder:
            draft = Path(folder).absolute() / "draft"
            yield draft
            draft.replace(path)
    except OSError as error:
        raise OptionError(
            f"Cannot write {path}: {error.strerror}. Choose another place with {named('output')}."
        ) from error
