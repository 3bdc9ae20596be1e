"""What the recipes share: running one split, and setting a measured figure beside a published one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hsbench.data.posts import Posts
from hsbench.errors import Error
from hsbench.execution.runner import evaluate
from hsbench.monitor import Monitor
from hsbench.plugin.registry import Registry
from hsbench.protocols import schemes
from hsbench.specs.options import Options
from hsbench.stats.metrics import OfCounts
from hsbench.stats.predictions import Predictions
from hsbench.stats.significance import difference
from hsbench.systems.grid import resolve


@dataclass(frozen=True)
class Measured:
    """One system's answers under the paper's split and with authors kept apart, or why it has none."""

    answers: Predictions | None
    apart: Predictions | None
    status: str
    reason: str | None

    @property
    def counts(self) -> np.ndarray | None:
        return _counts(self.answers)


def _counts(answers: Predictions | None) -> np.ndarray | None:
    return None if answers is None else answers.counts


@dataclass
class Reproduction:
    """`tables` holds, under each table's number, its title, the quantity that it shows and the assumptions made."""

    paper: str
    citation: str
    tables: dict[Any, dict[str, Any]]
    rows: list[dict[str, Any]] = field(default_factory=list)
    confusion: list[dict[str, Any]] = field(default_factory=list)
    datasets: list[dict[str, Any]] = field(default_factory=list)
    unavailable: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Bench:
    """One dataset under one recipe. `original` says that it is the paper's own data."""

    posts: Posts
    original: bool
    options: Options
    registry: Registry
    monitor: Monitor

    def summary(self) -> dict[str, Any]:
        posts = self.posts
        about = {"name": posts.name, "language": posts.card.language, "synthetic": posts.card.synthetic}
        sizes = {"rows": len(posts.table), "positives": int(posts.labels.sum()), "inferred": list(posts.card.inferred)}
        return {**about, **sizes, "original": self.original}

    def measure(
        self, features: Sequence[str], model: str, posts: Posts | None = None, **split: Any
    ) -> dict[tuple[str, float], Measured]:
        """Results by feature set and training size. `posts` is the dataset with the paper's own parts."""
        posts = posts or self.posts
        options = replace(
            self.options, features=tuple(features), models=(model,), resamples=100, group_by="none", **split
        )
        chosen = [schemes.within(posts, options)]
        if posts.has("author"):
            grouped = replace(
                options, group_by="auto", split="holdout" if options.split == "official" else options.split
            )
            try:
                chosen.append(schemes.within(replace(posts, name=f"{posts.name} by author"), grouped))
            except Error as error:
                self.monitor.notice(f"Authors cannot be kept apart. {error.cause}")
        run = evaluate(chosen, resolve(options, self.registry), options, self.monitor)
        found = {}
        for result in run.record.results:
            if (cell := result.cell).dataset == posts.name:
                name = f"{posts.name} by author"
                apart = run.predictions.get(cell._replace(dataset=name, trained_on=name))
                found[cell.features, cell.train_size] = Measured(
                    run.predictions.get(cell), apart, result.status, result.reason
                )
        return found

    def row(
        self,
        table: Any,
        name: str,
        metric: str,
        of: OfCounts,
        published: float | None,
        measured: Measured,
        baseline: Measured | None = None,
        **beside: OfCounts,
    ) -> dict[str, Any]:
        """A row of the result. `beside` are further quantities to show, and the test is against `baseline`."""
        counts, apart = measured.counts, _counts(measured.apart)
        row = {
            "table": table,
            "row": name,
            "dataset": self.posts.name,
            "metric": metric,
            "published": published,
            "published_on": "this dataset" if self.original else "other data",
            "measured": None if counts is None else float(of(counts)),
            "status": measured.status,
            "reason": measured.reason,
            **{key: None if counts is None else float(other(counts)) for key, other in beside.items()},
            "authors_apart": None if apart is None else float(of(apart)),
        }
        if (
            baseline is not None
            and baseline is not measured
            and measured.answers is not None
            and baseline.answers is not None
        ):
            pair = measured.answers, baseline.answers
            settings = of, self.options.resamples, self.options.seed
            by_row = (replace(each, group=np.unique(each.id, return_inverse=True)[1]) for each in pair)
            row["p_rows"] = difference(next(by_row), next(by_row), *settings).p_bootstrap
            row["p_value"] = difference(pair[0], pair[1], *settings).p_value
        return row
