"""From protocols and outcomes to the record of a run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from hsbench.data.posts import Posts, hash_columns
from hsbench.execution.outcomes import Outcome
from hsbench.execution.planning import Plan
from hsbench.execution.privacy import Scrubber
from hsbench.plugin import fingerprints
from hsbench.plugin.registry import Choice
from hsbench.protocols.protocol import Fit, Protocol
from hsbench.results import runs
from hsbench.results.record import (
    FORMAT,
    CellResult,
    Components,
    DatasetRecord,
    FoldRecord,
    Part,
    ProtocolRecord,
    Record,
    RecordedOptions,
    Shared,
)
from hsbench.specs.options import Options
from hsbench.specs.parameters import Range, from_home, spell
from hsbench.specs.syntax import parse
from hsbench.stats import metrics
from hsbench.stats.predictions import Cell, Predictions
from hsbench.storage import paths
from hsbench.storage.cache import digest
from hsbench.systems.grid import Grid, Named

_CONCENTRATED = 10


def record(
    planned: Mapping[Protocol, Sequence[Plan]], done: Mapping[str, Outcome], grid: Grid, options: Options
) -> runs.Run:
    """The run with its predictions, and with every figure that needs no metric."""
    found = [each for protocol, plans in planned.items() for each in _results(protocol, plans, done)]
    datasets = list(dict.fromkeys(posts for protocol in planned for posts in protocol.datasets))
    content = Record(
        format=FORMAT,
        options=_options(list(planned), grid, options),
        versions=fingerprints.versions(),
        origins={choice.name: choice.entry.plugin.origin for choice in grid.choices},
        components=Components(
            *({named.label: parts_of(named) for named in each} for each in (grid.feature_sets, grid.models))
        ),
        datasets=[_dataset(posts, list(planned), datasets) for posts in datasets],
        protocols=[_protocol(protocol) for protocol in planned],
        results=[result for result, _ in found],
    )
    ids = {posts.name: posts.table["id"].set_axis(posts.saved_ids) for posts in datasets if not posts.own_ids}
    run = runs.Run(content, {}, pd.concat(map(_roles, planned), ignore_index=True), ids=ids)
    predictions = {result.cell: answers for result, answers in found if answers is not None}
    return replace(
        run, predictions={cell: replace(each, training=run.training(cell)) for cell, each in predictions.items()}
    )


def _options(protocols: Sequence[Protocol], grid: Grid, options: Options) -> RecordedOptions:
    settings = {name: value for name, value in vars(options).items() if name in RecordedOptions.__struct_fields__}
    settings |= {
        "datasets": list(dict.fromkeys(protocol.source.name for protocol in protocols)),
        "test_on": list(dict.fromkeys(protocol.tested.name for protocol in protocols)) if options.test_on else [],
        "features": [named.label for named in grid.feature_sets],
        "models": [named.label for named in grid.models],
        "baseline": grid.baseline,
        "baseline_model": grid.baseline_model,
        "repeats": options.repeats or 1,
        "train_sizes": sorted(set(options.train_sizes)),
        "space": [paths.without_folders(str(parse(each))) for each in options.space],
        "plugins": [path.name for path in options.plugins],
    }
    return RecordedOptions(**settings)


def parts_of(named: Named) -> list[Part]:
    return [Part(choice.name, _settled(choice.params), _revision(choice)) for choice in named.choices]


def _revision(choice: Choice) -> str | None:
    try:
        return choice.revision and paths.without_folders(choice.revision)
    except Exception:
        return None  # Its cells have failed with the reason.


def _settled(params: Mapping[str, Any]) -> dict[str, Any]:
    kept = {name: _with_paths(value) for name, value in params.items() if value is not None}
    return {name: value if _holds_path(value) else spell(value) for name, value in kept.items()}


def _with_paths(value: Any) -> Any:
    """A parameter with any string that is a private path as a `Path`, which is saved without its folders' names."""
    if isinstance(value, list | tuple) and not isinstance(value, Range):
        return list(map(_with_paths, value))
    return from_home(value).absolute() if paths.is_private(value) else value


