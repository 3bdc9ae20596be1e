"""A dataset's authors by class, in aggregates only (Fehn Unsvåg and Gambäck 2018; Hasanuzzaman et al. 2017)."""

import numpy as np
import pandas as pd
from msgspec import Struct

from hsbench import demographics
from hsbench.data.classes import PLAIN
from hsbench.data.posts import Dropped, Posts
from hsbench.demographics import OTHERS, UNKNOWN
from hsbench.readers import labels
from hsbench.readers.columns import COUNTS, FLAGS
from hsbench.results.record import Sizes
from hsbench.stats import metrics
from hsbench.stats.agreement import Agreement
from hsbench.stats.predictions import Predictions

# A value that fewer authors share could point to one of them.
FEWEST_AUTHORS = 5
SCATTERS = (("followers", "friends"), ("statuses", "favourites"))
_STEPS_A_DECADE = 4


class Value(Struct, frozen=True):
    value: str
    posts: Sizes
    authors: Sizes


class Breakdown(Struct, frozen=True):
    values: list[Value]
    cramers_v: float | None


class Quartiles(Struct, frozen=True):
    quartiles: dict[str, list[float]]
    cliffs_delta: float | None


class Shares(Struct, frozen=True):
    shares: dict[str, float]
    cohens_h: float | None


class Scatter(Struct, frozen=True):
    x: str
    y: str
    points: dict[str, list[list[float]]]


class Description(Struct, frozen=True):
    """`labels` and `agreement` are of the rows as they were read, and `classes` of the posts that are kept.

    All other figures are of hate against the rest.
    """

    dataset: str
    language: str
    licence: str
    citation: str
    bibtex: str
    concept: str | None
    label: str
    faults: str
    synthetic: bool
    notes: list[str]
    dropped: Dropped
    inferred: list[str]
    labels: Sizes
    agreement: Agreement | None
    classes: Sizes
    positive: tuple[str, ...]
    posts: Sizes
    authors: Sizes | None
    groups: dict[str, Breakdown]
    counts: dict[str, Quartiles]
    flags: dict[str, Shares]
    scatters: list[Scatter]


def describe(posts: Posts) -> Description:
    """An author with any hateful post counts as hateful, once. A post with no author is its own author."""
    posts = posts.providing(["gender"])
    card, hateful = posts.card, posts.target.hateful.astype(np.int8)
    units = np.where(posts.authors >= 0, posts.authors, -1 - np.arange(len(posts.table)))
    table = posts.table.assign(_unit=units, label=hateful)
    columns = [
        name for name in ("age", "gender", "location", *COUNTS, *FLAGS) if posts.has(name) and posts.classes.hate
    ]
    authors = table.groupby("_unit").agg({"label": "max", **dict.fromkeys(columns, "first")})
    return Description(
        dataset=posts.name,
        **{
            key: getattr(card, key)
            for key in ("language", "licence", "citation", "bibtex", "concept", "label", "faults", "synthetic")
        },
        notes=list(posts.notes),
        dropped=posts.dropped,
        inferred=[name for name in card.inferred if posts.has(name)],
        labels={name: int(size) for name, size in labels.exploded(posts.as_read.original).value_counts().items()},
        agreement=None if posts.as_read.votes is None else _agreement(posts.as_read.votes),
        classes=posts.target.sizes,
        positive=posts.classes.hate,
        posts=PLAIN.counted(hateful),
        authors=PLAIN.counted(authors["label"].to_numpy()) if posts.has("author") else None,
        groups={name: _groups(table, authors, name) for name in ("location", "age", "gender") if name in columns},
        counts={name: _spread(authors, name) for name in COUNTS if name in columns},
        flags={name: _share(authors, name) for name in FLAGS if name in columns},
        scatters=[_scatter(authors, x, y) for x, y in SCATTERS if x in columns and y in columns],
    )


def _agreement(votes: pd.Series) -> Agreement:
    cast = votes.reset_index(drop=True).explode().dropna()
    answers, names = pd.factorize(cast)
    counts = np.zeros((len(votes), len(names)), int)
    np.add.at(counts, (cast.index, answers), 1)
    return Agreement.of(counts)


def _groups(table: pd.DataFrame, authors: pd.DataFrame, column: str) -> Breakdown:
    of_posts, of_authors = (demographics.group_names(each[column]) for each in (table, authors))
    counts = demographics.tally(of_authors)
    shown = [
        value for value in demographics.commonest(counts, demographics.LOCATIONS) if counts[value] >= FEWEST_AUTHORS
    ]
    of_posts, of_authors = (demographics.pooled(names, shown) for names in (of_posts, of_authors))
    rows = [
        Value(
            value,
            PLAIN.counted(table["label"][of_posts == value].to_numpy()),
            PLAIN.counted(authors["label"][of_authors == value].to_numpy()),
        )
        for value in (*shown, OTHERS, UNKNOWN)
        if (of_posts == value).any()
    ]
    observed = np.array([list(row.authors.values()) for row in rows if row.value != UNKNOWN]).reshape(-1, 2)
    return Breakdown(rows, _cramers_v(observed[observed.any(axis=1)]))


def _cramers_v(observed: np.ndarray) -> float | None:
    from scipy.stats.contingency import association

    return float(association(observed)) if len(observed) > 1 and observed.any(axis=0).all() else None


def _by_class(authors: pd.DataFrame, column: str) -> dict[str, pd.Series]:
    classes = {kind: authors[column][authors["label"] == label].dropna() for kind, label in (("hate", 1), ("other", 0))}
    return {kind: values for kind, values in classes.items() if len(values) >= FEWEST_AUTHORS}


def _spread(authors: pd.DataFrame, column: str) -> Quartiles:
    classes, known = _by_class(authors, column), authors.dropna(subset=column)
    labels = known["label"].to_numpy()
    delta = (
        2 * metrics.auc(Predictions.plain(labels, labels, known[column].to_numpy())) - 1 if len(classes) == 2 else None
    )
    return Quartiles({kind: values.quantile([0.25, 0.5, 0.75]).tolist() for kind, values in classes.items()}, delta)


def _share(authors: pd.DataFrame, column: str) -> Shares:
    shares = {kind: float(values.mean()) for kind, values in _by_class(authors, column).items()}
    angles = [2 * np.arcsin(np.sqrt(share)) for share in shares.values()]
    return Shares(shares, float(angles[0] - angles[1]) if len(angles) == 2 else None)


def _scatter(authors: pd.DataFrame, x: str, y: str) -> Scatter:
    """Squares of a logarithmic grid, with the number of authors in each. No point is one author's own counts."""
    grid = (np.log10(1 + authors[[x, y]]) * _STEPS_A_DECADE).round() / _STEPS_A_DECADE
    squares = grid.assign(label=authors["label"]).dropna().value_counts().reset_index()
    points = {
        kind: squares[squares["label"] == label][[x, y, "count"]].to_numpy().tolist()
        for kind, label in (("other", 0), ("hate", 1))
    }
    return Scatter(x, y, points)
