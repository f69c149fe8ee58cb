"""Held-out comparison of column subsets, and the C4.5 that judges them."""
