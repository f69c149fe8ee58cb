-- Converts text cells to values, in the same order.
-- $cells: a relation of cells; $lists: for columns that convert alike, a list of their values;
-- $dropped: the cells that were taken to be empty; $misfit: fails the query.
select $lists from $cells where if(regexp_matches(concat($dropped), '[^\s\pZ]'), $misfit, true)
