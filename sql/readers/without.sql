-- Leaves out some rows.
-- $cells: a relation of cells; $rows: the rows' numbers, from 1.
select * from $cells qualify not list_contains([$rows], row_number() over ())
