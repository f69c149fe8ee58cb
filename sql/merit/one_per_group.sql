-- One row of each group, drawn by its contents. A row without a group is one of its own.
-- Placeholders: rows (scaled_rows, with member_of); checksum (of the contents); hash (of that);
-- order (all the columns, each with asc).
select *
from (
    select *, row_number() over (partition by member_of order by $hash asc, $order) as turn
    from (select *, $checksum as checksum from ($rows) as scaled) as summed
) as drawn
where turn = 1 or member_of is null
