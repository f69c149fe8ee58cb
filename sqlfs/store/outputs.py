"""Files that sqlfs writes for the user: whole, or not at all."""

import os
import shutil
import stat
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
            if path.exists():
                _copy_access(path, draft)
            draft.replace(path)
    except OSError as error:
        raise OptionError(
            f"Cannot write {path}: {error.strerror}. Choose another place with {named('output')}."
        ) from error


def _copy_access(path: Path, draft: Path) -> None:
    shutil.copystat(path, draft)  # Unlike copymode, it copies Linux's access lists.
    draft.touch()
    old, new = path.stat(), draft.stat()
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        try:
            # Only root may give a file away.
            os.chown(draft, -1 if os.geteuid() else old.st_uid, old.st_gid)
        except OSError:
            draft.chmod(old.st_mode & ~stat.S_IRWXG)  # Do not grant them to a different group.
