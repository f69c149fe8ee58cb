-- Numbers the groups. A piece without a group is one of its own.
-- Placeholders: pieces.
-- Output: as pieces, unit.
select
    *,
    dense_rank() over (
        order by
            member_of asc nulls last,
            case when member_of is null then number_hash end asc,
            case when member_of is null then text_hash end asc,
            case when member_of is null then piece end asc
    ) as unit
from ($pieces) as pieces
