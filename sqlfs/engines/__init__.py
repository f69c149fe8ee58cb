"""Engines run SQL. Nothing above this layer imports a database driver."""
