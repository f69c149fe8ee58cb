-- The inconsistency count with one GROUP BY less. With two classes, a group's size minus its
-- larger class is half of its size minus the larger class's lead, so the leads are enough.
-- Placeholders: masked; keys (their names); weight (of a row, negative for one label);
-- total (the weight of all rows).
-- Output: subset, inconsistent.
with group_leads as (
    select subset, abs(cast(sum(n * $weight) as bigint)) as ahead
    from ($masked) as masked
    group by subset, $keys
)

select subset, ($total - cast(sum(ahead) as bigint)) >> 1 as inconsistent
from group_leads
group by subset
