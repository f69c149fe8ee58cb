-- Finds a row of totals at the end of a table.
-- $table: the table; $label: its first text column.
-- Output: the last row's label, if it says so and no other row has it.
with last_row as (
    select $label as label from $table limit 1 offset (select greatest(count(*) - 1, 0) from $table)
)

select label
from last_row
where regexp_full_match(label, '(?i)(grand )?(totals?|sum):?')
    and (select count(*) from $table as all_rows where all_rows.$label = last_row.label) = 1
