import pytest

from sqlfs.errors import in_shell
from sqlfs.options import ReadOptions
from sqlfs.sources.files import read_file


@pytest.fixture
def read(engine, tmp_path):
    """Reads a path, or content saved under `name`, into {column: (type, values)}.

    Messages name options as the shell does. `read.warnings` holds the last warnings.
    """

    def read(content, name="table.csv", target=None, **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        table, warnings = read_file(engine, path, ReadOptions(**options), target)
        read.warnings = " ".join(warnings)
        rows = engine.rows(f"select * from {table.relation}")
        return {
            column.name: (column.sql_type, [row[at] for row in rows])
            for at, column in enumerate(table.columns)
        }

    token = in_shell.set(True)
    yield read
    in_shell.reset(token)
