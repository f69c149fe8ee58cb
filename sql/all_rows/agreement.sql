-- For each of several columns, how much the residuals of rows with the same value agree. As in
-- measures/agreement, that is a sum of products over pairs of rows. A value's pairs are damped as
-- its mean would be shrunk, so that a few frequent values do not drown the rest.
-- Placeholders: values (value_sums); pairs (a value's sum of products); shrinkage.
-- Output: which, agreement, its variance, the sum of the squares of each value's part of that,
-- and the damped sizes of the pairs and of the rows.
with damped as (
    select
        which,
        ($pairs - squares) / (size + $shrinkage) as agreement,
        2 * (squares * squares - fourths) / power(size + $shrinkage, 2) as variance,
        (size * size - size_squares) / (size + $shrinkage) as pairs,
        size / (size + $shrinkage) as size
    from ($values) as by_value
)

select which, sum(agreement), sum(variance), sum(variance * variance), sum(pairs), sum(size)
from damped
group by which
