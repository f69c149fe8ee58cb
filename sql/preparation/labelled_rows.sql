-- The rows that have a class, under generated names.
-- Placeholders: table; values (aliased expressions, the last being the label); has_label.
-- Output: the values, and label (0, 1, ...).
select $values
from $table
where $has_label
