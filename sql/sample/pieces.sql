-- Cuts each pattern that stands for several independent rows into pieces, which folds can part.
-- Placeholders: table (evidence); most (pieces); group (a value, or NULL).
-- Output: label, target, moment, codes, the hashes, piece, member_of, weight, variance.
select
    label, target, moment, codes, number_hash, text_hash, piece,
    $group as member_of,
    weight / pieces as weight,
    weight * weight / independent / pieces as variance
from (select *, least(independent, $most, ceil(rate)) as pieces from $table) as counted
inner join range($most) as numbers (piece) on piece < pieces
