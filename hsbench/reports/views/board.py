"""The leaderboard."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import structs

from hsbench.reports import document as doc
from hsbench.reports.document import Bar, Block, Entry, Report, Table, Text
from hsbench.reports.views import overview
from hsbench.reports.views.overview import title_of
from hsbench.results.record import CellResult, ProtocolRecord, Record, RecordedOptions
from hsbench.results.runs import Run
from hsbench.stats.metrics import OF_HATE
from hsbench.stats.significance import FEW_GROUPS
from hsbench.stats.standings import NO_WINNER

REAL_DATA = "hsbench run -d fortuna -d ross -f char-tfidf -f word-tfidf"
_TONES: dict[str, doc.Tone] = {"best": "best", "tied": "", "worse": "dim", "inconclusive": "warn"}
_GROUPING = {"author": "authors kept apart", "text": "copies kept apart", "none": "random rows"}
_NOT_IN_CSV = ("metrics", "confusion", "matrix", "per_class", "fold_scores", "tuned", "notes")


def view(run: Run) -> Report:
    record = run.record
    blocks: list[Block] = []
    details: list[Block] = list(overview.gains(record))
    told: set[str] = set()
    for protocol in record.protocols:
        results = record.table(protocol)
        blocks.append(_ranking(record, protocol, results, told))
        if ran := _ranked(results):
            details.append(_confusion(record, protocol, ran, "Confusion matrices"))
        if ran and not record.dataset(protocol.dataset).task.is_plain:
            blocks += [_classes(record, protocol, ran), _confusion(record, protocol, ran[:1], "The first row's errors")]
        blocks += [*_tuned(record, protocol, results), *overview.curve(record, protocol)]
    blocks += [*overview.matrix(record), Text(_legend(record), "dim")]
    if all(dataset.synthetic for dataset in record.datasets):
        blocks += [
            Text("These posts are synthetic, and say nothing about hate speech. For real data:", "warn"),
            Text(REAL_DATA),
        ]
    cited = [[each.name, each.citation, each.licence] for each in record.datasets if each.citation]
    details += (
        [Table("Datasets", "Cite those that you use.", ["dataset", "citation", "licence"], cited)] if cited else []
    )
    return Report("hsbench leaderboard", blocks, run.document, _flat_results(record), details)


def _flat_results(record: Record) -> list[dict[str, Any]]:
    synthetic = {dataset.name: dataset.synthetic for dataset in record.datasets}
    return [
        {
            **{key: value for key, value in structs.asdict(result).items() if key not in _NOT_IN_CSV},
            "metric": record.options.metric,
            **(result.metrics or {}),
            **({} if record.dataset(result.dataset).task.is_plain else _flat_classes(result)),
            "synthetic": synthetic[result.dataset],
        }
        for result in record.results
    ]


def _flat_classes(result: CellResult) -> dict[str, float]:
    scores = (result.per_class or {}).items()
    return {f"{metric} of {name}": value for name, each in scores for metric, value in structs.asdict(each).items()}


def _classes(record: Record, protocol: ProtocolRecord, results: Sequence[CellResult]) -> Table:
    names = list(record.dataset(protocol.dataset).classes)
    rows: list[list[Entry]] = [
        [
            result.features,
            result.model,
            *(
                Text(f"{each.f1:.3f} ({each.precision:.2f}, {each.recall:.2f})", number=each.f1)
                for each in (result.per_class or {}).values()
            ),
        ]
        for result in results
    ]
    columns = ["features", "model", *(f">{name}" for name in names)]
    return Table(f"By class: {title_of(record, protocol)}", "F1 (precision, recall)", columns, rows, keys=2)


def _confusion(record: Record, protocol: ProtocolRecord, results: Sequence[CellResult], title: str) -> Table:
    return doc.confusion_table(
        f"{title}: {title_of(record, protocol)}",
        {f"{result.features}, {result.model}": result.matrix or [] for result in results},
        list(record.dataset(protocol.dataset).classes),
        posts=sum(protocol.tested.values()) // record.options.repeats,
    )


def _ranked(results: Sequence[CellResult]) -> list[CellResult]:
    ran = [result for result in results if result.status == "ok"]
    return sorted(ran, key=lambda result: (result.rank, result.standing != "best"))


def _legend(record: Record) -> str:
    lucky = any(result.p_fits is not None for result in record.results)
    return (
        "Gain is over the baseline features under the same model. Stars: Holm-adjusted p < .05, .01, .001, the larger "
        f"of a paired bootstrap and a permutation test ({record.options.resamples:,} or more resamples of "
        "authors, or of distinct texts where none are known). "
        + "Where a seed or a threshold may have been lucky, a gain must pass a test of that too. " * lucky
        + "Standing is against the best row, allowing for its being picked. P and R: the precision and recall of hate."
    )


def _split(options: RecordedOptions, protocol: ProtocolRecord) -> str:
    how = {
        "cv": f"{protocol.folds}-fold cross-validation, {_GROUPING[protocol.grouped_by]}",
        "holdout": f"{options.test_size:.0%} holdout, {_GROUPING[protocol.grouped_by]}",
        "official": "the official split",
        "transfer": "tested on all posts" + ("" if protocol.grouped_by == "none" else ", overlap left out of training"),
    }[protocol.split]
    size = max(options.train_sizes)
    more = (
        options.repeats > 1 and f"{options.repeats} repeats",
        size < 1 and f"{100 * size:g}% of the training rows",
    )
    return ", ".join(each for each in (how, *more) if each)


def _ranking(record: Record, protocol: ProtocolRecord, results: Sequence[CellResult], told: set[str]) -> Table:
    options, dataset = record.options, record.dataset(protocol.dataset)
    rows: list[list[Entry]] = []
    for rank, result in enumerate(_ranked(results), 1):
        tone: doc.Tone = "best" if result.standing == "best" else ""
        stars = doc.stars(result.p_adjusted)
        gain = Text("baseline" if result.baseline == result.features else doc.NONE, "dim")
        if result.delta is not None:
            shade: doc.Tone = "" if not stars else "good" if result.delta > 0 else "bad"
            gain = Text(f"{result.delta:+.3f}{stars:<3}", shade, result.delta)
        bar = Bar.of(f"{result.features}, {result.model}", result.score, result.ci)
        names = [doc.number(rank, "d", "dim"), Text(result.features, tone), Text(result.model, tone)]
        figures: list[Entry] = [doc.number(result.score, tone=tone), doc.span(result.ci), bar, gain]
        found = [doc.number((result.metrics or {})[name], ".2f", "dim") for name in ("precision", "recall")]
        standing = Text(result.standing, _TONES[result.standing]) if result.standing in _TONES else ""
        rows.append([*names, *figures, *found, standing])
    if rows:
        rows.append(["", Text("majority class", "dim"), "", doc.number(protocol.majority, tone="dim"), *[""] * 6])
    authors = f", {doc.counted(dataset.authors, 'author')}" if dataset.authors else ""
    size = f"{doc.sized(dataset.classes, dataset.task.is_plain)}{authors}"
    return Table(
        f"{title_of(record, protocol)}: {size}",
        f"{options.metric}, {_split(options, protocol)}",
        [">#", "features", "model", ">score", ">95% CI", "", ">gain", ">P", ">R", "standing"],
        rows,
        [
            *_problems(results, options),
            *_warnings(record, protocol, results),
            *_provenance(record, protocol, results, told),
        ],
        keys=3,
        spare=(7, 8),
        mark=("majority class", protocol.majority or 0.0),
        legend=_legend(record) + " The best row is in bold.",
    )


def _problems(results: Sequence[CellResult], options: RecordedOptions) -> Iterator[str]:
    reasons: dict[tuple[str, str], dict[str, list[str]]] = {}
    for result in results:
        if result.status != "ok":
            reasons.setdefault((result.status, result.reason or ""), {}).setdefault(result.features, []).append(
                result.model
            )
    for (status, reason), cells in reasons.items():
        names = (
            name if len(models) == len(options.models) else f"{name} with {'/'.join(models)}"
            for name, models in cells.items()
        )
        yield f"{status.capitalize()} {', '.join(names)}: {reason.removesuffix('.')}."


def _warnings(record: Record, protocol: ProtocolRecord, results: Sequence[CellResult]) -> Iterator[str]:
    dataset = record.dataset(protocol.dataset)
    by_author = dataset.resampled_by == "author"
    for standing in (each for each in NO_WINNER if any(result.standing == each for result in results)):
        yield f"There is no winner: no row is shown to beat {NO_WINNER[standing]}."
    if lone := [f"{result.features} with {result.model}" for result in results if result.seeds == 1]:
        yield (
            f"One seed's luck cannot be told from a gain: {', '.join(lone)} can get no star, and "
            f"{'its interval is' if len(lone) == 1 else 'their intervals are'} too narrow. Use --repeats 5."
        )
    if any(result.seeds == 2 for result in results):
        yield "Two seeds say little of a method's luck, so its ties are inconclusive. Use more --repeats or --folds."
    if protocol.effective_groups < FEW_GROUPS:
        units = "authors" if by_author else "texts"
        yield (
            f"This rests on about {protocol.effective_groups:.0f} effective {units}: too few independent {units} "
            "to tell close scores apart, so ties are inconclusive." + " Try --max-per-author 50." * by_author
        )
    sizes, hateful = list(protocol.tested.values()), sum(protocol.tested[name] for name in dataset.positive)
    sizes = [hateful, sum(sizes) - hateful] if record.options.metric in OF_HATE else sizes
    rarest = min(sizes) // record.options.repeats
    if rarest < FEW_GROUPS:
        yield f"One class has only {doc.counted(rarest, 'test post')}, so ties are inconclusive, and stars are rough."
    if few := dataset.authors_of_most_hate:
        name = (dataset.source or {}).get("name", "FILE")
        yield f"{doc.counted(few, 'author')} wrote most of the hate: see `hsbench audit {name}`."
    shared = protocol.shared
    if shared is None and by_author and protocol.grouped_by != "author" and protocol.split != "transfer":
        yield "An author may be on both sides of this split, which can inflate every score."
    elif shared and (protocol.grouped_by == "none" or shared.author):
        authors = f", and {shared.author:,} have an author who is in training" if by_author else ""
        harm = " That can inflate every score." if shared.text or shared.author else ""
        yield f"{shared.text:,} of {shared.tested:,} test posts repeat a training post{authors}.{harm}"
    first = record.options.baseline or record.options.features[0]
    if (used := next((result.baseline for result in results if result.baseline), None)) not in (first, None):
        yield f"The baseline here is {used}, since {first} did not run."


def _provenance(
    record: Record, protocol: ProtocolRecord, results: Sequence[CellResult], told: set[str]
) -> Iterator[str]:
    for name in dict.fromkeys((protocol.dataset, protocol.trained_on)):
        if name not in told:
            told.add(name)
            dataset, prefix = record.dataset(name), "" if name == protocol.dataset else f"{name}: "
            yield from (prefix + note for note in [*dataset.notes, *doc.dropped_notes(dataset.dropped)])
            if dataset.concept not in (None, "hate"):
                how = "which is wider than" if dataset.concept == "offence" else "one kind of"
                yield f"{prefix}Its label is about {dataset.concept}, {how} hate."
            if dataset.inferred:
                yield f"{prefix}Inferred by a program, and so noisy: {', '.join(dataset.inferred)}."
    left_out: dict[str, Counter[str]] = {}
    size = max(record.options.train_sizes)
    for fold in record.dataset(protocol.dataset).folds:
        for reason, counts in (
            fold.left_out.items() if (fold.trained_on, fold.train_size) == (protocol.trained_on, size) else ()
        ):
            left_out.setdefault(reason, Counter()).update(counts)
    yield from doc.dropped_notes(
        left_out, "Left out of training" + (", summed over folds" if protocol.folds > 1 else "")
    )
    noted: dict[str, dict[str, None]] = {}
    for result in results:
        for note in result.notes:
            noted.setdefault(note, {})[result.features] = None
    yield from (f"{', '.join(names)}: {note}" for note, names in noted.items())


def _tuned(record: Record, protocol: ProtocolRecord, results: Sequence[CellResult]) -> list[Table]:
    rows = [[result.features, result.model, _chosen(result.tuned)] for result in _ranked(results) if result.tuned]
    caption = "Chosen inside each training part; in brackets, in how many folds."
    return (
        [Table(f"Tuned on {title_of(record, protocol)}", caption, ["features", "model", "chosen"], rows, keys=2)]
        if rows
        else []
    )


def _chosen(folds: Sequence[Mapping[str, Any]]) -> str:
    told = [
        f"{name}="
        + ", ".join(f"{value} ({count})" for value, count in Counter(fold[name] for fold in folds).most_common())
        for name in folds[0]
        if name != "threshold"
    ]
    if thresholds := [fold["threshold"] for fold in folds if "threshold" in fold]:
        told.append("threshold " + " to ".join(dict.fromkeys(f"{each(thresholds):+.2f}" for each in (min, max))))
    return "; ".join(told)
