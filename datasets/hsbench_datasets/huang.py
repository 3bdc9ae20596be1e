"""Huang et al. (2020), in five languages."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import hsbench
from hsbench_datasets.pins import bibtex, pinned

if TYPE_CHECKING:
    import pandas as pd

_CODES = {
    "gender": ("gender", {"0": "male", "1": "female"}),
    "age": ("age", {"0": "older", "1": "younger"}),
    "location": ("country", {"0": "other country", "1": "commonest country"}),
}
_FAULTS = {
    "en": " Only the validation and test parts are used, and 2,579 texts are repeats.",
    "pl": " It has 86 authors, and 644 rows are repeats.",
}


def load(ctx: hsbench.LoaderContext) -> pd.DataFrame:
    """Tweets as word numbers, with their authors' inferred age, gender and country."""
    import pandas as pd

    table = pd.concat(
        ctx.read_table(ctx.fetch(remote), sep="\t", quotes=False).assign(split=Path(remote.path).stem)
        for remote in pinned(f"huang-{ctx.language}")
    ).reset_index(drop=True)
    posts = table[["label", "split"]].assign(id=table["tid"], author=table["uid"])
    # Texts are padded at the front with 0.
    posts["text"] = table["text"].str.replace(r"^(?:0(?: |$))+", "", regex=True)
    return posts.assign(**{column: table[theirs].map(names) for column, (theirs, names) in _CODES.items()})


DATASETS = [
    hsbench.Dataset(
        f"huang-{language}",
        load,
        language,
        licence="Apache-2.0",
        citation="Huang, Xing, Dernoncourt and Paul (2020), Multilingual Twitter Corpus and Baselines for Evaluating "
        "Demographic Bias in Hate Speech Recognition, LREC",
        bibtex=bibtex("huang2020"),
        concept="hate",
        label="hate or abuse as the corpora that it merges define it (1), against the rest (0)",
        faults="Words are numbers, so character and pretrained features are skipped. Age (split at the median), gender "
        "and country were inferred by programs, and are often missing." + _FAULTS.get(language, ""),
        positive=("1",),
        files=pinned(f"huang-{language}"),
        inferred=tuple(_CODES),
        numbered=True,
    )
    for language in ("en", "es", "it", "pl", "pt")
]
