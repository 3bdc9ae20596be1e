"""What users type: the syntax of a spec, typed parameters, and the options of a run."""
