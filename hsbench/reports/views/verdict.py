"""The answer over datasets: a sentence, a forest plot, and a table of every comparison."""

from collections.abc import Sequence
from typing import Any

from msgspec import structs

from hsbench.reports import document as doc
from hsbench.reports.document import Bar, Block, Entry, Report, Table, Text
from hsbench.reports.views.overview import title_of
from hsbench.results.comparisons import Effect, Overall
from hsbench.results.record import ProtocolRecord, Record
from hsbench.stats.predictions import STANDALONE
from hsbench.stats.significance import ALPHA

TONES: dict[str, doc.Tone] = {"better": "good", "worse": "bad", "mixed": "warn", "unclear": "", "tied": "dim"}
_MOST_SENTENCES = 4
_MOST_FORESTS = 16
_METHOD = (
    "The mean's interval takes the datasets as a sample (Student's t), and its stars are Holm-adjusted over the "
    "comparisons. A dataset's stars are adjusted over the datasets. A verdict needs a star on the mean; where every "
    "dataset has a star, an interval clear of zero is enough."
)


def ranked(record: Record, entries: Sequence[Overall] | None = None) -> list[Overall]:
    """Those that rest on several datasets, the most telling first: a verdict before none, a gain before a loss."""
    models = record.options.models
    return sorted(
        (each for each in (record.overall or () if entries is None else entries) if each.datasets > 1),
        key=lambda each: (each.verdict == "unclear", -each.datasets, models.index(each.model), -each.delta),
    )


def unit(entry: Overall) -> str:
    languages = {gain.language for gain in entry.gains} - {"und"}
    return "synthetic dataset" if entry.synthetic else "language" if len(languages) == entry.datasets else "dataset"


def sentence(entry: Overall, record: Record) -> str:
    (a, b), context = _named(entry), _context(entry, record)
    if entry.delta_ci is None:
        only = f"only {entry.gains[0].dataset} counts, where the gain is {entry.delta:+.3f}"
        return _opened(context, f"{a} against {b} is unclear: {only}.")
    among = doc.counted(entry.datasets, unit(entry))
    counts = f"better in {entry.better or 'none'} of {among}, worse in {entry.worse or 'none'}"
    if entry.verdict == "better":
        return _opened(context, f"{a} beats {b} by {entry.delta:.3f} ({_bounds(entry, '.3f')}): {counts}.")
    if entry.verdict == "worse":
        counts = f"worse in {entry.worse or 'none'} of {among}, better in {entry.better or 'none'}"
        return _opened(context, f"{a} trails {b} by {-entry.delta:.3f} ({_bounds(entry.reversed(), '.3f')}): {counts}.")
    gain = f"the mean gain is {entry.delta:+.3f} ({_bounds(entry, '+.3f')})"
    if entry.verdict == "unclear" and entry.p_value < ALPHA:
        gain += ", not significant among the run's comparisons"
    elif entry.verdict == "unclear" and entry.datasets == 2:
        counts += ". Two are too few to tell"
    return _opened(context, f"{a} against {b} is {entry.verdict}: {gain}; {counts}.")


def _bounds(entry: Overall, form: str) -> str:
    return " to ".join(doc.bound(each or 0.0, form) for each in entry.delta_ci or ())


def called(features: str, model: str) -> str:
    """A system in full. One that has no features goes by its model."""
    return model if features in STANDALONE else f"{features}@{model}"


def _named(entry: Overall) -> list[str]:
    return [side[0] if entry.model == entry.baseline_model else called(*side) for side in entry.sides]


def _context(entry: Overall, record: Record) -> str:
    """What sets a comparison apart from others of the same two feature sets."""
    has_model = len(record.options.models) > 1 and entry.model == entry.baseline_model
    parts = (has_model and f"with {entry.model}", entry.trained_on and f"trained on {entry.trained_on}")
    return ", ".join(part for part in parts if part)


def _opened(context: str, claim: str) -> str:
    return f"{context[0].upper()}{context[1:]}, {claim}" if context else claim


def title(entry: Overall, record: Record) -> str:
    return ", ".join(filter(None, (" against ".join(_named(entry)), _context(entry, record))))


def left_out(entry: Overall) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, reason in entry.left_out.items():
        names.setdefault(reason, []).append(name)
    return [f"{', '.join(each)} ({reason})" for reason, each in names.items()]


def forest(entry: Overall, record: Record) -> Table:
    rows: list[list[Entry]] = []
    for each in sorted(entry.gains, key=lambda gain: -gain.delta):
        name = doc.titled(each.dataset, each.language)
        bar = Bar.of(name, each.delta, each.delta_ci, TONES[each.direction])
        rows.append([name, doc.gain(each.delta, each.p_adjusted), doc.span(each.delta_ci, "+.3f"), bar])
    mean = Bar.of("mean", entry.delta, entry.delta_ci, TONES[entry.verdict], is_mean=True)
    figures = doc.gain(entry.delta, entry.p_adjusted), doc.span(entry.delta_ci, "+.3f")
    rows.append([Text("mean", "strong"), *figures, mean])
    return Table(
        title(entry, record),
        f"Gain in {record.options.metric}" + ", on synthetic data" * entry.synthetic,
        ["dataset", ">gain", ">95% CI", ""],
        rows,
        [f"Not counted: {'; '.join(left_out(entry))}."] if entry.left_out else [],
        legend=_METHOD,
        of_gains=True,
    )


