"""Sizes past which input is refused. Each is far above real use."""

POST_CHARACTERS = 60_000
NGRAM_LENGTH = 12
CELLS = 10_000
FITS = 1_000_000
RESAMPLES = 1_000_000
SEED = 2**31 - 1
