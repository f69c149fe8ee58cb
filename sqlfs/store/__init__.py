"""The results tables."""

from sqlfs.results.schema import OWN_NAMES
from sqlfs.store.store import Store

__all__ = ["OWN_NAMES", "Store"]
