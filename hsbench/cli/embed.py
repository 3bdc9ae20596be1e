"""`embed train`, `embed neighbours` and `embed export`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from hsbench.cli import common
from hsbench.cli.console import show, tell, working
from hsbench.errors import Error

ModelArgument = Annotated[Path, typer.Argument(help="A file from `embed train`.")]


def train(
    corpus: Annotated[str, typer.Argument(help="A file of posts, as for -d, or a .txt file with a post a line.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The file to write.")],
    by: Annotated[str, Option(help="The authors' columns, or none.")] = "age/gender/location",
    dim: Annotated[int, Option(min=1, max=1000, help="Dimensions of a vector.")] = 100,
    window: Annotated[int, Option(min=1, max=100, help="The most words on either side.")] = 5,
    epochs: Annotated[int | None, Option(min=1, max=1000, help="[default: 5, and up to 20 for a small corpus]")] = None,
    min_count: Annotated[int | None, Option(min=1, help="[default: 2, or 5 from a million words]")] = None,
    age_split: Annotated[int, Option(min=10, max=120, help="The age, in years, that divides the two groups.")] = 35,
    locations: Annotated[int, Option(min=1, help="How many of the commonest locations to keep.")] = 20,
    l2: Annotated[float, Option(min=0, max=10, help="Shrinks a deviation each time that it is used.")] = 0.0,
    shuffle: Annotated[bool, Option("--shuffle", help="The control: give each author another's attributes.")] = False,
    clean: common.CleanOption = "tweet",
    language: common.LanguageOption = "und",
    seed: common.SeedOption = 0,
    jobs: Annotated[
        int | None, Option("--jobs", "--threads", min=1, max=1024, help="Only 1 is reproducible. [default: all cores]")
    ] = None,
    force: common.ForceOption = False,
) -> None:
    """Train an embedding, streaming the corpus from disk. With one thread, the same seed gives the same model."""
    with working() as monitor:
        from joblib import cpu_count

        from hsbench import embeddings
        from hsbench.readers.sources import Source
        from hsbench.storage.atomic import creating

        columns = tuple(sorted(set(by.split("/")) - {"none", ""}))
        settings = embeddings.Settings(
            columns, dim, window, epochs, min_count, clean, language, age_split, locations, l2, shuffle, seed
        )
        threads = jobs or cpu_count()
        source = Source.of(corpus)
        with creating(out, force, [source.path]) as partial:
            batches = embeddings.read_batches(source, settings, monitor=monitor)
            model = embeddings.train(batches, settings, threads, monitor)
            model.save(partial)
    tell(f"Wrote {out}: {len(model.words):,} words; {len(model.pairs):,} deviations for {len(model.groups):,} groups.")
    if threads == 1:
        tell("Trained on one thread, so it is reproducible: the same corpus and seed give the same model.")
    else:
        tell(f"Trained on {threads} threads, so each training differs a little. With --jobs 1 it is reproducible.")


def neighbours(
    model: ModelArgument,
    word: Annotated[
        str | None, typer.Argument(help="Left out: the words whose meaning shifts most between groups.")
    ] = None,
    top: Annotated[int, Option(min=1, help="How many words to show.")] = 10,
    format: common.FormatOption = "table",
) -> None:
    """Show a word's nearest words, overall and for each group."""
    from hsbench.embeddings import Embedding, neighbours
    from hsbench.reports.views import vectors

    loaded = Embedding.load(model)
    if word is None:
        show(vectors.shifts(neighbours.shifts(loaded, top)), format)
    else:
        show(vectors.neighbours(word, neighbours.nearest(loaded, neighbours.find_word(loaded, word), top)), format)


def export(
    model: ModelArgument,
    out: Annotated[
        Path, Option(metavar="FILE", help="In word2vec's text format, or its binary one for .bin; add .gz to compress.")
    ],
    group: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Whose vectors. Repeatable. [default: the common ones]")
    ] = None,
    force: common.ForceOption = False,
) -> None:
    """Write one group's vectors for gensim's `KeyedVectors.load_word2vec_format`."""
    from hsbench.embeddings import Embedding
    from hsbench.storage.atomic import creating

    try:
        keyed = Embedding.load(model).keyed_vectors(**dict(each.partition("=")[::2] for each in group or ()))
    except ImportError:
        raise Error("Exporting needs gensim, which is not installed.", "It has no build for Python 3.14.") from None
    with creating(out, force, [model]) as partial:
        keyed.save_word2vec_format(str(partial), binary=".bin" in map(str.lower, out.suffixes[-2:]))
    tell(f"Wrote {len(keyed):,} vectors to {out}.")
