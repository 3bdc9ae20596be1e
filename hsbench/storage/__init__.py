"""Folders, the cache, and writing files safely."""
