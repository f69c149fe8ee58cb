-- A relation that a query spells out.
-- Placeholders: rows; names (of their columns).
(select * from (values
$rows
) as listed ($names))
