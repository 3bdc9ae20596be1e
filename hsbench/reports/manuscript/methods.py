"""The methods paragraph of a paper. Each sentence stands only if the run did what it says."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from hsbench.reports import document as doc
from hsbench.reports.latex import escape
from hsbench.reports.manuscript.citing import OURS, Citations
from hsbench.reports.manuscript.wording import METRICS, code, listed
from hsbench.reports.views import verdict
from hsbench.results.record import CellResult, DatasetRecord, Method, Part, ProtocolRecord, Record
from hsbench.specs.parameters import spell
from hsbench.stats.predictions import OUTSIDE, RAW_TEXT, STANDALONE
from hsbench.stats.significance import ALPHA, FEW_GROUPS
from hsbench.storage.paths import last_names, without_folders

_UNSAMPLED = "not in the sample"
_LABELLING = ("positive", "negative", "threshold", "classes", "labels")


def paragraph(record: Record, cite: Citations) -> str:
    ran = [result for result in record.results if result.status == "ok"]
    sentences = [
        *_data(record, cite),
        *_exclusions(record),
        *_systems(record, ran, cite),
        *_splits(record, ran),
        *_tests(record, ran, cite),
        *_pooling(record, cite),
        *_software(record, ran, cite),
    ]
    return "\n".join([r"% Needs natbib, as in the ACL style, and references.bib.", *sentences]) + "\n"


def _names(names: Sequence[str]) -> str:
    return listed(map(code, dict.fromkeys(names)))


def _of(names: Sequence[str], record: Record) -> str:
    """Where something holds, unless it does everywhere."""
    return "" if set(names) >= {each.dataset for each in record.protocols} else f" of {_names(names)}"


def _data(record: Record, cite: Citations) -> Iterator[str]:
    count = "one dataset" if len(record.datasets) == 1 else doc.counted(len(record.datasets), "dataset")
    yield f"We use {count}: {listed((_dataset(each, cite) for each in record.datasets), ';')}."
    for concept, how in (("offence", "which is wider than hate"), ("sexism", ""), ("racism", "")):
        if names := [each.name for each in record.datasets if each.concept == concept and not _labelling(each)]:
            yield f"The labels of {_names(names)} mark {concept}, {how or 'one kind of hate'}."
    for dataset in (each for each in record.datasets if _labelling(each)):
        yield f"The labels of {code(dataset.name)} are taken with {_labelling(dataset)}."
    if voted := [
        each.name for each in record.datasets if (each.source or {}).get("votes") or "tied votes" in each.dropped
    ]:
        yield f"A post's label in {_names(voted)} is the majority of its raters' votes."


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
        yield f"The posts{_of(sampled, record)} are a stratified random sample."
    if most := record.options.max_per_author:
        capped = [each.name for each in record.datasets if each.authors]
        yield from [f"A random sample of at most {most:,} posts by each author{_of(capped, record)} is kept."] * bool(
            capped
        )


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
        names = _names([each for each in sets if each not in STANDALONE])
        yield f"The feature sets are {names}; joined blocks are scaled alike on the training posts."
    by_kind: dict[str, dict[str, None]] = {}
    for each in ran:
        by_kind.setdefault(each.features if each.features in STANDALONE else "", {})[each.model] = None
    for kind, opening in (("", "The {}"), (RAW_TEXT, "On the posts themselves, the {}")):
        if parts := [part for label in by_kind.get(kind, ()) for part in components.models[label]]:
            yield f"{opening.format('classifiers are' if len(parts) > 1 else 'classifier is')} {described(parts)}."
    if idle := [each.model for each in ran if each.features == RAW_TEXT and not each.trained]:
        yield f"We do not train {_names(idle)}."
    if pretrained := record.pretrained(ran):
        yield f"Pretraining may have shown {_names(pretrained)} the posts of a public dataset."
    if outside := list(by_kind.get(OUTSIDE, ())):
        yield f"The predictions of {_names(outside)} were made outside hsbench, and are scored on the same test posts."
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
        which = "" if all(each.tuned for each in ran) else f" for {_names([each.model for each in ran if each.tuned])}"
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
    fixed = (code(f"{name}={value}") for name, value in params.items() if value and f"{part.name}:{name}" not in tuned)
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
            yield f"{_names(names)} {verb} {'to' if status == 'skipped' else 'on'} {_names(where)}."


def _splits(record: Record, ran: Sequence[CellResult]) -> Iterator[str]:
    options, protocols = record.options, record.protocols
    by_split: dict[str, list[str]] = {}
    for protocol in protocols:
        by_split.setdefault(_split(record, protocol), []).append(protocol.dataset)
    for how, names in by_split.items():
        yield f"We {how}{f' ({_names(names)})' if len(by_split) > 1 else ''}."
    dealt = [each for each in protocols if each.split in ("cv", "holdout")]
    copies = "Near copies" if all(each.settled for each in record.datasets) else "Copies"
    if by_author := [each.dataset for each in dealt if each.grouped_by == "author"]:
        yield f"No author{_of(by_author, record)} is in both training and test."
    if unknown := [each.dataset for each in dealt if not record.dataset(each.dataset).authors]:
        where = (
            "the other datasets" if by_author and len(unknown) + len(by_author) == len(protocols) else _names(unknown)
        )
        yield f"Authors are not known{f' in {where}' if len(unknown) < len(protocols) else ''}, and may be in both."
    if by_text := [each.dataset for each in dealt if each.grouped_by != "none"]:
        yield f"{copies} of a test post{_of(by_text, record)} are kept out of training."
    for how in dict.fromkeys(
        each.grouped_by for each in protocols if each.split == "transfer" and each.grouped_by != "none"
    ):
        sources = [each.trained_on for each in protocols if each.split == "transfer" and each.grouped_by == how]
        shared = "a text or an author" if how == "author" else "a text"
        yield f"Posts of {_names(sources)} that share {shared} with the other dataset are kept out of training."
    for protocol in (each for each in protocols if each.shared and (each.shared.text or each.shared.author)):
        assert protocol.shared
        counts = [
            (protocol.shared.text, "repeat a training post"),
            (protocol.shared.author, "are by an author in training"),
        ]
        told = listed(f"{count:,} {how}" for count, how in counts if count)
        yield f"Of the {protocol.shared.tested:,} test posts of {code(protocol.dataset)}, {told}."
    left_out: Counter[str] = Counter()
    for fold in (
        fold for each in record.datasets for fold in each.folds if fold.train_size == max(options.train_sizes)
    ):
        left_out.update({reason: sum(counts.values()) for reason, counts in fold.left_out.items()})
    if left_out := +left_out:
        told = "; ".join(f"{escape(reason)}: {count:,}" for reason, count in left_out.items())
        yield f"Some posts are left out of training ({told}, summed over all splits)."
    if options.repeats > 1:
        yield f"All of this is repeated {options.repeats} times."
    if len(options.train_sizes) > 1:
        yield "Of the training sizes that were run, we report the largest."
    if (size := max(options.train_sizes)) < 1:
        yield rf"Systems are trained on a random {100 * size:g}\% of each training part."


def _split(record: Record, protocol: ProtocolRecord) -> str:
    return {
        "cv": f"use stratified {protocol.folds}-fold cross-validation",
        "holdout": rf"hold out a stratified {100 * record.options.test_size:g}\% of the posts for testing",
        "official": "use each dataset's own "
        + ("split" if protocol.folds == 1 else "folds")
        + ", training on all other posts",
        "transfer": f"train on {code(protocol.trained_on)} and test on all posts of another dataset",
    }[protocol.split]


def _tests(record: Record, ran: Sequence[CellResult], cite: Citations) -> Iterator[str]:
    options = record.options
    pooled = "averaged over test parts" if options.metric == "auc" else "on the pooled test predictions"
    kinds = {record.dataset(each.dataset).resampled_by for each in record.protocols}
    units = (
        "authors, or distinct texts where authors are not known"
        if len(kinds) > 1
        else "authors"
        if "author" in kinds
        else "distinct texts"
    )
    yield f"We report {METRICS[options.metric]} {pooled}."
    draws = f"{options.resamples:,} resamples of {units}"
    yield rf"A dataset's 95\% intervals come from a bootstrap{cite(OURS('efron1993'))} with at least {draws}."
    if not any(each.delta is not None for each in ran) and not record.effects:
        return
    yield (
        f"A gain's $p$-value is the larger of those of a paired bootstrap test{cite(OURS('berg-kirkpatrick2012'))} and "
        f"a permutation test{cite(OURS('noreen1989'))} on the same units, both two-sided."
    )
    if any(each.p_fits is not None for each in ran):
        yield "Where a seed or a learned threshold may have been lucky, a gain must also pass a test of that luck."
    if not verdict.ranked(record):
        yield f"We correct for multiple tests by Holm's method{cite(OURS('holm1979'))}."
    if few := [each.dataset for each in record.protocols if each.effective_groups < FEW_GROUPS]:
        yield f"Ties on {_names(few)} are inconclusive, since they rest on under {FEW_GROUPS} effective units."


def _pooling(record: Record, cite: Citations) -> Iterator[str]:
    if not record.overall or not verdict.ranked(record):
        return
    yield (
        "Over datasets, we give the unweighted mean gain with a $t$ interval that treats the datasets as a sample, "
        "and takes their variance to be at least that of their sampling errors."
    )
    several = ", and over the comparisons for the mean" * (len(verdict.ranked(record)) > 1)
    yield (
        f"Holm's method{cite(OURS('holm1979'))} corrects over the datasets when we count those with a significant "
        f"gain or loss{cite(OURS('dror2017'))}{several}."
    )
    if any(each.verdict in ("better", "worse") and each.p_adjusted >= ALPHA for each in record.overall):
        yield "Where every dataset shows a difference by itself, our verdict takes the mean's uncorrected test."
    for source in record.pools:
        own = (each for each in record.overall if each.trained_on == source)
        if reasons := {name: why for each in own for name, why in each.left_out.items() if why != "not run"}:
            names = listed(f"{code(name)} ({escape(why)})" for name, why in reasons.items())
            yield f"The mean and the counts{f' of training on {code(source)}' if source else ''} leave out {names}."


def _software(record: Record, ran: Sequence[CellResult], cite: Citations) -> Iterator[str]:
    by_seeds: dict[int, list[str]] = {}
    seeded = [each for each in ran if each.seeds]
    for each in seeded:
        is_by_model = each.features in STANDALONE or (
            all(other.seeds for other in ran if other.model == each.model) and len(seeded) < len(ran)
        )
        by_seeds.setdefault(each.seeds or 0, []).append(each.model if is_by_model else each.features)
    for seeds, names in by_seeds.items():
        yield f"Results with {_names(names)} depend on the seed, and rest on {doc.counted(seeds, 'seed')} each."
    versions = {name: escape(version or "") for name, version in record.versions.items()}
    yield (
        f"We ran hsbench {versions.get('hsbench')} with seed {record.options.seed}, on Python {versions.get('python')} "
        f"and scikit-learn {versions.get('scikit-learn')}{cite(OURS('pedregosa2011'))}."
    )
