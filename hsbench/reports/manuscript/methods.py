"""The methods paragraph of a paper. Each sentence stands only if the run did what it says."""

import re
from collections.abc import Iterator, Sequence

from hsbench.reports import document as doc
from hsbench.reports.latex import escape
from hsbench.reports.manuscript import evaluation
from hsbench.reports.manuscript.citing import Citations
from hsbench.reports.manuscript.wording import anonymous, code, codes, listed, of_some
from hsbench.results.record import CellResult, DatasetRecord, Method, Part, Record
from hsbench.specs.parameters import spell
from hsbench.stats.predictions import OUTSIDE, RAW_TEXT, STANDALONE
from hsbench.storage.paths import last_names, without_folders

_UNSAMPLED = "not in the sample"
_LABELLING = ("positive", "negative", "threshold", "classes", "labels")


def paragraph(record: Record, cite: Citations) -> str:
    ran = [result for result in record.results if result.status == "ok"]
    sentences = [
        *_data(record, cite),
        *_exclusions(record),
        *_systems(record, ran, cite),
        *evaluation.sentences(record, ran, cite),
    ]
    return "\n".join([r"% Needs natbib, as in the ACL style, and references.bib.", *sentences]) + "\n"


def _data(record: Record, cite: Citations) -> Iterator[str]:
    count = "one dataset" if len(record.datasets) == 1 else doc.counted(len(record.datasets), "dataset")
    yield f"We use {count}: {listed((_dataset(each, cite) for each in record.datasets), ';')}."
    for concept, how in (("offence", "which is wider than hate"), ("sexism", ""), ("racism", "")):
        if names := [each.name for each in record.datasets if each.concept == concept and not _labelling(each)]:
            yield f"The labels of {codes(names)} mark {concept}, {how or 'one kind of hate'}."
    for dataset in (each for each in record.datasets if _labelling(each)):
        yield f"The labels of {code(dataset.name)} are taken with {_labelling(dataset)}."
    if voted := [
        each.name for each in record.datasets if (each.source or {}).get("votes") or "tied votes" in each.dropped
    ]:
        yield f"A post's label in {codes(voted)} is the majority of its raters' votes."


def _labelling(dataset: DatasetRecord) -> str:
    """How the user chose its classes."""
    source = dataset.source or {}
    return listed(code(f"{key}={spell(source[key])}") for key in _LABELLING if key in source)


def _dataset(dataset: DatasetRecord, cite: Citations) -> str:
    marks = [
        mark for mark in (dataset.language != "und" and dataset.language, dataset.synthetic and "synthetic") if mark
    ]
    size = doc.counted(dataset.rows, "post") + (
        f" by {doc.counted(dataset.authors, 'author')}" if dataset.authors else ""
    )
    classes = ", ".join(f"{count:,} {name}" for name, count in dataset.classes.items())
    share = f"{dataset.positives / dataset.rows:.0%} positive" if dataset.task.is_plain else classes
    return code(dataset.name) + cite(
        dataset.bibtex, "" if dataset.bibtex else escape(dataset.citation), escape(", ".join([*marks, size, share]))
    )


def _exclusions(record: Record) -> Iterator[str]:
    def counts(dataset: DatasetRecord) -> str:
        dropped = {reason: sum(each.values()) for reason, each in dataset.dropped.items() if reason != _UNSAMPLED}
        return ", ".join(f"{escape(reason)}: {count:,}" for reason, count in dropped.items())

    if dropped := [f"{code(each.name)} ({counts(each)})" for each in record.datasets if counts(each)]:
        yield f"These sizes are after dropping rows from {listed(dropped)}."
    if sampled := [each.name for each in record.datasets if _UNSAMPLED in each.dropped]:
        yield f"The posts{of_some(sampled, record)} are a stratified random sample."
    if most := record.options.max_per_author:
        capped = [each.name for each in record.datasets if each.authors]
        yield from [
            f"A random sample of at most {most:,} posts by each author{of_some(capped, record)} is kept."
        ] * bool(capped)


