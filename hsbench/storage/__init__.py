"""What hsbench keeps on disk: the cache and saved runs."""
