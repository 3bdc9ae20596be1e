"""Plain word2vec through gensim: training it, and reading other programs' vectors."""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hsbench.data.files import require
from hsbench.embeddings.corpus import Batch, Corpus, Spool
from hsbench.embeddings.model import Embedding
from hsbench.embeddings.settings import END_RATE, START_RATE, SUBSAMPLE, Settings
from hsbench.errors import Error, Skip


class _Sentences:
    def __init__(self, corpus: Corpus) -> None:
        self._batches = Spool((batch.tokens.lists() for batch in corpus.shuffled()), corpus)

    def __iter__(self) -> Iterator[list[str]]:
        for batch in self._batches:
            yield from batch


def train_word2vec(batches: Iterable[Batch], settings: Settings) -> Embedding:
    """Gensim's skip-gram with hierarchical softmax, on one thread, so that it depends on the seed alone."""
    from gensim.models import Word2Vec

    with Corpus(batches, settings) as corpus:
        model = Word2Vec(
            vector_size=settings.dim,
            window=settings.window,
            min_count=1,
            sg=1,
            hs=1,
            negative=0,
            sample=SUBSAMPLE,
            alpha=START_RATE,
            min_alpha=END_RATE,
            workers=1,
            seed=settings.seed % 2**32,
        )
        model.build_vocab_from_freq(dict(zip(corpus.words, corpus.counts.tolist(), strict=True)))
        model.train(_Sentences(corpus), total_words=int(corpus.counts.sum()), epochs=settings.epochs_for(corpus.tokens))
    return Embedding(settings, corpus.words, corpus.counts, model.wv[corpus.words.tolist()], bigrams=corpus.bigrams)


def read_vectors(path: Path, settings: Settings) -> Embedding:
    """An hsbench model, or a file in word2vec's or fastText's text format or word2vec's binary one, gzipped or not."""
    require(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            first = file.readline(1 << 20)
            if first.startswith(b"PK\x03\x04"):
                return Embedding.load(path)
            return _foreign(path, first, file.readline(1 << 20), settings)
    except Error:
        raise
    except (EOFError, ValueError, IndexError, MemoryError, gzip.BadGzipFile, zlib.error):
        cause = f"{path.name} is truncated, or holds no word vectors."
        hint = "vectors= reads hsbench models, word2vec's text and binary formats, and fastText's .vec files."
        raise Error(cause, hint) from None


def _foreign(path: Path, first: bytes, second: bytes, settings: Settings) -> Embedding:
    try:
        from gensim.models import KeyedVectors
    except ImportError:
        raise Skip("reading other programs' vectors needs gensim, which is not installed") from None

    def is_text(line: bytes) -> bool:
        return bool(re.fullmatch(rb"\S+(?: [-+\d.eE]+)+\s*", line))

    headed = bool(re.fullmatch(rb"\d+ \d+\s*", first))
    if not headed and not is_text(first):
        raise ValueError("no vectors")
    binary = headed and not is_text(second)
    keyed = KeyedVectors.load_word2vec_format(path, binary=binary, no_header=not headed, unicode_errors="ignore")
    vectors = keyed.vectors[: len(keyed.key_to_index)]
    if not len(vectors) or not np.isfinite(vectors).all():
        raise ValueError("no vectors")
    if not binary and path.suffix.lower() != ".gz":
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - 2 * len(second) - 4096, 0))
            # Gensim would spread the one number of a cut line over the whole vector.
            if len(file.read().strip().rpartition(b"\n")[2].split()) <= keyed.vector_size:
                raise ValueError("a cut line")
    words = pd.Index(keyed.index_to_key[: len(vectors)], dtype=object)
    if settings.clean != "none":
        # Posts are in lower case, so a word takes the vector of its commonest form, which comes first.
        words = words.str.lower()
    kept = ~words.duplicated()
    counts = np.zeros(kept.sum(), np.int64)
    return Embedding(replace(settings, dim=keyed.vector_size, by=()), words[kept], counts, vectors[kept])
