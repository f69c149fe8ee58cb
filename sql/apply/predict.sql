-- Some columns of a table, and a model's prediction for each row. The inner queries have only
-- generated names, and there is no CTE, so that nothing of the user's is hidden.
-- Placeholders: relation; values (the columns, and what the model reads of them); sums (a list, of
-- the points); scores (from those, by class); merits (the highest is the predicted class); outputs.
select $outputs
from (
    select *, $merits as merits
    from (
        select *, list_transform(scores, lambda score: exp(score - top)) as odds
        from (
            select *, list_max(scores) as top
            from (
                select *, $scores as scores
                from (select *, $sums as sums from (select $values from $relation))
            )
        )
    )
)
