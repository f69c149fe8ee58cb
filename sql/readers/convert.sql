-- Converts text cells to typed columns, in the same order.
-- $cells: a relation of cells; $lists: the values of columns that convert alike, as lists;
-- $values: their items, named; $dropped: the cells taken to be empty; $misfit: fails the query.
select $values
from (select $lists from $cells where if(regexp_matches(concat($dropped), '[^\s\pZ]'), $misfit, true))
