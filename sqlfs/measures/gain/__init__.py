"""Conditional gain: what a column explains of the residuals of an additive model."""