def _systems(record: Record, ran: Sequence[CellResult], cite: Citations) -> Iterator[str]:
    components = record.components
    sets = dict.fromkeys(each.features for each in ran)
    features = [part for label in sets for part in components.features[label]]
    tuned = {re.sub(r"#\d+:", ":", name) for each in ran for name in (each.tuned or [{}])[0]}

    def described(parts: Sequence[Part]) -> str:
        distinct = {repr(part): part for part in parts}.values()
        return listed((_component(record, part, tuned, cite) for part in distinct), ";" if len(distinct) > 2 else ",")

    yield from [f"The features are {described(features)}."] * bool(features)
    if any(len(components.features[label]) > 1 for label in sets):
        names = codes([each for each in sets if each not in STANDALONE])
        yield f"The feature sets are {names}; joined blocks are scaled alike on the training posts."
    by_kind: dict[str, dict[str, None]] = {}
    for each in ran:
        by_kind.setdefault(each.features if each.features in STANDALONE else "", {})[each.model] = None
    for kind, opening in (("", "The {}"), (RAW_TEXT, "On the posts themselves, the {}")):
        if parts := [part for label in by_kind.get(kind, ()) for part in components.models[label]]:
            yield f"{opening.format('classifiers are' if len(parts) > 1 else 'classifier is')} {described(parts)}."
    if idle := [each.model for each in ran if each.features == RAW_TEXT and not each.trained]:
        yield f"We do not train {codes(idle)}."
    if pretrained := record.pretrained(ran):
        yield f"Pretraining may have shown {codes(pretrained)} the posts of a public dataset."
    if outside := list(by_kind.get(OUTSIDE, ())):
        yield f"The predictions of {codes(outside)} were made outside hsbench, and are scored on the same test posts."
    for each in (each for each in ran if each.unanswered):
        count = doc.counted(sum((each.unanswered or {}).values()), "answer")
        yield f"On {code(each.dataset)}, {count} of {code(each.model)} were refused or unreadable, and count as errors."
    used = {part.name for part in features} | {
        name for part in features for name in spell(part.params.get("by")).split("/")
    }
    for dataset in record.datasets:
        if inferred := [escape(column) for column in dataset.inferred if column in used]:
            yield f"In {code(dataset.name)}, a program inferred the authors' {listed(inferred)}."
    if tuned:
        which = "" if all(each.tuned for each in ran) else f" for {codes([each.model for each in ran if each.tuned])}"
        spaces = {
            f"{name}:{key}": values for name, each in record.methods.items() for key, values in each.space.items()
        }
        what = [
            code(name) + (f" over {code(spaces[name])}" if name in spaces else "")
            for name in sorted(tuned - {"threshold"})
        ]
        what += ["the decision threshold"] * ("threshold" in tuned)
        yield f"By cross-validation inside each training part, we tune{which} {listed(what)}."
    yield from _absent(record, ran)


def _component(record: Record, part: Part, tuned: set[str], cite: Citations) -> str:
    method = record.methods.get(part.name, Method("", ""))
    params = {name.replace("_", "-"): without_folders(spell(last_names(value))) for name, value in part.params.items()}
    fixed = (
        code(f"{name}={value}")
        for name, value in params.items()
        if value and anonymous(f"{name}={value}") and f"{part.name}:{name}" not in tuned
    )
    settings = ", ".join([*fixed, *map(code, filter(None, [part.revision]))])
    if not method.title:
        return code(part.name) + cite(method.bibtex, settings)
    return escape(method.title) + cite(method.bibtex, code(part.name) + (settings and f": {settings}"))


def _absent(record: Record, ran: Sequence[CellResult]) -> Iterator[str]:
    """Of systems that have results at all, where they have none."""
    systems = {(each.features, each.model) for each in ran}
    for status, verb in (("skipped", "could not be applied"), ("failed", "failed")):
        places: dict[str, dict[str, None]] = {}
        for each in (each for protocol in record.protocols for each in record.table(protocol)):
            if each.status == status and (status == "failed" or (each.features, each.model) in systems):
                places.setdefault(each.model if each.features in STANDALONE else each.features, {})[each.dataset] = None
        together: dict[tuple[str, ...], list[str]] = {}
        for features, datasets in places.items():
            together.setdefault(tuple(datasets), []).append(features)
        for where, names in together.items():
            yield f"{codes(names)} {verb} {'to' if status == 'skipped' else 'on'} {codes(where)}."
