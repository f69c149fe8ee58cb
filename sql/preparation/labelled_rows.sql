-- The rows that have a class, under generated names.
-- Placeholders: table; values (aliased expressions, each followed by a comma); label; has_label.
-- Output: the values, and label (0, 1, ...).
select $values $label as label
from $table
where $has_label
