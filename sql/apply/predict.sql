-- Some columns of a table, and a model's prediction for each row. The inner queries have only
-- generated names, and there is no CTE, so that nothing of the user's is hidden.
-- The terms are zipped for speed: DuckDB copies any outer list that a lambda refers to.
-- Placeholders: relation; values (the columns, and what the model reads of them); points (for each
-- term, a list by class); score (of one class, from the tuple of its points named term); outputs.
select $outputs
from (
    select *, list_transform(scores, lambda score: exp(score - top)) as odds
    from (
        select *, list_max(scores) as top
        from (
            select *, list_transform(list_zip($points), lambda term: $score) as scores
            from (select $values from $relation)
        )
    )
)
