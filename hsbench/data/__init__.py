"""Posts and their target, from whatever names a dataset."""
