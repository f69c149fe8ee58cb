-- Some columns of a table, and a model's prediction for each row. The inner queries have only
-- generated names, and there is no CTE, so that nothing of the user's is hidden.
-- Placeholders: outputs; scored (a subquery); order (empty, or by scored.place).
select $outputs
from $scored as scored
$order
