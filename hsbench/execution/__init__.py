"""A run as plans and tasks: in this process, in workers or on a cluster."""
