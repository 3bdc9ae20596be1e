"""Features and a model: chosen, prepared, fitted and tuned."""
