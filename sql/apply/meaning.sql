-- The number or truth value that some text spells; NULL if none. A decimal keeps long keys apart,
-- as a double would not.
-- Placeholders: text.
coalesce(try_cast($text as decimal(38, 12)), cast(try_cast($text as boolean) as integer))
