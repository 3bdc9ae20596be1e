"""What someone else would need to repeat a run: its files by hash, its libraries by version, and whom to cite."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from hsbench.citations import entries
from hsbench.data.requests import Request
from hsbench.plugin import fingerprints
from hsbench.plugin.registry import Registered, Registry
from hsbench.plugin.watching import state
from hsbench.results.record import Input, Method, Record
from hsbench.results.runs import Run
from hsbench.specs.parameters import call_with, spell
from hsbench.storage import paths
from hsbench.storage.folders import data_dir
from hsbench.systems.grid import Grid


def with_provenance(run: Run, registry: Registry, asked: Sequence[Request], grid: Grid) -> Run:
    record = run.record
    loaders = [each.origin for each in asked if isinstance(each.origin, Registered)]
    record = structs.replace(
        record,
        versions=record.versions | fingerprints.requirements([*loaders, *(choice.entry for choice in grid.choices)]),
        origins={entry.component.name: entry.plugin.origin for entry in loaders} | record.origins,
        inputs=list(dict.fromkeys(_inputs(record, registry, asked))),
        methods=_methods(grid),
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


def _methods(grid: Grid) -> dict[str, Method]:
    methods: dict[str, Method] = {}
    for choice in grid.choices:
        about = choice.component
        cited = call_with(about.bibtex, choice.params) if callable(about.bibtex) else about.bibtex
        earlier = methods.get(choice.name, Method("", "")).bibtex
        space = (grid.spaces or {}).get(choice.entry, {})
        methods[choice.name] = Method(
            about.title,
            "\n\n".join(entries(f"{earlier}\n{cited}").values()),
            about.pretrained,
            {
                name.replace("_", "-"): spell(
                    [paths.without_folders(spell(each)) for each in paths.last_names(list(values))]
                )
                for name, values in space.items()
            },
        )
    return methods
