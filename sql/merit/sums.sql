-- Some columns' distances to the neighbours, weighted and summed in fixed point, so that order
-- cannot matter. Pairs are grouped by exponent, so that small weights keep their precision.
-- Placeholders: neighbours; condition (on them); factor (a pair's weight); max_distance (in one
-- column of a pair); points; bits (of the largest integer); terms (aliased: `units` times a
-- distance over a and b, or `whole_units` times 0 or 1); sums (aliased, of the terms).
-- Output: permutation, exponent, role (0 query point, 1 neighbour), batch (of the point in that
-- role), and the sums, in units of 2^(exponent - bits).
with sized as (
    select *, 8 * cast(ceil(log2(factor * $max_distance) / 8) as integer) as exponent
    from (select *, $factor as factor from $neighbours where $condition) as weighted
),

fixed_point as (
    select *, cast(floor(least(units, power(2, $bits))) as bigint) as whole_units
    from (select *, factor * power(2, $bits - exponent) as units from sized) as in_units
),

terms as (
    select permutation, exponent, a.batch as query_batch, b.batch as other_batch, $terms
    from $points as b
    inner join fixed_point on other_id = b.id
    inner join $points as a on query_id = a.id
)

select
    permutation,
    exponent,
    cast(query_batch is null as integer) as role,
    coalesce(query_batch, other_batch) as batch,
    $sums
from terms
group by permutation, exponent, grouping sets ((query_batch), (other_batch))
order by exponent asc
