-- Tests whether some columns tell about the class, given others. Each group of the given columns
-- (a stratum) is a table of the tested columns' groups by the classes.
-- The mean and variance of Pearson's statistic are Haldane's, exact for fixed margins: they hold
-- in sparse tables, where the degrees of freedom mislead.
-- Placeholders: masked; keys (the tested columns', by name); strata (the given ones', by name);
-- same_stratum (a join condition between a and b).
-- Output: subset, pearson, mean, variance, g (the likelihood ratio statistic), freedom.
with cells as (
    select subset, $strata, $keys, label, cast(sum(n) as double) as n
    from ($masked) as masked
    group by subset, $strata, $keys, label
),

class_totals as (
    select subset, $strata, label, sum(n) as class_n
    from cells
    group by subset, $strata, label
),

class_margins as (
    select subset, $strata, cast(count(*) as double) as c, sum(1 / class_n) as c_inverse
    from class_totals
    group by subset, $strata
    having count(*) > 1
),

group_totals as (
    select subset, $strata, sum(n) as n, sum(n * share) as squares, sum(n * ln(share)) as logs
    from (
        select a.*, n / class_n as share
        from cells as a
        inner join class_totals as b
            on a.subset = b.subset and a.label = b.label and $same_stratum
    ) as shares
    group by subset, $strata, $keys
),

group_margins as (
    select
        subset,
        $strata,
        sum(n) as n,
        cast(count(*) as double) as r,
        sum(1 / n) as r_inverse,
        sum(squares / n) as squares,
        sum(logs - n * ln(n)) as logs
    from group_totals
    group by subset, $strata
    having count(*) > 1
),

strata as (
    select
        a.subset,
        n,
        n * (squares - 1) as pearson,
        2 * (logs + n * ln(n)) as g,
        (r - 1) * (c - 1) as freedom,
        (r - 1) * (n - r) / (n - 1) as r_spread,
        (c - 1) * (n - c) / (n - 1) as c_spread,
        (n * r_inverse - r * r) / greatest(n - 2, 1) as r_unevenness,
        (n * c_inverse - c * c) / greatest(n - 2, 1) as c_unevenness
    from group_margins as a
    inner join class_margins as b on a.subset = b.subset and $same_stratum
)

select
    subset,
    sum(pearson) as pearson,
    sum(freedom * n / (n - 1)) as mean,
    sum(
        2 * n / greatest(n - 3, 1) * (r_spread - r_unevenness) * (c_spread - c_unevenness)
        + n * n / (n - 1) * r_unevenness * c_unevenness
    ) as variance,
    sum(g) as g,
    sum(freedom) as freedom
from strata
group by subset
