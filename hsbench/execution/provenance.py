"""What someone else would need to repeat a run: its files by hash, its libraries by version, and whom to cite."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from hsbench.data.requests import Request
from hsbench.plugin import fingerprints
from hsbench.plugin.registry import Choice, Registered, Registry
from hsbench.plugin.watching import state
from hsbench.results.record import Input, Method, Record
from hsbench.results.runs import Run
from hsbench.specs.parameters import call_with
from hsbench.storage import paths
from hsbench.storage.folders import data_dir


def with_provenance(run: Run, registry: Registry, asked: Sequence[Request], choices: Sequence[Choice]) -> Run:
    record = run.record
    loaders = [each.origin for each in asked if isinstance(each.origin, Registered)]
    record = structs.replace(
        record,
        versions=record.versions | fingerprints.requirements([*loaders, *(choice.entry for choice in choices)]),
        origins={entry.component.name: entry.plugin.origin for entry in loaders} | record.origins,
        inputs=list(dict.fromkeys(_inputs(record, registry, asked))),
        methods=_methods(choices),
    )
    return replace(run, record=record)


def _inputs(record: Record, registry: Registry, asked: Sequence[Request]) -> Iterator[Input]:
    def data(found: Iterable[Path], used_by: str) -> Iterator[Input]:
        files = (paths.without_options(path) for path in found)
        return (Input(path, state(str(path)), used_by) for path in files if path.is_file())

    for file in registry.files:
        yield Input(Path(file.path), file.hash, None)
        yield from data(fingerprints.named_files(file), Path(file.path).name)
    for request in asked:
        yield from data(own := list(paths.within(request.source)), request.name)
        if isinstance(request.origin, Registered) and (card := request.origin.component).brought and not own:
            yield from data(sorted((data_dir() / card.name).glob(card.brought)), request.name)
    for part in record.components.parts:
        yield from data(paths.within(part.params), part.name)


def _methods(choices: Sequence[Choice]) -> dict[str, Method]:
    cited: dict[str, dict[str, None]] = {}
    for choice in choices:
        bibtex = choice.component.bibtex
        cited.setdefault(choice.name, {})[call_with(bibtex, choice.params) if callable(bibtex) else bibtex] = None
    return {each.name: Method(each.component.title, "\n\n".join(cited[each.name])) for each in choices}
