-- Makes a table anew, without its indexes. DuckDB drops no NOT NULL from a table that has an index,
-- and 1.5 cannot drop an index and make it again on the same table in one transaction.
-- Placeholders: schema; table; definition (its bracket of columns); copy (of its rows).
drop table $schema.$table;
create table $schema.$table $definition;
insert into $schema.$table select * from $copy order by rowid asc
