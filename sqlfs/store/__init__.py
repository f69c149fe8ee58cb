"""The results tables."""

from sqlfs.store.schema import OWN_NAMES
from sqlfs.store.store import Store

__all__ = ["OWN_NAMES", "Store"]
