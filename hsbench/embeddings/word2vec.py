"""Plain word2vec, trained by gensim."""

from collections.abc import Iterable, Iterator

from hsbench.embeddings.batches import Batch, Corpus, Spool
from hsbench.embeddings.model import Embedding
from hsbench.embeddings.settings import END_RATE, START_RATE, SUBSAMPLE, Settings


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