def summary(entries: Sequence[Overall], record: Record) -> list[Table]:
    """A table for each baseline of the run, so that a row needs one name, and one of the features' own effects."""
    baselines = {result.against for result in record.results}
    tables: dict[tuple[str | None, str | None], list[list[Entry]]] = {}
    for each in sorted(entries, key=lambda each: -each.delta):
        counts = Text(f"{each.better}/{each.tied}/{each.worse}", number=each.better - each.worse)
        figures = doc.gain(each.delta, each.p_adjusted), doc.span(each.delta_ci, "+.3f"), counts
        against = called(*each.sides[1]) if record.options.baseline_model else _named(each)[1]
        baseline = against if each.sides[1] in baselines or not each.added else None
        name = each.features if baseline else f"{each.added} added to {each.baseline}"
        row: list[Entry] = [name, each.model, *figures, Text(each.verdict, TONES[each.verdict])]
        tables.setdefault((baseline, each.trained_on), []).append(row)
    return [
        Table(
            (f"Over all datasets, against {baseline}" if baseline else "What each feature adds, over all datasets")
            + (f", trained on {source}" if source else ""),
            f"Mean gain in {record.options.metric}, and the datasets where it is better/tied/worse",
            ["features", "model", ">gain", ">95% CI", ">b/t/w", "verdict"],
            tables[baseline, source],
            keys=2,
            legend=_METHOD,
        )
        for baseline, source in sorted(tables, key=lambda key: -len(tables[key]))
    ]


def own_effects(record: Record, protocol: ProtocolRecord) -> list[Effect]:
    """Each feature's own effect in a table, unless its gains over the baseline already are those."""
    found = [each for each in record.effects if (each.dataset, each.trained_on) == protocol.pair]
    return (
        []
        if {(each.baseline, each.model) for each in found} <= {each.against for each in record.table(protocol)}
        else found
    )


def effects(record: Record, protocol: ProtocolRecord) -> list[Table]:
    rows: list[list[Entry]] = []
    for each in own_effects(record, protocol):
        gain = doc.gain(each.delta, each.p_adjusted)
        bar = Bar.of(f"{each.added} to {each.baseline}, {each.model}", each.delta, each.delta_ci, gain.tone)
        rows.append([each.added, each.baseline, each.model, gain, doc.span(each.delta_ci, "+.3f"), bar])
    title = f"What each feature adds: {title_of(record, protocol)}"
    caption = f"Gain in {record.options.metric} over the same set without it; stars are Holm-adjusted over these rows"
    columns = ["adding", "to", "model", ">gain", ">95% CI", ""]
    return [Table(title, caption, columns, rows, keys=3, spare=(5,), of_gains=True)] if rows else []


def _said(entry: Overall, record: Record) -> Text:
    return Text(sentence(entry, record), "strong")


def lead(record: Record) -> list[Block]:
    """The answer first, and then what it rests on."""
    if not (entries := ranked(record)):
        return [why_none(record.overall[0])] if record.overall else []
    first, *rest = entries
    blocks: list[Block] = [_said(first, record), forest(first, record)]
    if 0 < len(rest) < _MOST_SENTENCES:
        blocks += [Text(sentence(each, record)) for each in rest]
    more = " `hsbench compare RUN A B` plots any two." * bool(rest)
    return [*blocks, *summary(entries if rest else [], record), Text(_METHOD + more, "dim")]


def further(record: Record) -> list[Table]:
    """The forest plots that a page has room for."""
    return [forest(entry, record) for entry in ranked(record)[1:_MOST_FORESTS]]


def why_none(entry: Overall) -> Text:
    only = f"only {entry.gains[0].dataset} counts. Not counted: {'; '.join(left_out(entry))}"
    return Text(f"There is no verdict over datasets, since {only}.", "warn")


def _row(entry: Overall, record: Record) -> dict[str, Any]:
    kept = {key: value for key, value in structs.asdict(entry).items() if key not in ("gains", "left_out")}
    return {**kept, "metric": record.options.metric, "sentence": sentence(entry, record)}


def view(entries: Sequence[Overall], record: Record) -> Report:
    """Comparisons that were asked for, each in full."""
    blocks = [block for each in entries for block in (_said(each, record), forest(each, record))]
    blocks = blocks and [*blocks, Text(_METHOD, "dim")]
    rows = [_row(each, record) for each in entries]
    data = [{**structs.asdict(each), **row} for each, row in zip(entries, rows, strict=True)]
    nothing = [Text("A verdict takes two feature sets that ran on several datasets.")]
    return Report("hsbench verdict", [] if blocks else nothing, data, rows, lead=blocks)
