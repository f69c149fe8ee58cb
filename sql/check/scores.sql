-- Each row's probability of its own class, of the likeliest one, and of some named ones.
-- Placeholders: rows (with y (the class, from 1), mass, frequency and cluster); scores (a list of
-- the log odds); shares (each after a comma, from scores and total).
-- Output: y, mass, frequency, cluster, loss, likeliest (a class), top (its probability), the shares.
select
    y, mass, frequency, cluster, total - scores[y] as loss,
    list_position(scores, best) as likeliest, exp(best - total) as top$shares
from (
    select *, best + ln(list_sum(list_transform(scores, lambda own: exp(own - best)))) as total
    from (select *, list_max(scores) as best from (select *, $scores as scores from ($rows)))
)
