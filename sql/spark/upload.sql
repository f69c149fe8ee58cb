-- Rows from a list for each column.
-- Placeholders: lists; names (of the columns).
select inline(arrays_zip($lists)) as ($names)
