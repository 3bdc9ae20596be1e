"""The second half of a methods paragraph: how the systems were tested."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hsbench.reports import document as doc
from hsbench.reports.latex import escape
from hsbench.reports.manuscript.citing import OURS, Citations
from hsbench.reports.manuscript.wording import METRICS, code, codes, listed, of_some
from hsbench.reports.views import verdict
from hsbench.results.record import CellResult, ProtocolRecord, Record
from hsbench.stats.predictions import STANDALONE
from hsbench.stats.significance import ALPHA, FEW_GROUPS


def sentences(record: Record, ran: Sequence[CellResult], cite: Citations) -> list[str]:
    return [*_splits(record), *_tests(record, ran, cite), *_pooling(record, cite), *_software(record, ran, cite)]


def _splits(record: Record) -> Iterator[str]:
    options, protocols = record.options, record.protocols
    by_split: dict[str, list[str]] = {}
    for protocol in protocols:
        by_split.setdefault(_split(record, protocol), []).append(protocol.dataset)
    for how, names in by_split.items():
        yield f"We {how}{f' ({codes(names)})' if len(by_split) > 1 else ''}."
    dealt = [each for each in protocols if each.split in ("cv", "holdout")]
    copies = "Near copies" if all(each.settled for each in record.datasets) else "Copies"
    if by_author := [each.dataset for each in dealt if each.grouped_by == "author"]:
        yield f"No author{of_some(by_author, record)} is in both training and test."
    if unknown := [each.dataset for each in dealt if not record.dataset(each.dataset).authors]:
        where = (
            "the other datasets" if by_author and len(unknown) + len(by_author) == len(protocols) else codes(unknown)
        )
        yield f"Authors are not known{f' in {where}' if len(unknown) < len(protocols) else ''}, and may be in both."
    if by_text := [each.dataset for each in dealt if each.grouped_by != "none"]:
        yield f"{copies} of a test post{of_some(by_text, record)} are kept out of training."
    for how in dict.fromkeys(
        each.grouped_by for each in protocols if each.split == "transfer" and each.grouped_by != "none"
    ):
        sources = [each.trained_on for each in protocols if each.split == "transfer" and each.grouped_by == how]
        shared = "a text or an author" if how == "author" else "a text"
        yield f"Posts of {codes(sources)} that share {shared} with the other dataset are kept out of training."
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
        yield f"Ties on {codes(few)} are inconclusive, since they rest on under {FEW_GROUPS} effective units."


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
        yield f"Results with {codes(names)} depend on the seed, and rest on {doc.counted(seeds, 'seed')} each."
    versions = {name: escape(version or "") for name, version in record.versions.items()}
    yield (
        f"We ran hsbench {versions.get('hsbench')} with seed {record.options.seed}, on Python {versions.get('python')} "
        f"and scikit-learn {versions.get('scikit-learn')}{cite(OURS('pedregosa2011'))}."
    )
