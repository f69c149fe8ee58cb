-- Converts text cells to typed columns, and leaves out empty rows.
-- $cells: a relation of text cells c0, c1, ...; $values: the typed and named columns;
-- $dropped: the columns that were taken to be empty; $surprise: fails the query.
-- Output: $values, in the order of $cells.
select $values
from $cells
where case
    when regexp_matches(concat($dropped), '[^\s\pZ]') then $surprise
    when regexp_matches(c0, '[^\s\pZ]') then true
    else regexp_matches(concat(*columns(*)), '[^\s\pZ]')
end
