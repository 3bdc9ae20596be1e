"""The gold set of Hasanuzzaman, Dias and Way (2017), which users must bring or build."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.hydration import own_file
from hsbench_datasets.pins import bibtex

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = (
    "It needs these columns: text; three or more votes of Yes, No or Unsure (vote1, vote2, vote3, ...); "
    "age; gender; location; "
    "and author, if known."
)


def load(ctx: hsbench.LoaderContext, path: Path | None = None, votes: tuple[str, ...] = ()) -> pd.DataFrame:
    """Your own posts with raters' votes on racism; the paper's set was never published."""
    from hsbench import votes as voting

    path = path or own_file(ctx, "racism-gold", "gold.*")
    if path is None:
        hint = f"Give a file of your own as racism-gold:path=FILE; `hsbench corpus` builds one. {_COLUMNS}"
        raise hsbench.Error("racism-gold was never published, so hsbench cannot download it.", hint)
    posts = ctx.read_posts(path)
    cast = voting.read(posts, path.name, votes)
    if len(cast.columns) < voting.FEWEST:
        raise hsbench.Error(f"{path.name} has {len(cast.columns)} columns of votes.", _COLUMNS)
    # Counted, not named: the columns may bear the raters' names.
    ctx.note(f"Each label is the majority of up to {len(cast.columns)} votes.")
    verdicts = voting.verdicts(cast)
    decided = verdicts.isin(("yes", "no"))
    for reason, rows in verdicts[~decided].groupby(verdicts):
        ctx.drop(reason, [None] * len(rows))
    every = list(cast.itertuples(index=False, name=None))
    return posts.drop(columns=cast.columns, errors="ignore").assign(label=verdicts, votes=every)[decided]


DATASETS = [
    hsbench.Dataset(
        "racism-gold",
        load,
        "en",
        licence="that of your own file",
        citation="Hasanuzzaman, Dias and Way (2017), Demographic Word Embeddings for Racism Detection on "
        "Twitter, IJCNLP",
        bibtex=bibtex("hasanuzzaman2017"),
        concept="racism",
        label="racist to more than half of three or more raters (yes), against not racist to more than half (no)",
        faults="Never published: this loads your file, and its scores are not comparable with the paper's.",
        positive=("yes",),
        bring="a file of posts and votes (path=FILE)",
        brought="gold.*",
    )
]
