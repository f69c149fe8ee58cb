"""Contextual merit: how much each column sets rows apart from their nearest other-class rows."""

from sqlfs.measures.merit.measure import Dependence, Merits, measure_merit

__all__ = ["Dependence", "Merits", "measure_merit"]
