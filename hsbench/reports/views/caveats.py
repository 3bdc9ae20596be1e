"""The lines under a table of the leaderboard: what did not run, what weakens it, and where its data came from."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hsbench.reports import document as doc
from hsbench.results.record import CellResult, ProtocolRecord, Record
from hsbench.stats.metrics import OF_HATE
from hsbench.stats.predictions import STANDALONE
from hsbench.stats.significance import FEW_GROUPS
from hsbench.stats.standings import NO_WINNER


def problems(results: Sequence[CellResult]) -> Iterator[str]:
    reasons: dict[tuple[str, str], dict[str, list[str]]] = {}
    for result in results:
        if result.status != "ok":
            reasons.setdefault((result.status, result.reason or ""), {}).setdefault(result.features, []).append(
                result.model
            )
    for (status, reason), cells in reasons.items():
        names = (
            name
            if len(models) == sum(each.features == name for each in results) and name not in STANDALONE
            else f"{name} with {'/'.join(models)}"
            for name, models in cells.items()
        )
        yield f"{status.capitalize()} {', '.join(names)}: {reason.removesuffix('.')}."


def warnings(record: Record, protocol: ProtocolRecord, results: Sequence[CellResult]) -> Iterator[str]:
    dataset = record.dataset(protocol.dataset)
    by_author = dataset.resampled_by == "author"
    for standing in (each for each in NO_WINNER if any(result.standing == each for result in results)):
        yield f"There is no winner: no row is shown to beat {NO_WINNER[standing]}."
    for model, silent in ((result.model, result.unanswered) for result in results if result.unanswered):
        times = f"{doc.counted(sum(silent.values()), 'time')} ({doc.by_class(silent)})"
        yield f"{model} refused, or gave no readable answer, {times}. Each is scored as an error."
    if lone := [f"{result.features} with {result.model}" for result in results if result.seeds == 1]:
        yield (
            f"One seed's luck cannot be told from a gain: {', '.join(lone)} can get no star, and "
            f"{'its interval is' if len(lone) == 1 else 'their intervals are'} too narrow. Use --repeats 5."
        )
    if any(result.seeds == 2 for result in results):
        yield "Two seeds say little of a method's luck, so its ties are inconclusive. Use more --repeats or --folds."
    elif any(result.standing == "inconclusive" and (result.seeds or 0) > 2 for result in results) and any(
        result.standing == "worse" for result in results
    ):
        yield "A row that depends on the seed needs more fits to be called worse. Use more --repeats."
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
    if record.options.baseline and len(results) > 1 and not any(result.baseline for result in results):
        yield "There are no gains here, since the baseline did not run."
    if (used := next((result.baseline for result in results if result.baseline), None)) not in (first, None):
        yield f"The baseline here is {used}, since {first} did not run."


def provenance(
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
    pretrained = [name for name in record.pretrained(results) if f"model {name}" not in told]
    if pretrained and not record.dataset(protocol.dataset).synthetic:
        told.update(f"model {name}" for name in pretrained)
        yield f"Pretrained, and so may have met a public dataset's posts before: {', '.join(pretrained)}."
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
            noted.setdefault(note, {})[result.model if result.features in STANDALONE else result.features] = None
    yield from (f"{', '.join(names)}: {note}" for note, names in noted.items())
