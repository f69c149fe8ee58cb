-- The share of the loss that is left, and the sums for its variance by the delta method. The
-- pieces of evidence are the groups, and the rows that have none.
-- Placeholders: rows (a table with loss, null_loss, actual, expected, mass, frequency and cluster).
-- Output: that share (NULL if there is nothing to explain), the sums of the pieces' squared and
-- fourth influences on it, the pieces, the mean null_loss, the rows, and the mean absolute error.
with totals as (
    select
        nullif(sum(mass * null_loss), 0) as whole,
        sum(mass * loss) / whole as ratio,
        whole / sum(mass) as usual,
        cast(sum(frequency) as bigint) as n,
        sum(mass * abs(actual - expected)) / sum(mass) as mae
    from $rows
),

influences as (
    select cluster, frequency, mass * (loss - ratio * null_loss) / whole as influence
    from $rows, totals
),

pieces as (
    select influence / frequency as influence, frequency from influences where cluster is null
    union all
    select sum(influence), 1 from influences where cluster is not null group by cluster
)

select ratio, squares, fourths, pieces, usual, n, mae
from totals, (
    select
        sum(frequency * pow(influence, 2)) as squares,
        sum(frequency * pow(influence, 4)) as fourths,
        cast(sum(frequency) as double) as pieces
    from pieces
)
