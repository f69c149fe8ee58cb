-- The sums from which every gain follows.
-- Placeholders: gradients.
-- Output: key, g (the gradient), h (the curvature), v (the variance of g by chance).
select key, sum(g) as g, sum(h) as h, sum(v) as v
from ($gradients) as gradients
group by key
