"""What a cell got wrong, what it leans on, and what it flags."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct

from hsbench import text
from hsbench.analysis import slices
from hsbench.analysis.refitting import Blueprint
from hsbench.analysis.reloading import Reloader
from hsbench.readers.terms import Phrases, Terms
from hsbench.stats.predictions import STANDALONE, Cell
from hsbench.systems.fitted import FittedFeature, FittedSystem
from hsbench.systems.portability import dense

Counted = list[tuple[str, int]]


class Mistake(Struct, frozen=True):
    id: str
    score: float
    text: str
    label: int | str
    prediction: int | str


class Flagged(Struct, frozen=True):
    """The posts of one group that were predicted hateful."""

    by: str
    inferred: bool
    group: str
    posts: int
    share: float
    terms: Counted


class Explanation(Struct, frozen=True):
    """`mixed_up` are the errors between two classes of hate, or two others. `weights` are by class, if it is linear."""

    cell: str
    synthetic: bool
    classes: tuple[str, ...]
    positive: tuple[str, ...]
    false_positives: list[Mistake]
    false_negatives: list[Mistake]
    mixed_up: list[Mistake]
    weights: dict[str, list[tuple[str, float]]] | None
    flagged: int
    listed: bool
    terms: Counted
    groups: list[Flagged]


def explain(data: Reloader, cell: Cell, listed: Path | Sequence[str] | None, top: int) -> Explanation:
    """Errors and terms come from the saved predictions, and weights from a refit on all the training posts."""
    tested, saved = data.posts(cell.dataset).providing(["gender"]), data.run.predictions[cell]
    language, classes = tested.card.language, saved.classes
    terms = (
        Terms(Phrases.read(listed, language) if isinstance(listed, Path) else Phrases(listed, language))
        if listed
        else None
    )
    # Over repeats and seeds: the mean score, and the commonest prediction.
    answers = pd.DataFrame(np.eye(len(classes))[saved.prediction]).assign(score=saved.score).groupby(saved.id).mean()
    answers = answers[["score"]].assign(said=answers.drop(columns="score").to_numpy().argmax(axis=1))
    posts = tested.table[["id", "text"]].assign(truth=tested.labels, cleaned=tested.cleaned, saved=tested.saved_ids)
    posts = posts.join(answers, on="saved", how="inner")
    posts = posts.assign(
        label=classes.named(posts["truth"].to_numpy()), prediction=classes.named(posts["said"].to_numpy())
    )
    is_hate, is_flagged = classes.is_hate[posts["truth"]], classes.is_hate[posts["said"]]
    flagged = posts[is_flagged]
    found = flagged["cleaned"].map(terms.find if terms else lambda post: _content_words(post, language))

    def commonest(rows: Any) -> Counted:
        return Counter(term for each in found[rows] for term in each).most_common(top)

    def surest(rows: np.ndarray, sureness: pd.Series) -> list[Mistake]:
        chosen = posts.loc[sureness[rows].nlargest(top).index, list(Mistake.__struct_fields__)]
        return [Mistake(**row) for row in chosen.to_dict("records")]

    groups = []
    for column in (name for name in ("age", "gender", "location") if tested.has(name)):
        names, inferred = (
            slices.groups_of(tested.table[column], tested)[flagged["saved"]].to_numpy(),
            column in tested.card.inferred,
        )
        for name, count in Counter(names.tolist()).most_common(top):
            groups.append(Flagged(column, inferred, name, count, count / len(flagged), commonest(names == name)))
    has_weights = cell.features not in STANDALONE
    system = has_weights and Blueprint.of(data, cell).fit(
        data.posts(cell.trained_on), data.monitor, for_new_posts=False
    )
    return Explanation(
        cell=str(cell),
        synthetic=tested.card.synthetic,
        classes=classes.names,
        positive=classes.hate,
        false_positives=surest(is_flagged & ~is_hate, posts["score"]),
        false_negatives=surest(is_hate & ~is_flagged, -posts["score"]),
        mixed_up=surest((is_hate == is_flagged) & (posts["truth"] != posts["said"]).to_numpy(), posts["score"].abs()),
        weights=_weights(system, top) if system else None,
        flagged=len(flagged),
        listed=terms is not None,
        terms=commonest(slice(None)),
        groups=groups,
    )


def _content_words(post: str, language: str) -> list[str]:
    return [word for word in dict.fromkeys(text.words(post)) if word not in text.stop_words(language)]


def _weights(system: FittedSystem, top: int) -> dict[str, list[tuple[str, float]]] | None:
    """The heaviest features for each class; None if the model is not linear."""
    names = [name for feature in system.features for name in _names(feature, len(system.features) > 1)]
    weights, classes = getattr(system.model.classifier, "coef_", ()), system.model.classes
    weights = np.atleast_2d(dense(weights))
    if len(classes) == 2 and weights.shape == (1, len(names)):
        rows = {classes.names[1]: (weights[0], 1), classes.names[0]: (weights[0], -1)}
    elif weights.shape == (len(classes), len(names)) and not hasattr(system.model.classifier, "n_support_"):
        rows = {name: (row, 1) for name, row in zip(classes.names, weights, strict=True)}
    else:
        # A kernel machine's rows are for pairs of classes.
        return None
    return {
        kind: [(names[index], float(row[index])) for index in np.argsort(-sign * row)[:top] if sign * row[index] > 0]
        for kind, (row, sign) in rows.items()
    }


def _names(feature: FittedFeature, prefixed: bool) -> list[str]:
    if (names := feature.names()) is None:
        return [f"{feature.choice.name} {column}" for column in range(feature.scaler.width)]
    return [f"{feature.choice.name}: '{name}'" if prefixed else f"'{name}'" for name in names]
