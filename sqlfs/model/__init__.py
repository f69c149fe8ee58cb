"""An additive model of the sample, in memory: linear terms, and lookup tables over bins."""
