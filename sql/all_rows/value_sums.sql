-- For each value of several columns, in one scan: the sums that agreement needs. A row that stands
-- for several counts as so many.
-- Placeholders: rows (with the columns, frequency, size and the residuals); which (a column's
-- number, from the grouping); sets (one for each column); totals (of the residuals, aliased);
-- square (of a row's residuals).
-- Output: which, the totals, squares, fourths, size, size_squares.
select
    $which as which,
    $totals,
    sum(square) as squares,
    sum(square * square / frequency) as fourths,
    sum(size) as size,
    sum(size * size / frequency) as size_squares
from (select *, $square / frequency as square from ($rows) as residuals) as squared
group by grouping sets ($sets)