def _holds_path(value: Any) -> bool:
    return isinstance(value, Path) or (isinstance(value, list) and any(map(_holds_path, value)))


def _dataset(posts: Posts, protocols: Sequence[Protocol], every: Sequence[Posts]) -> DatasetRecord:
    card, tested = posts.card, [protocol for protocol in protocols if protocol.tested is posts]
    trained, hateful = [protocol for protocol in protocols if protocol.source is posts], posts.target.hateful
    hate_by_author = posts.table["author"][hateful].value_counts() if posts.has("author") else pd.Series()
    most_hate = int((hate_by_author.cumsum() <= hateful.sum() / 2).sum()) + 1
    concentrated = most_hate <= min(_CONCENTRATED, len(hate_by_author))
    notes = list(map(Scrubber([posts]) if posts.is_outside else str, posts.notes))
    if templated := posts.copies.templated:
        notes.append(f"{templated:,} posts fill one template. Among them, only equal texts count as copies.")
    return DatasetRecord(
        name=posts.name,
        language=card.language,
        rows=len(posts.table),
        positives=int(hateful.sum()),
        classes=posts.target.sizes,
        positive=list(posts.classes.hate),
        authors=int(posts.authors.max()) + 1 if posts.has("author") else None,
        groups=int(posts.groups.max()) + 1,
        effective_groups=metrics.effective_groups(posts.groups),
        grouped_by=(trained or tested)[0].grouped_by,
        resampled_by="author" if posts.has("author") else "text",
        majority=None,
        dropped={reason: dict(counts) for reason, counts in posts.dropped.items()},
        folds=[fold for protocol in tested for fold in _folds(protocol)],
        authors_of_most_hate=most_hate if concentrated else None,
        synthetic=card.synthetic,
        test_only=card.test_only,
        inferred=[column for column in card.inferred if posts.has(column)],
        notes=notes,
        licence=card.licence,
        citation=card.citation,
        source={name: _with_paths(value) for name, value in posts.source.items()} if posts.source else None,
        hash=posts.hash,
        own_ids=posts.own_ids,
        settled=True,
        bibtex=card.bibtex,
        concept=card.concept,
        overlaps={other.name: _overlap(posts, other) for other in every if other is not posts},
        sketch=posts.copies.sketch,
    )


def _overlap(posts: Posts, other: Posts) -> float:
    keys = pd.Index(posts.copies.keys)
    return round(float(keys.isin(other.copies.keys).sum() / max(len(keys), 1)), 4)


def _folds(protocol: Protocol) -> Iterator[FoldRecord]:
    labels, counted = protocol.labels, protocol.classes.counted
    for fold in protocol.folds:
        yield FoldRecord(
            trained_on=protocol.source.name,
            train_size=fold.train_size,
            repeat=fold.repeat,
            fold=fold.index,
            train=counted(labels[fold.train]),
            test=counted(labels[fold.test]),
            left_out={reason: counted(labels[rows]) for reason, rows in fold.left_out.items()},
        )


def _protocol(protocol: Protocol) -> ProtocolRecord:
    tested = np.concatenate([fold.test for fold in protocol.folds if fold.train_size == protocol.folds[0].train_size])
    return ProtocolRecord(
        dataset=protocol.tested.name,
        trained_on=protocol.source.name,
        split=protocol.split,
        grouped_by=protocol.grouped_by,
        folds=max(fold.index for fold in protocol.folds) + 1,
        tested=protocol.classes.counted(protocol.labels[tested]),
        effective_groups=metrics.effective_groups(protocol.tested.groups[tested - protocol.first_tested_row]),
        majority=None,
        shared=Shared(**protocol.shared) if protocol.shared else None,
        hash=digest(protocol.fold_hashes, hash_columns(protocol.saved_ids.to_frame("id"), ["id"])),
    )


