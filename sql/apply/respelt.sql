-- The label that is some text, or else means the same, such as 1 for 1.0 or for true; or NULL.
-- Placeholders: text; labels (a list); meaning (of the text); meanings (of the labels).
case
    when list_contains($labels, $text) then $text
    when $meaning is not null then list_extract($labels, list_position($meanings, $meaning))
end
