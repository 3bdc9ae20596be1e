"""What a cell got wrong, what it leans on, and what it flags."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from hsbench import text
from hsbench.analysis import slices
from hsbench.data.posts import Posts
from hsbench.errors import Error, summarise
from hsbench.monitor import Monitor
from hsbench.plugin.contexts import Context
from hsbench.plugin.fingerprints import Fingerprints
from hsbench.plugin.registry import Choice, Registry
from hsbench.protocols import schemes
from hsbench.protocols.splits import Fold
from hsbench.readers.terms import Terms
from hsbench.results.predictions import Cell
from hsbench.results.runs import Run
from hsbench.specs.syntax import Spec
from hsbench.storage.cache import Cache
from hsbench.systems import grid, preparing
from hsbench.systems.fitting import Fitter
from hsbench.systems.tuning import tuning_prefixes


def explain(
    run: Run,
    cell: Cell,
    trained: Posts,
    tested: Posts,
    terms: Terms | None,
    top: int,
    registry: Registry,
    monitor: Monitor,
) -> dict[str, Any]:
    """Errors and terms come from the saved predictions, and weights from a refit on all the training posts."""
    tested = tested.providing(["gender"])
    saved = run.predictions[cell]
    answers = pd.DataFrame({"id": saved.id, "score": saved.score, "flagged": saved.prediction}).groupby("id").mean()
    posts = tested.table[["id", "text", "label"]].assign(cleaned=tested.cleaned, saved=tested.saved_ids)
    posts = posts.join(answers, on="saved", how="inner")
    hateful = posts["flagged"] > 0.5
    wrong = posts[hateful != posts["label"]][["id", "score", "text", "label"]]
    flagged = posts[hateful]
    found = flagged["cleaned"].map(terms.find if terms else lambda post: _content_words(post, tested.card.language))

    def commonest(rows: Any) -> list[tuple[str, int]]:
        return Counter(term for each in found[rows] for term in each).most_common(top)

    groups = []
    for column in (name for name in ("age", "gender", "location") if tested.has(name)):
        names = slices.groups_of(tested, column)[flagged["saved"]].to_numpy()
        for name, count in Counter(names.tolist()).most_common(top):
            about = {"by": column, "inferred": column in tested.card.inferred, "group": name}
            groups.append({**about, "posts": count, "share": count / len(flagged), "terms": commonest(names == name)})
    return {
        "cell": str(cell),
        "synthetic": tested.card.synthetic,
        "false_positives": wrong[wrong["label"] == 0].nlargest(top, "score").to_dict("records"),
        "false_negatives": wrong[wrong["label"] == 1].nsmallest(top, "score").to_dict("records"),
        "weights": _weights(run, cell, trained, top, registry, monitor),
        "flagged": len(flagged),
        "listed": terms is not None,
        "terms": commonest(slice(None)),
        "groups": groups,
    }


def _content_words(post: str, language: str) -> list[str]:
    return [word for word in dict.fromkeys(text.words(post)) if word not in text.stop_words(language)]


def _system(run: Run, cell: Cell, registry: Registry) -> grid.System:
    """The cell's components, with each tuned parameter at the value that most folds chose."""
    tuned = next(result["tuned"] for result in run.record["results"] if Cell.of(result) == cell) or []
    usual = {key: Counter(fold[key] for fold in tuned).most_common(1)[0][0] for key in (tuned[0] if tuned else ())}

    def choose(kind: str, part: dict[str, Any], prefix: str) -> Choice:
        chosen = {key.removeprefix(prefix): value for key, value in usual.items() if key.startswith(prefix)}
        given = {name: value for name, value in part["params"].items() if value != ""}
        if part["name"] not in registry.names(kind):
            origin = run.record["origins"].get(part["name"], "a plugin")
            hint = f"Add --plugin {origin}." if origin.endswith(".py") else "Install it."
            raise Error(f"The {kind} {part['name']} came from {origin}, which is not loaded.", hint)
        return registry.choose(kind, Spec(part["name"], {**given, **chosen}))

    saved = run.record["components"]
    parts = [*saved["features"][cell.features], *saved["models"][cell.model]]
    kinds = ["feature"] * (len(parts) - 1) + ["model"]
    *features, model = map(choose, kinds, parts, tuning_prefixes([part["name"] for part in parts]))
    return grid.System(tuple(features), model)


def _weights(
    run: Run, cell: Cell, posts: Posts, top: int, registry: Registry, monitor: Monitor
) -> dict[str, Any] | None:
    """The heaviest features for each class; None if the model is not linear."""
    system, seed = _system(run, cell, registry), run.record["options"]["seed"]
    posts = posts.providing([column for choice in system.features for column in grid.needs(choice, registry)])
    rows = np.arange(len(posts.table))
    protocol = schemes.Protocol(posts, posts, "all", "none", rows, None, [Fold(rows, rows[:1])])
    ctx = Context(seed, posts.card.language, posts.card.numbered, monitor, Cache(monitor=monitor))
    preparation = preparing.prepare(protocol, [system], registry, Fingerprints(registry), ctx, "macro-f1", 1)
    fitter = Fitter(preparation.workload, registry, protocol.fits()[0])
    try:
        for problem in preparation.problems.values():
            raise problem
        classifier = fitter.fit(system.features, system.model).classifier
    except Exception as error:
        raise Error(f"{cell} could not be refitted.", summarise(error)) from error
    names = [name for choice in system.features for name in _names(choice, fitter, len(system.features) > 1)]
    weights = np.ravel(getattr(classifier, "coef_", ()))
    if len(weights) != len(names):
        return None
    order = np.argsort(-weights)
    sides = {"hate": order[weights[order] > 0], "other": order[weights[order] < 0][::-1]}
    return {kind: [(names[index], float(weights[index])) for index in side[:top]] for kind, side in sides.items()}


def _names(choice: Choice, fitter: Fitter, prefixed: bool) -> list[str]:
    block = fitter.block(choice)
    try:
        names = list(block.transformer.get_feature_names_out())
    except (AttributeError, ValueError, TypeError):
        return [f"{choice.name} {column}" for column in range(block.train.shape[1])]
    return [f"{choice.name}: '{name}'" if prefixed else f"'{name}'" for name in names]
