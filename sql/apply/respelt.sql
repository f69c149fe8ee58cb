-- Some rows, with the model's label that equals a text, or else has its value, as 1 has for 1.0 or
-- true.
-- Placeholders: rows (a query); text (its column); labels (a relation, of points_key); meaning (of
-- the text); label_meaning (of points_key).
-- Output: the rows, with the label in place of the text if there is one, and <text>_is_label.
select
    spelt.* replace (coalesce(same.points_key, alike.label, $text) as $text),
    coalesce(same.points_key, alike.label) is not null as ${text}_is_label
from (select *, $meaning as ${text}_meaning from ($rows)) as spelt
left join $labels as same on $text = same.points_key
left join (
    select $label_meaning as meaning, min(points_key collate "binary") as label
    from $labels
    group by all
) as alike on ${text}_meaning = alike.meaning
