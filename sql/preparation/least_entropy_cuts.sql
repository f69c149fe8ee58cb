-- In each span of a column, the leftmost gap that leaves the least class entropy.
-- A side of n rows has n log2(n) - sum over classes of c log2(c) bits. Running sums of the
-- change in c log2(c) give that for every gap at once, however many classes there are.
-- Bits are integers, in steps of 1 / scale, so that their sums do not depend on the order.
-- Placeholders: cells; spans (rows of span, feature, low, high); scale; slack (rounding, in steps).
-- Output: span, below, above, and for the left and the right side: rows, classes and bits;
-- then the classes and bits of the whole span.
with class_runs as (
    select /*+ broadcast(spans) */
        span,
        value,
        n,
        sum(n) over (
            partition by span, label order by value asc rows unbounded preceding
        ) as upto,
        sum(n) over (partition by span, label) as total
    from $cells as cells
    inner join (values $spans) as spans (span, feature, low, high)
        on cells.feature = spans.feature and value between low and high
),

steps as (
    select
        span,
        value,
        sum(n) as n,
        sum(case when upto = n then 1 else 0 end) as classes_begun,
        sum(case when upto = total then 1 else 0 end) as classes_ended,
        sum(
            cast(floor($scale * upto * log2(upto)) as bigint)
            - cast(floor($scale * (upto - n) * log2(greatest(upto - n, 1))) as bigint)
        ) as left_gains,
        sum(
            cast(floor($scale * (total - upto + n) * log2(total - upto + n)) as bigint)
            - cast(floor($scale * (total - upto) * log2(greatest(total - upto, 1))) as bigint)
        ) as right_loses
    from class_runs
    group by span, value
),

sides as (
    select
        span,
        value as below,
        lead(value) over (partition by span order by value asc) as above,
        sum(n) over upto_here as left_n,
        sum(n) over whole - sum(n) over upto_here as right_n,
        sum(classes_begun) over upto_here as left_classes,
        sum(classes_ended) over whole - sum(classes_ended) over upto_here as right_classes,
        sum(classes_begun) over whole as classes,
        sum(left_gains) over upto_here as left_sum,
        sum(right_loses) over whole - sum(right_loses) over upto_here as right_sum,
        sum(left_gains) over whole as whole_sum
    from steps
    window
        upto_here as (partition by span order by value asc rows unbounded preceding),
        whole as (
            partition by span order by value asc
            rows between unbounded preceding and unbounded following
        )
),

gaps as (
    select
        *,
        cast(floor($scale * left_n * log2(left_n)) as bigint) - left_sum as left_bits,
        cast(floor($scale * right_n * log2(right_n)) as bigint) - right_sum as right_bits,
        cast(floor($scale * (left_n + right_n) * log2(left_n + right_n)) as bigint)
        - whole_sum as bits
    from sides
    where right_n > 0
),

tied as (
    select *, row_number() over (partition by span order by below asc) as place
    from (select *, min(left_bits + right_bits) over (partition by span) as fewest from gaps) as rated
    where left_bits + right_bits <= fewest + $slack
)

select
    span, below, above,
    left_n, left_classes, left_bits,
    right_n, right_classes, right_bits,
    classes, bits
from tied
where place = 1