def _roles(protocol: Protocol) -> pd.DataFrame:
    letters = np.full((len(protocol.table), len(protocol.folds)), ord(runs.UNUSED), np.uint8)
    for position, fold in enumerate(protocol.folds):
        letters[fold.train, position], letters[fold.test, position] = ord(runs.TRAIN), ord(runs.TEST)
    roles = letters.view(f"S{len(protocol.folds)}").ravel().astype(str)
    names = {"dataset": protocol.tested.name, "trained_on": protocol.source.name}
    return pd.DataFrame({**names, "id": protocol.saved_ids, "roles": roles})


def _results(
    protocol: Protocol, plans: Sequence[Plan], done: Mapping[str, Outcome]
) -> Iterator[tuple[CellResult, Predictions | None]]:
    scrub = Scrubber(protocol.datasets)
    for size in dict.fromkeys(fold.train_size for fold in protocol.folds):
        shared: dict[int, Predictions] = {}
        for plan in plans:
            cell = Cell(protocol.tested.name, plan.features.label, plan.model.label, protocol.source.name, size)
            fits = {position: fit for position, fit in enumerate(plan.fits) if fit.fold.train_size == size}
            outcomes = [plan.problem] if plan.problem else [done[plan.keys[position]] for position in fits]
            worst = min(outcomes, key=lambda outcome: ("failed", "skipped", "ok").index(outcome.status))
            # hsbench's own reasons and notes quote nothing, and a post may happen to share their words.
            is_outside = not all(choice.entry.plugin.is_built_in for choice in plan.system.choices)
            told = scrub if worst.status == "failed" or (is_outside and not worst.is_ours) else str
            notes = (note for each in outcomes for note in (*map(told, each.notes), *map(scrub, each.warnings)))
            result = CellResult(
                *cell,
                status=worst.status,
                reason=worst.reason and told(worst.reason),
                seconds=round(sum(outcome.seconds for outcome in outcomes), 3),
                tuned=[outcome.chosen or {} for outcome in outcomes] if worst.chosen is not None else None,
                notes=list(dict.fromkeys(notes)),
                removed=plan.features.removed,
                trained=plan.problem is not None or plan.system.model.trains,
            )
            if worst.status != "ok":
                yield result, None
                continue
            if len(fits) not in shared:
                shared[len(fits)] = _unanswered(protocol, list(fits.values()))
            score, prediction, by_class = (
                np.concatenate([getattr(each, name) for each in outcomes])
                for name in ("score", "prediction", "by_class")
            )
            seeds = _seeds(plan, list(fits.values()), outcomes)
            answers = replace(shared[len(fits)], score=score, prediction=prediction, seeds=seeds)
            result, answers = structs.replace(result, unanswered=answers.unanswered), answers.with_wrong_for_none()
            yield result, answers if protocol.classes.is_plain else replace(answers, by_class=by_class)


def _unanswered(protocol: Protocol, fits: Sequence[Fit]) -> Predictions:
    lengths, rows = [len(fit.fold.test) for fit in fits], np.concatenate([fit.fold.test for fit in fits])
    return Predictions(
        np.repeat([fit.repeat for fit in fits], lengths),
        np.repeat([fit.fold.index for fit in fits], lengths),
        protocol.saved_ids.to_numpy(object)[rows],
        protocol.tested.groups[rows - protocol.first_tested_row],
        protocol.labels[rows],
        np.empty(0),
        np.empty(0),
        classes=protocol.classes,
    )


def _seeds(plan: Plan, fits: Sequence[Fit], outcomes: Sequence[Outcome]) -> int:
    """The number of seeds behind a cell; 0 if it is known, or was seen, not to depend on them."""
    answers: dict[str, set[bytes]] = {}
    for fit, outcome in zip(fits, outcomes, strict=True):
        answers.setdefault(fit.rows_hash, set()).add(outcome.score.tobytes())
    if len(answers) < len(fits):
        is_seeded = any(len(each) > 1 for each in answers.values())
    else:
        is_seeded = plan.is_seeded or any(each.drew or each.shares_seed for each in outcomes)
    return (fits[-1].draw + 1 if outcomes[0].shares_seed else len(fits)) if is_seeded else 0
