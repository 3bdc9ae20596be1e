"""Guessing authors' attributes. The guesses are noisy: fit for aggregate research, not for decisions on a person."""
