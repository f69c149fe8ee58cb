-- As respelt.sql, but without a join, so that the rows keep their order.
-- Placeholders: rows (a query); text (its column); meaning (of the text); position (of the text in
-- labels); labels (a sorted list); meanings (a list, with that of each label).
-- Output: the rows, with the label in place of the text if there is one, and <text>_is_label.
select
    * replace (coalesce(${text}_label, $text) as $text),
    ${text}_label is not null as ${text}_is_label
from (
    select *, ($labels)[coalesce(
        $position,
        case when ${text}_meaning is not null then list_position($meanings, ${text}_meaning) end
    )] as ${text}_label
    from (select *, $meaning as ${text}_meaning from ($rows))
)
