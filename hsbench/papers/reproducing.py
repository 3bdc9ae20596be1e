"""Running a paper's recipe on its own datasets or on others."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hsbench.data import loading
from hsbench.data.requests import requests
from hsbench.errors import Error, unknown
from hsbench.monitor import Monitor
from hsbench.papers import hasanuzzaman, unsvag
from hsbench.papers.recipe import Bench, Reproduction
from hsbench.plugin.registry import Registry
from hsbench.specs.options import Options

_RECIPES: dict[str, Any] = {"unsvag2018": unsvag, "hasanuzzaman2017": hasanuzzaman}


def reproduce(
    paper: str, datasets: Sequence[str], corpus: Path | None, options: Options, monitor: Monitor
) -> Reproduction:
    if paper not in _RECIPES:
        raise unknown("paper", paper, _RECIPES)
    recipe, registry = _RECIPES[paper], Registry.with_files(options.plugins)
    if corpus and recipe is not hasanuzzaman:
        raise Error(f"{paper} uses no embeddings, so --corpus has no effect.", "Leave it out.")
    loaded, errors = [], []
    for spec in datasets or recipe.DATASETS:
        try:
            read = (loading.load(asked, monitor, seed=options.seed) for asked in requests(spec, registry))
            loaded += [posts.providing(["gender"]) for posts in read]
        except Error as error:
            # One of the paper's own datasets being out of reach does not withhold the others.
            errors.append((spec, error))
    if errors and (datasets or not loaded):
        first = errors[0][1]
        raise Error(first.cause, first.hint + ("" if datasets else " Or run the recipe on other data, with -d."))
    found = recipe.start()
    found.unavailable = [f"{spec} was not measured. {error}" for spec, error in errors]
    for posts in loaded:
        if posts.card.test_only:
            raise Error(f"{posts.name} is a test suite, and may not be trained on.")
        if not posts.classes.is_plain:
            raise Error(f"{paper} tells hate from the rest, and {posts.name} has classes=.", "Leave that out.")
        # The paper's gold set was never published, so no user's file is that set.
        bench = Bench(
            posts,
            recipe is unsvag and posts.card.name in recipe.DATASETS and "name" in (posts.source or {}),
            options,
            registry,
            monitor,
        )
        found.datasets.append(bench.summary())
        recipe.add(found, bench, corpus)
    return found
