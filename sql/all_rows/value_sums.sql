-- For each value of several columns, in one scan: the sums that agreement needs. A row that stands
-- for several counts as so many. Columns of few values are first grouped together, in a bundle,
-- since the work grows with the number of grouping sets.
-- Placeholders: rows (with the columns, frequency, part, size and the residuals); keys (the
-- columns); which (a bundle's number, from the grouping); sets (one for each bundle); part (with a
-- comma, if the sets have it); totals (of the residuals, aliased); square (of a row's residuals);
-- members (each column's number and its bundle's); masked (aliased: each column, NULL but in its
-- own rows).
-- Output: which (a column's number), the columns, part, the totals, squares, fourths, size,
-- size_squares.
select
    which,
    $keys$part,
    $totals,
    sum(squares) as squares,
    sum(fourths) as fourths,
    sum(size) as size,
    sum(size_squares) as size_squares
from (
    select /*+ broadcast(members) */ which, $masked$part, $names, squares, fourths, size, size_squares
    from (
        select
            $which as bundle,
            $keys$part,
            $totals,
            sum(square) as squares,
            sum(square * square / frequency) as fourths,
            sum(size) as size,
            sum(size * size / frequency) as size_squares
        from (select *, $square / frequency as square from ($rows) as residuals) as squared
        group by grouping sets ($sets)
    ) as bundled
    inner join (values $members) as members (which, its_bundle) on bundle = its_bundle
) as unbundled
group by which, $keys$part
