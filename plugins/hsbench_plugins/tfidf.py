"""The features `word-tfidf` and `char-tfidf`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import hsbench
from hsbench import Bounds, Range, limits
from hsbench.text import Cleaning
from hsbench_plugins.citing import bibtex

if TYPE_CHECKING:
    import pandas as pd

Lengths = Annotated[Range, Bounds(1, limits.NGRAM_LENGTH)]
Frequency = Annotated[int, Bounds(1)]


def word_tfidf(
    ctx: hsbench.Context,
    n: Lengths = Range(1, 2),
    min_df: Frequency = 2,
    sublinear: bool = True,
    idf: bool = True,
    nb: bool = False,
    clean: Cleaning = "tweet",
) -> Any:
    """TF-IDF of word n-grams."""
    from hsbench_plugins.fitted.weighting import BigramTfidf, Tfidf

    tfidf = Tfidf(n, min_df, sublinear, idf, nb)
    return BigramTfidf(tfidf) if clean == "hovy" else tfidf


def char_tfidf(
    ctx: hsbench.Context,
    n: Lengths = Range(1, 5),
    min_df: Frequency = 2,
    sublinear: bool = True,
    idf: bool = True,
    nb: bool = False,
    clean: Cleaning = "tweet",
) -> Any:
    """TF-IDF of character n-grams."""
    if ctx.numbered:
        raise hsbench.Skip("its words are replaced by numbers, so it has no characters to count")
    return word_tfidf(ctx, n, min_df, sublinear, idf, nb, clean)


def _count(
    ctx: hsbench.PrepareContext, posts: pd.DataFrame, n: Range, min_df: int, clean: Cleaning, *, characters: bool
) -> Any:
    from hsbench import text
    from hsbench.tokens import Tokens
    from hsbench_plugins.fitted import ngrams

    if clean == "unsvag" and ctx.readable and not text.stop_words(ctx.language):
        ctx.note(f"clean=unsvag removed no stop words: none are known for the language '{ctx.language}'.")
    cleaned = text.clean(posts["text"], clean, ctx.language, ctx.numbered)
    if clean == "hovy":
        return ngrams.Uncounted(Tokens.of(cleaned), characters)
    return ngrams.count(ngrams.symbols_of(cleaned, characters), n, min_df, characters)


def _cited(nb: bool) -> str:
    return bibtex("salton1988", *["wang2012"] * nb)


FEATURES = [
    hsbench.Feature(
        "word-tfidf",
        word_tfidf,
        prepare=partial(_count, characters=False),
        widen=("n",),
        space={"n": ("1-1", "1-2", "1-3")},
        title="TF-IDF of word n-grams",
        bibtex=_cited,
        quick=True,
        sparse=True,
        steady=True,
    ),
    hsbench.Feature(
        "char-tfidf",
        char_tfidf,
        prepare=partial(_count, characters=True),
        widen=("n",),
        space={"n": ("1-3", "1-4", "1-5", "1-6")},
        title="TF-IDF of character n-grams",
        bibtex=_cited,
        quick=True,
        sparse=True,
        steady=True,
    ),
]
