"""Word2vec and demographic word embeddings (Hasanuzzaman, Dias and Way 2017): training, files and pooling."""

from hsbench.embeddings.batches import Batch, Corpus, Donors, read_batches
from hsbench.embeddings.model import Embedding
from hsbench.embeddings.pooling import STATISTICS, pool
from hsbench.embeddings.settings import Settings
from hsbench.embeddings.training import train
from hsbench.embeddings.vectors import read_vectors
from hsbench.embeddings.word2vec import train_word2vec

__all__ = [
    "STATISTICS",
    "Batch",
    "Corpus",
    "Donors",
    "Embedding",
    "Settings",
    "pool",
    "read_batches",
    "read_vectors",
    "train",
    "train_word2vec",
]
