-- What keeps each column of text from being numbers. Each different value is parsed only once.
-- Placeholders: stack; word (`value`, if it is no number and no mark); is_mark (of `value`).
-- Output: feature, rows with a word, different words, one of them, values that no code would have,
-- and the least and the greatest sign of a currency or a percentage.
select
    feature, cast(sum(case when word is null then 0 else n end) as bigint), count(word), min(word),
    count(case when $is_mark or translate(value, '.,(', '') <> value then 1 end), min(sign), max(sign)
from (
    select *, $word as word, nullif(regexp_extract(value, '[$$€£¥%]', 0), '') as sign
    from (select feature, value, count(*) as n from ($stack) as stacked group by feature, value) as counted
) as parsed
group by feature
