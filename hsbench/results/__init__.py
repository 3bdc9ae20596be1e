"""The typed run, and its files."""
