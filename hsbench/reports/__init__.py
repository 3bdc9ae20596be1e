"""Reports. Each view lays results out once, as a `Report`, and each format renders any `Report`."""
