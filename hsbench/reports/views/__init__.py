"""One module a command, each turning its results into a `Report`."""
