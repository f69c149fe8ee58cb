-- The model's label that equals a text, or else has its value, as 1 has for 1.0 or true; or NULL.
-- Placeholders: text; labels (a list); meaning (of the text); meanings (of the labels).
case
    when list_contains($labels, $text) then $text
    when $meaning is not null then list_extract($labels, list_position($meanings, $meaning))
end
