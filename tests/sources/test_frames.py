import pandas as pd

from sqlfs.engines.duckdb.frames import open_frame


def test_arrow_backed_columns_go_with_mixed_objects(engine):
    rows = 150_000  # More than DuckDB scans in one piece.
    numbers = pd.array(range(rows), "int64[pyarrow]")
    mixed = [at if at % 2 else f"x{at}" for at in range(rows)]
    frame = pd.DataFrame({"Age": numbers, "age": mixed, 'a "b"': -numbers}, index=mixed)
    table = open_frame(engine, frame)
    assert [column.name for column in table.columns] == list(frame)
    columns = ", ".join(column.sql for column in table.columns)
    copied = engine.rows(f"select {columns} from {table.relation} order by 1")
    assert copied == [(at, str(each), -at) for at, each in enumerate(mixed)]
