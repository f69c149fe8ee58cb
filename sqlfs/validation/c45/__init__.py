"""Quinlan's C4.5 on NumPy arrays, with the defaults and the behaviour of Weka's J48."""

from sqlfs.validation.c45.growing import grow_tree
from sqlfs.validation.c45.tree import Tree

__all__ = ["Tree", "grow_tree"]
