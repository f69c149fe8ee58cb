"""The results tables."""

from sqlfs.store.store import Store

__all__ = ["Store"]
