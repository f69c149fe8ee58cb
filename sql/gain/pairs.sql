-- The pairs of inputs whose exclusive or agrees most with the residuals. Each input is cut in two
-- and becomes a bit. A word holds that bit of 62 rows with like gradients, so that one bit_count
-- does the work of 62 rows.
-- Placeholders: residuals (a table); share (of its rows); scale (of the gradients); codes
-- (unnested); shift (of a code, to its input); is_high, is_wanted (conditions on code); count.
-- Output: first, second, score (standard normal by chance).
with placed as (
    select g, codes, row_number() over (order by g asc, turn asc) - 1 as place
    from (
        select floor($scale * w * r + 0.5e0) as g, turn, codes
        from $residuals
        where screened = 1 and node = 0 and turn < $share
    ) as gradients
),

words as (
    select word, code >> $shift as input, floor(avg(g)) as g, count(*) as n, bit_or(
        case when $is_high then bit else 0 end
    ) as bits
    from (
        select place - place % 62 as word, cast(1 as bigint) << (place % 62) as bit, g, $codes as code
        from placed
    ) as entries
    where $is_wanted
    group by word, code >> $shift
),

sums as (
    select /*+ broadcast(b) */
        a.input as first,
        b.input as second,
        abs(sum(a.g * (a.n - 2 * bit_count((a.bits | b.bits) - (a.bits & b.bits))))) as agreement
    from words as a
    inner join words as b on a.word = b.word and a.input < b.input
    group by a.input, b.input
    order by agreement desc, first asc, second asc
    limit $count
)

select first, second, agreement / deviation as score
from sums
cross join (select sqrt(sum(g * g * n) / count(distinct input) + 1) as deviation from words) as noise
order by agreement desc, first asc, second asc
