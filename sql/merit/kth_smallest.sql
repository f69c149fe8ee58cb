-- An aggregate: the k-th smallest value, or NULL if there are too few.
min($value, $k)[$k]
