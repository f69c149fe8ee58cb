"""DuckDB: the default engine, and the one that stores runs."""
