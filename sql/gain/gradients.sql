-- Each row's gradient, curvature and variance, once for each of its keys. They are whole numbers
-- of a small unit, so that their sums are exact in any order.
-- Placeholders: residuals (a table); rows (a condition);
-- unit; scale (of r); curvature, spread (from r); shared (a row's part of its keys);
-- codes (an unnested list); key (from shared and code); condition (on code).
-- Output: key, unit (the row's group), g, h, v.
select $key as key, unit, g, h, v
from (
    select shared, unit, g, h, v, $codes as code
    from (
        select
            $shared as shared,
            part,
            unit,
            codes,
            cast(floor($unit * $scale * w * r + 0.5e0) as double) as g,
            cast(ceil($unit * w * $curvature) as double) as h,
            cast(ceil($unit * v * $spread) as double) as v
        from $residuals
        where $rows
    ) as gradients
) as keyed
where $condition
