-- The loss, and its second-order expansion along some functions of the columns: their Gram matrix
-- under the curvature, whose first row holds the gradients.
-- Placeholders: residuals (a table); tables (one list of lookup tables); curvature, loss (from r);
-- unit; functions (aliased u1, u2, ...: whole numbers, from root); products (the aliased sums of
-- each two).
-- Output: part, held, loss, weight, the products.
select part, held, sum(loss) as loss, sum(weight) as weight, $products
from (
    select /*+ broadcast(model) */
        part,
        held,
        cast(floor($unit * $unit * w * $loss) as double) as loss,
        cast(floor($unit * $unit * w) as double) as weight,
        cast(floor($unit * $unit * w * r / root + 0.5e0) as double) as u0,
        $functions
    from (select *, $unit * sqrt(w * $curvature) + 1e-9 as root from $residuals) as rooted
    cross join (select $tables as tables) as model
) as scaled
group by part, held
