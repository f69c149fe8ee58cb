"""Results in words: reasons, one summary, and its layouts as plots, notebook output and a page."""
