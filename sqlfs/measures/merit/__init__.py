"""Contextual merit: how much each column sets rows apart from their nearest other-class rows."""

from sqlfs.measures.merit.measure import Merits, measure_merit

__all__ = ["Merits", "measure_merit"]
