"""How an embedding is trained."""

from dataclasses import dataclass

from hsbench.demographics import AGE_SPLIT, LOCATIONS
from hsbench.text import Cleaning

START_RATE = 0.025
END_RATE = 0.0001
SUBSAMPLE = 1e-3
_LARGE_CORPUS = 1_000_000
_TOKENS_TO_SEE = 2_000_000


@dataclass(frozen=True)
class Settings:
    """`by` names the authors' columns. Left as None, `epochs` and `min_count` follow the size of the corpus.

    `word_breaks` is false for a model whose vocabulary has single Chinese characters in place of ICU's words.
    """

    by: tuple[str, ...] = ()
    dim: int = 100
    window: int = 5
    epochs: int | None = None
    min_count: int | None = None
    clean: Cleaning = "tweet"
    language: str = "und"
    age_split: int = AGE_SPLIT
    locations: int = LOCATIONS
    l2: float = 0.0
    shuffle: bool = False
    seed: int = 0
    word_breaks: bool = True

    def epochs_for(self, tokens: int) -> int:
        """Five passes, or up to twenty over a corpus too small for five to move the vectors from their start."""
        return self.epochs or min(20, max(5, round(_TOKENS_TO_SEE / max(tokens, 1))))

    def min_count_for(self, tokens: int) -> int:
        return self.min_count or (5 if tokens >= _LARGE_CORPUS else 2)
