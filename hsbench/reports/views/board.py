"""The leaderboard."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import structs

from hsbench.reports import document as doc
from hsbench.reports.document import Bar, Block, Entry, Report, Table, Text
from hsbench.reports.views import caveats, overview, verdict
from hsbench.reports.views.overview import title_of
from hsbench.results.record import CellResult, ProtocolRecord, Record, RecordedOptions
from hsbench.results.runs import Run
from hsbench.stats.predictions import STANDALONE

REAL_DATA = "hsbench run -d fortuna -d ross -f char-tfidf -f word-tfidf"
_TONES: dict[str, doc.Tone] = {"best": "best", "tied": "", "worse": "dim", "inconclusive": "warn"}
_GROUPING = {"author": "authors kept apart", "text": "copies kept apart", "none": "random rows"}
# A report of more rows than this, in so many tables, keeps the first rows of each.
_LONG, _MANY_TABLES, _FIRST_ROWS = 60, 4, 3
_NOT_IN_CSV = ("metrics", "confusion", "matrix", "per_class", "fold_scores", "tuned", "notes")


def view(run: Run, full: bool = True) -> Report:
    """Unless `full`, a long report shows only the first rows of each dataset."""
    record = run.record
    blocks: list[Block] = []
    details: list[Block] = [*overview.gains(record), *verdict.further(record)]
    told: set[str] = set()
    rows = sum(len(_ranked(record.table(protocol))) for protocol in record.protocols)
    most = None if full or rows <= _LONG or len(record.protocols) < _MANY_TABLES else _FIRST_ROWS
    for protocol in record.protocols:
        results = record.table(protocol)
        blocks.append(_ranking(record, protocol, results, told, most))
        if ran := _ranked(results):
            details.append(_confusion(record, protocol, ran, "Confusion matrices"))
        if ran and not record.dataset(protocol.dataset).task.is_plain:
            classes = _classes(record, protocol, ran[:most])
            blocks += [classes, _confusion(record, protocol, ran[:1], "The first row's errors")]
        if not most:
            blocks += [*verdict.effects(record, protocol), *_tuned(record, protocol, results)]
        blocks += overview.curve(record, protocol)
    blocks += [*overview.matrix(record), Text(_legend(record), "dim")]
    closing = [
        Text("These posts are synthetic, and say nothing about hate speech. For real data:", "warn"),
        Text(REAL_DATA),
    ] * all(dataset.synthetic for dataset in record.datasets)
    cited = [[each.name, each.citation, each.licence] for each in record.datasets if each.citation]
    details += (
        [Table("Datasets", "Cite those that you use.", ["dataset", "citation", "licence"], cited)] if cited else []
    )
    lead = verdict.lead(record)
    return Report("hsbench leaderboard", blocks, run.document, _flat_results(record), details, lead, closing)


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
    alone = dict.fromkeys(each.against for each in record.results if each.features in STANDALONE and each.against)
    others = " or ".join(verdict.called(*each) for each in alone)
    over = "the baseline features under the same model" + f", and over {others} for a row with no features" * bool(
        alone
    )
    return (
        f"Gain is over {'the baseline row' if record.options.baseline_model else over}. "
        "Stars: Holm-adjusted p < .05, .01, .001, the larger "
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


def _ranking(
    record: Record, protocol: ProtocolRecord, results: Sequence[CellResult], told: set[str], most: int | None
) -> Table:
    options, dataset = record.options, record.dataset(protocol.dataset)
    rows: list[list[Entry]] = []
    for rank, result in enumerate(ranked := _ranked(results), 1):
        if most and rank > most and not result.is_baseline and result.features not in STANDALONE:
            continue
        tone: doc.Tone = "best" if result.standing == "best" else ""
        gain = Text("baseline", "dim") if result.is_baseline else doc.gain(result.delta, result.p_adjusted)
        bar = Bar.of(f"{result.features}, {result.model}", result.score, result.ci)
        names = [doc.number(rank, "d", "dim"), Text(overview.features_of(result), tone), Text(result.model, tone)]
        figures: list[Entry] = [doc.number(result.score, tone=tone), doc.span(result.ci), bar, gain]
        found = [doc.number((result.metrics or {})[name], ".2f", "dim") for name in ("precision", "recall")]
        standing = Text(result.standing, _TONES[result.standing]) if result.standing in _TONES else ""
        rows.append([*names, *figures, *found, standing])
    hidden = len(ranked) - len(rows)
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
            *[f"{doc.counted(hidden, 'more row')}: `hsbench report RUN --full`."] * bool(hidden),
            *caveats.problems(results),
            *caveats.warnings(record, protocol, results),
            *caveats.provenance(record, protocol, results, told),
        ],
        keys=3,
        spare=(7, 8),
        mark=("majority class", protocol.majority or 0.0),
        legend=_legend(record) + " The best row is in bold.",
    )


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
