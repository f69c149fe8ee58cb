"""The sqlfs command line."""
