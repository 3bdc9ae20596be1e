"""Questions about a dataset or a saved run. Each returns plain data, which `hsbench.reports` lays out."""
