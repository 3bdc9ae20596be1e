"""Sizes past which input is refused. Each is far above real use."""

POST_CHARACTERS = 60_000
LINE_CHARACTERS = 10_000_000
JSON_CHARACTERS = 250_000_000
COLUMNS = 20_000
# Cells that a file does not hold, but that lie in the rectangle of its table, beyond ten for each that it holds.
ABSENT_CELLS = 5_000_000
# How many times its own size a compressed file may unpack to, beyond the first UNPACKED_BYTES.
EXPANSION = 200
UNPACKED_BYTES = 5_000_000
FILES = 1_000_000
CLASSES = 20
NGRAM_LENGTH = 12
CELLS = 10_000
FITS = 1_000_000
RESAMPLES = 1_000_000
SEED = 2**31 - 1
