-- A formula of the first items of some lists, then of their second items, and so on. They are zipped
-- for speed: DuckDB copies any outer list that a lambda refers to.
-- Placeholders: lists; formula (of the tuple of their items, named term).
list_transform(list_zip($lists), lambda term: $formula)
