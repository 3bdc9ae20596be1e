"""Checks for what would inflate a dataset's scores."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from msgspec import Struct

from hsbench.analysis import shortcuts
from hsbench.data import loading
from hsbench.data.classes import PLAIN
from hsbench.data.posts import REMOVED, Posts
from hsbench.data.requests import request
from hsbench.errors import Error
from hsbench.execution.runner import evaluate
from hsbench.monitor import Monitor
from hsbench.plugin.registry import Registry
from hsbench.protocols import schemes
from hsbench.protocols.protocol import Protocol
from hsbench.readers.columns import COUNTS, FLAGS
from hsbench.results.record import CellResult
from hsbench.specs.options import Options
from hsbench.stats import metrics
from hsbench.stats.significance import FEW_GROUPS
from hsbench.systems.grid import resolve

_NO_AUTHORS = "No authors are known, so one may be on both sides of a split unseen."
# A two-sided test at 5% finds a difference of this many standard errors four times in five.
_DETECTABLE = 2.8
_CI_WIDTH = 3.92


Verdict = Literal["pass", "warn", "fail"]


class Check(Struct, frozen=True):
    """`figures` are the numbers in the `summary`, by name."""

    name: str
    status: Verdict
    summary: str
    figures: dict[str, Any]

    def as_json(self) -> dict[str, Any]:
        return {"name": self.name, "status": self.status, "summary": self.summary, **self.figures}


class Audit(Struct, frozen=True):
    posts: Posts
    checks: list[Check]

    def as_json(self) -> dict[str, Any]:
        return {"dataset": self.posts.name, "synthetic": self.posts.card.synthetic, "checks": self.checks}


def _check(name: str, value: float, warn: float, fail: float, summary: str, **figures: Any) -> Check:
    status: Verdict = "fail" if value >= fail else "warn" if value >= warn else "pass"
    return Check(name, status, summary, figures)


def _unchecked(name: str, why: str, **figures: Any) -> Check:
    return Check(name, "warn", why, figures)


def audit(dataset: Any, options: Options, monitor: Monitor) -> Audit:
    registry = Registry.with_files(options.plugins)
    posts = loading.load(request(dataset, registry), monitor, seed=options.seed)
    posts = posts.capped(options.max_per_author, options.seed)
    checks = [_duplicates(posts), _conflicts(posts), _overlap(posts), _concentration(posts)]
    fitted = _ByModels(posts, options, registry, monitor)
    return Audit(posts, [*checks, fitted.leakage(), fitted.shortcut_terms(), _missing(posts), fitted.power()])


def _watched(posts: Posts) -> np.ndarray:
    """The classes whose posts a check is about: hate, or else the rarest."""
    classes = posts.classes
    return classes.is_hate if classes.hate else np.arange(len(classes)) == classes.rarest(posts.labels)[0]


def _called(posts: Posts) -> str:
    return "hate" if posts.classes.hate else posts.classes.names[_watched(posts).argmax()]


def _duplicates(posts: Posts) -> Check:
    repeats = len(posts.table) - int(posts.copies.groups.max()) - 1
    share = repeats / len(posts.table)
    summary = f"{repeats:,} posts ({share:.1%}) repeat another's text, or nearly."
    return _check("duplicates", share, 0.01, 0.2, summary, rows=repeats)


def _conflicts(posts: Posts) -> Check:
    # Equal texts alone: one changed word may well change the label.
    by_text = pd.Series(posts.labels).groupby(posts.copies.texts)
    sizes, mixed = by_text.size(), by_text.nunique() > 1
    rows, dropped = int(sizes[mixed].sum()), sum(posts.dropped.get("conflicting labels", {}).values())
    how = "both hate and not" if posts.classes.is_plain else "in several ways"
    summary = f"Texts labelled {how}: {mixed.sum():,}, in {rows:,} posts."
    summary += f" Another {dropped:,} rows were dropped for a conflict under one id." if dropped else ""
    share = (rows + dropped) / (len(posts.table) + dropped)
    return _check("label-conflicts", share, 1e-9, 0.02, summary, texts=int(mixed.sum()), rows=rows)


def _overlap(posts: Posts) -> Check:
    if not (posts.has("split") or posts.has("fold")):
        return _check("split-overlap", 0, 1, 1, "It has no split of its own, and hsbench's keep copies apart.")
    try:
        official = schemes.within(posts, Options(split="official"))
    except Error as error:
        return _unchecked("split-overlap", f"Not checked. {error.cause}")
    tested, seen, authors = ((official.shared or {})[key] for key in ("tested", "text", "author"))
    flipped = sum(
        int(
            posts.copies.of(
                fold.train[posts.labels[fold.train] != label], fold.test[posts.labels[fold.test] == label]
            ).sum()
        )
        for fold in official.folds
        for label in range(len(posts.classes))
    )
    summary = f"{seen:,} of {tested:,} test posts ({seen / tested:.1%}) are also in train, "
    summary += f"{flipped:,} with {'the opposite' if len(posts.classes) == 2 else 'another'} label."
    summary += f" {authors:,} are by an author who is in train." if authors else ""
    return _check(
        "split-overlap", max(seen / tested, 1e-9 * bool(authors)), 1e-9, 0.01, summary, rows=seen, conflicting=flipped
    )


def _concentration(posts: Posts) -> Check:
    if not posts.has("author"):
        return _unchecked("author-concentration", _NO_AUTHORS)
    marked = _watched(posts)[posts.labels]
    top = float(np.sort(np.bincount(posts.authors + 1, marked)[1:])[-3:].sum() / max(marked.sum(), 1))
    effective = metrics.effective_groups(posts.groups)
    summary = (
        f"Three of {posts.table['author'].nunique():,} authors wrote {top:.0%} of the {_called(posts)}, and the posts "
        f"weigh as much as {effective:,.1f} independent authors."
    )
    severity = 1 if effective < FEW_GROUPS else top
    summary += " Try --max-per-author 50." if severity >= 0.2 else ""
    return _check("author-concentration", severity, 0.2, 0.5, summary, top_three=top, effective_groups=effective)


def _missing(posts: Posts) -> Check:
    kept = posts.classes.counted(posts.labels)
    spoken = {"hate": "hateful"} if posts.classes.is_plain else {}
    columns = [name for name in ("author", "age", "gender", "location", *COUNTS, *FLAGS) if posts.has(name)]
    absent = posts.table[columns].isna()
    shares = pd.DataFrame(
        {kind: absent[posts.labels == posts.classes.names.index(kind)].mean() for kind in kept}
    ).fillna(0)
    lost = [posts.dropped[reason] for reason in ("tweet missing", "no text", REMOVED) if reason in posts.dropped]
    gone = {kind: sum(each[kind] for each in lost) for kind in kept}
    shares.loc["the text"] = [gone[kind] / max(gone[kind] + kept[kind], 1) for kind in kept]
    shares = shares[shares.any(axis="columns")]
    told = [
        f"{name} for {' and '.join(f'{row[kind]:.1%} of {spoken.get(kind, kind)}' for kind in kept)} posts"
        for name, row in shares.iterrows()
    ]
    # A gap between the classes lets a model learn the absence itself. Lost tweets make scores hard to compare.
    severity = max(
        [
            0,
            *(shares.max(axis="columns") - shares.min(axis="columns")),
            *(0.05 * (shares.filter(["the text"], axis=0) >= 0.05).any()),
        ]
    )
    summary = f"Missing: {'; '.join(told)}." if told else "No post is lost, and no user column has a gap."
    return _check("missing", severity, 0.05, 0.25, summary, shares=shares.to_dict("index"))


class _ByModels:
    """The checks that need models: logistic regression on n-grams, under the run's defaults."""

    def __init__(self, posts: Posts, options: Options, registry: Registry, monitor: Monitor) -> None:
        self._posts, self._registry, self._monitor = posts, registry, monitor
        self._pair = ("word-tfidf", "word-tfidf:n=1") if posts.card.numbered else ("char-tfidf", "word-tfidf")
        self._options = replace(options, models=("lr",), resamples=2000)
        self._protocol, self._obstacle = None, ""
        self._apart: list[CellResult] = []
        try:
            self._protocol, self._apart = self._run("auto", self._pair)
        except Error as error:
            self._obstacle = f"Not checked. {error.cause}"

    def _run(self, group_by: Any, features: tuple[str, ...]) -> tuple[Protocol, list[CellResult]]:
        options = replace(self._options, group_by=group_by, features=features)
        protocol = schemes.within(self._posts, options)
        results = evaluate([protocol], resolve(options, self._registry), options, self._monitor).record.results
        for result in results:
            if result.status != "ok":
                raise Error(f"{result.features}: {result.reason}")
        return protocol, results

    def leakage(self) -> Check:
        blank = dict.fromkeys(("random_split", "author_split", "author_only"))
        if not self._posts.has("author") or self._obstacle:
            return _unchecked("author-leakage", self._obstacle or _NO_AUTHORS, **blank)
        random, alone = (result.score or 0 for result in self._run("none", (self._pair[0], "author-id"))[1])
        apart = self._apart[0].score or 0
        summary = (
            f"Macro-F1 is {random:.3f} in random folds and {apart:.3f} with authors kept apart; "
            f"the author's identity alone gives {alone:.3f}."
        )
        return _check(
            "author-leakage",
            random - apart,
            0.025,
            0.05,
            summary,
            **dict(zip(blank, (random, apart, alone), strict=True)),
        )

    def shortcut_terms(self) -> Check:
        if self._protocol is None:
            return _unchecked("shortcut-terms", self._obstacle)
        watched = _watched(self._posts).astype(np.int8)
        labels, sides = watched[self._posts.labels], np.eye(2)[watched]
        terms, score = shortcuts.find(self._posts.cleaned, labels, self._protocol.folds)
        full = float(metrics.OF_COUNTS["macro-f1"]((sides.T @ np.array(self._apart[0].matrix) @ sides).ravel()))
        floor = metrics.majority_score(PLAIN.sizes(labels), PLAIN, "macro-f1")
        summary = (
            f"Calling a post {_called(self._posts)} if it holds one of a few words "
            f"({', '.join(terms) or 'none helps'}) gives macro-F1 {score:.3f} on held-out posts, "
            f"against {full:.3f} for {self._pair[0]}."
        )
        nearly = (score >= 0.6 and score - floor >= 0.75 * (full - floor)) or (score >= full and score > floor)
        return _check(
            "shortcut-terms", 2 if score >= 0.9 else nearly, 1, 2, summary, terms=terms, score=score, model=full
        )

    def power(self) -> Check:
        if self._obstacle:
            return _unchecked("power", self._obstacle)
        # Where the two systems agree on every post, the score's own interval stands in for that of their difference.
        widths = [float(np.ptp(np.array(span, float))) for span in (self._apart[1].delta_ci, self._apart[1].ci)]
        smallest = _DETECTABLE * (widths[0] or widths[1]) / _CI_WIDTH
        summary = (
            f"Between systems as alike as {' and '.join(self._pair)}, a difference in macro-F1 must be about "
            f"{smallest:.3f} to be found four times in five."
        )
        few = metrics.effective_groups(self._posts.groups) < FEW_GROUPS
        summary += " With so few independent authors, even that is a rough guess." if few else ""
        return _check("power", max(smallest, 0.03 * few), 0.03, 0.1, summary, detectable=smallest)
