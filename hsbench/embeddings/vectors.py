"""Reading pretrained vectors: hsbench's models, and the files of word2vec, GloVe and fastText."""

import gzip
import re
import shutil
import struct
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hsbench import text
from hsbench.embeddings.model import Embedding
from hsbench.embeddings.settings import Settings
from hsbench.errors import Error, Skip
from hsbench.readers.columns import listing
from hsbench.readers.files import require
from hsbench.storage.atomic import scratch

_FASTTEXT = struct.pack("<i", 793712314)
# Gensim asserts that a fastText model is whole.
_DAMAGE = (EOFError, ValueError, IndexError, MemoryError, AssertionError, struct.error, zlib.error)


def read_vectors(path: Path, settings: Settings) -> Embedding:
    """An hsbench model, or vectors in a format of word2vec, GloVe or fastText: plain, gzipped, or alone in a zip."""
    require(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            first, second = file.readline(1 << 20), file.readline(1 << 20)
        if first.startswith(b"PK\x03\x04"):
            return _zipped(path, settings)
        return _as_embedding(_keyed(path, first, second), settings)
    except Error:
        raise
    except (*_DAMAGE, gzip.BadGzipFile, zipfile.BadZipFile):
        cause = f"{path.name} is truncated, or holds no word vectors."
        hint = "vectors= reads hsbench models, and the text and binary files of word2vec, GloVe and fastText."
        raise Error(cause, hint) from None


def _zipped(path: Path, settings: Settings) -> Embedding:
    with zipfile.ZipFile(path) as archive:
        if "about.npy" in archive.namelist():
            return Embedding.load(path)
        members = [name for name in archive.namelist() if not re.search(r"(?i)/$|^__MACOSX|readme|licen[cs]e", name)]
        if len(members) > 1:
            raise Error(f"{path.name} holds several files: {listing(members)}.", "Unpack it, and give vectors= one.")
        with scratch() as folder:
            unpacked = folder / Path(members[0]).name
            with archive.open(members[0]) as packed, unpacked.open("wb") as file:
                shutil.copyfileobj(packed, file)
            return read_vectors(unpacked, settings)


def _keyed(path: Path, first: bytes, second: bytes) -> Any:
    try:
        from gensim.models import KeyedVectors, fasttext
    except ImportError:
        raise Skip("reading other programs' vectors needs gensim, which is not installed") from None

    def is_text(line: bytes) -> bool:
        return bool(re.fullmatch(rb"\S+(?: [-+\d.eE]+)+\s*", line))

    if first.startswith(_FASTTEXT):
        try:
            return fasttext.load_facebook_vectors(str(path))
        except NotImplementedError:
            cause = f"{path.name} is a fastText classifier, which gensim does not read."
            raise Error(cause, "Give the .vec file that fastText wrote beside it.") from None
    headed = bool(re.fullmatch(rb"\d+ \d+\s*", first))
    if not headed and not is_text(first):
        raise ValueError("no vectors")
    binary = headed and not is_text(second)
    keyed = KeyedVectors.load_word2vec_format(path, binary=binary, no_header=not headed, unicode_errors="ignore")
    if not binary and path.suffix.lower() != ".gz":
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - 2 * len(second) - 4096, 0))
            # Gensim would spread the one number of a cut line over the whole vector.
            if len(file.read().strip().rpartition(b"\n")[2].split()) <= keyed.vector_size:
                raise ValueError("a cut line")
    return keyed


def _as_embedding(keyed: Any, settings: Settings) -> Embedding:
    vectors = keyed.vectors[: len(keyed.key_to_index)]
    if not len(vectors) or not np.isfinite(vectors).all():
        raise ValueError("no vectors")
    spelt = keyed.index_to_key[: len(vectors)]
    # Posts are in lower case, so a word takes the vector of its commonest form, which comes first.
    lowered = spelt if settings.clean == "none" else [text.lower(word, settings.language) for word in spelt]
    words = pd.Index(lowered, dtype=object)
    kept = ~words.duplicated()
    counts = np.zeros(kept.sum(), np.int64)
    return Embedding(replace(settings, dim=keyed.vector_size, by=()), words[kept], counts, vectors[kept])
