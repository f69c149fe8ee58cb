import pytest

from sqlfs.sources.files import ReadOptions, read_file


@pytest.fixture
def read(engine, tmp_path):
    """Reads a path, or content saved under `name`, into {column: (type, values)}."""

    def read(content, name="table.csv", target=None, **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        table, _ = read_file(engine, path, ReadOptions(**options), target)
        rows = engine.rows(f"select * from {table.relation}")
        return {
            column.name: (column.sql_type, [row[at] for row in rows])
            for at, column in enumerate(table.columns)
        }

    return read
