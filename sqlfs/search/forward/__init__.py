"""Forward selection: the path of best subsets, its assessment on held-out rows, and the cut."""
