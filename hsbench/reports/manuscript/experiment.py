"""The experiment file that repeats a run, with its one-file plugins. It holds no post and names no folder."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import tomli_w

from hsbench.errors import Error
from hsbench.monitor import Monitor
from hsbench.plugin.onefile import PluginFile
from hsbench.plugin.registry import OWN
from hsbench.reports.document import printable
from hsbench.results.record import DatasetRecord, Part, Record, RecordedOptions
from hsbench.specs.options import EXPERIMENT_VERSION
from hsbench.specs.parameters import Range, spell
from hsbench.stats.predictions import OUTSIDE, RAW_TEXT, STANDALONE
from hsbench.storage import paths

_NAME = "experiment.toml"
_OF_FITTING = ("split", "folds", "test_size", "group_by", "max_per_author", "train_sizes", "tune", "space")
_OF_SCORING = ("metric", "resamples", "seed")
# What merging puts after the label of a system that differs from another of its name, and a grid after a namesake.
_MERGED, _NUMBERED = re.compile(r" \(.*\)$"), re.compile(r" #\d+$")


def files(record: Record, given: Sequence[Path], taken: set[str], monitor: Monitor) -> dict[str, str]:
    """The experiment file and the plugins, under names that are not `taken`."""
    places = _Places({*taken, _NAME})
    content: dict[str, str] = {}
    plugins = []
    for file in _plugins(record, given):
        plugins.append(name := places.of(Path(file.path), [each for each, _ in file.beside]))
        content |= {name: file.source, **{(Path(name).parent / each).as_posix(): text for each, text in file.beside}}

    options, lost = record.options, list(_lost(record))
    sets, models = (
        {label: _system(label, parts, places) for label, parts in each.items() if label not in dict(lost) and parts}
        for each in (record.components.features, record.components.models)
    )
    settings = {
        "version": EXPERIMENT_VERSION,
        "datasets": [_dataset(record.dataset(name), places) for name in options.datasets],
        "test_on": [_dataset(record.dataset(name), places) for name in options.test_on],
        "features": list(sets.values()),
        "models": list(map(_single, models.values())),
        "baseline": _baseline(options, sets, models),
        **{name: getattr(options, name) for name in (*_OF_FITTING, *_OF_SCORING)},
        # Left out, it gives five fits to what depends on the seed.
        "repeats": options.repeats if options.repeats > 1 or any(each.seeds == 1 for each in record.results) else None,
        "plugins": plugins,
    }
    kept = {name.replace("_", "-"): value for name, value in settings.items() if value is not None and value != []}
    # Without any, a run would take the default ones.
    kept |= {
        name: []
        for name in ("features", "models")
        if name not in kept and (name == "models" or RAW_TEXT not in options.features)
    }
    gaps = [f"{label} is left out: {why}." for label, why in lost]
    gaps += [_as_file(each) for each in record.datasets if not each.source]
    tables = (
        {each.cell[1:3] for each in record.table(protocol) if each.features != OUTSIDE} for protocol in record.protocols
    )
    if len(set(map(frozenset, tables))) > 1:
        gaps.append("Every system runs on every dataset, as it did not in these merged runs, so verdicts can differ.")
    for gap in gaps:
        monitor.notice(f"{_NAME}: {gap}")
    head = ["`hsbench run experiment.toml` repeats the run, with the versions in requirements.txt.", *gaps]
    comments = [line for each in head for line in textwrap.wrap(printable(each), 110)]
    comments += map(printable, _needs(record, places))
    return {**content, _NAME: "".join(f"# {line}".rstrip() + "\n" for line in comments) + tomli_w.dumps(kept)}


def _single(model: Any) -> Any:
    return model if isinstance(model, str) else model[0]


def _baseline(options: RecordedOptions, sets: Mapping[str, Any], models: Mapping[str, Any]) -> Any:
    features = RAW_TEXT if options.baseline == RAW_TEXT else sets.get(options.baseline or "")
    if not options.baseline_model:
        return None if features == RAW_TEXT else features
    model = models.get(options.baseline_model)
    return features and model and {"features": features, "model": _single(model)}


class _Places:
    """Where each file belongs in the folder: under its own name or, if another has that, in a numbered folder."""

    def __init__(self, taken: set[str]) -> None:
        self._taken, self.found = {name.casefold() for name in taken}, dict[Path, str]()

    def of(self, path: Path, beside: Sequence[str] = ()) -> str:
        file = paths.without_options(path)
        if file not in self.found:
            names = [file.name, *beside]
            folders = (f"{number}/" if number > 1 else "" for number in count(1))
            folder = next(
                each for each in folders if self._taken.isdisjoint((each + name).casefold() for name in names)
            )
            self._taken |= {(folder + name).casefold() for name in names}
            self.found[file] = folder + file.name
        return self.found[file] + path.name.removeprefix(file.name)

    def spelt(self, value: Any) -> Any:
        if isinstance(value, list | tuple) and not isinstance(value, Range):
            return list(map(self.spelt, value))
        return (
            self.of(value) if isinstance(value, Path) else value if type(value) in (bool, int, float) else spell(value)
        )


def _plugins(record: Record, given: Sequence[Path]) -> Iterator[PluginFile]:
    """The run's own, as they were. Nothing in them is run."""
    saved = [each for each in record.inputs if each.used_by is None]
    found = [PluginFile.read(path) for path in [*given, *(each.path for each in saved if each.path.is_file())]]
    for hash, name in {each.hash: each.path.name for each in saved}.items():
        if not (same := [file for file in found if file.hash == hash]):
            what = (
                ", or a module beside it, has changed"
                if any(Path(file.path).name == name for file in found)
                else " has moved"
            )
            raise Error(
                f"The plugin {name}{what} since this run.", "Give it as it was with --plugin, or repeat the run."
            )
        yield same[0]
    # Earlier runs know their plugins by name alone.
    for name in (name for name in record.options.plugins if name not in [each.path.name for each in saved]):
        if not (same := [file for file in found if Path(file.path).name == name]):
            raise Error(f"This run does not say where its plugin {name} is.", f"Add --plugin {name}.")
        yield same[0]


def _lost(record: Record) -> Iterator[tuple[str, str]]:
    """The systems that no experiment file can name, and why."""
    for label, parts in (*record.components.features.items(), *record.components.models.items()):
        if any(record.origins.get(part.name) == OWN for part in parts):
            yield label, f"it was {OWN}, which only a plugin can give to a reviewer"
        elif not parts and label not in STANDALONE:
            yield label, f"it is an outside system. Add its predictions with `hsbench report --add {label}=FILE`"
        elif _MERGED.search(label):
            yield label, "it comes from a merged run with other code or tuning, which needs a paper folder of its own"


def _system(label: str, parts: Sequence[Part], places: _Places) -> str | list[dict[str, Any]]:
    """As it was typed, if that finds its files. Defaults stay unwritten, since tuning leaves alone what is written."""
    files = [path for part in parts for path in paths.within(part.params)]
    if not _NUMBERED.search(label) and all(places.of(path) == path.name and path.name in label for path in files):
        return label
    typed = {key.lower().replace("-", "_") for key in re.findall(r"([\w-]+)=", label)}
    return [
        {"name": part.name, **{key: places.spelt(part.params[key]) for key in part.params if key in typed}}
        for part in parts
    ]


def _dataset(dataset: DatasetRecord, places: _Places) -> str | Mapping[str, Any]:
    if not dataset.source:
        classes = {} if dataset.task.is_plain else {"classes": list(dataset.classes), "positive": dataset.positive}
        about = {
            "as": dataset.name,
            "language": dataset.language,
            **{key: each for key, each in classes.items() if each},
        }
        return {"file": "dataframe-" + re.sub(r"[^\w-]", "_", dataset.name) + ".csv", **about}
    spec = {key: places.spelt(value) for key, value in dataset.source.items() if value is not None}
    return spec["name"] if spec.keys() == {"name"} else spec


def _as_file(dataset: DatasetRecord) -> str:
    return (
        f"{dataset.name} was a DataFrame, whose options a run does not keep. Save it under the name given there, and "
        "add those options."
    )


def _needs(record: Record, places: _Places) -> Iterator[str]:
    """The files that a reviewer must be sent."""
    hashes = {each.path: each for each in record.inputs if each.used_by is not None}
    named = [path for path in paths.within(record.parameters) if paths.without_options(path) not in hashes]
    if hashes or named:
        yield from ("", "It needs these private files, beside this one unless a line says otherwise. By SHA-256:")
    sources: dict[str | None, Any] = {each.name: (each.source or {}).get("name") for each in record.datasets}
    for path, each in hashes.items():
        place = places.found.get(path)
        where = (
            f"in {sources[each.used_by]}/ of the data folder"
            if sources.get(each.used_by)
            else f"where {each.used_by} reads it"
        )
        yield f"  {each.hash}  {place or f'{path.name} ({where})'}"
    for path in dict.fromkeys(named):
        yield f"  (a folder, or not hashed by this run)  {places.of(path)}"
    yield from ("", "The posts as they are read have these hashes, which a repeat shows in its run.json:")
    yield from (f"  {each.hash}  {each.name}" for each in record.datasets)
    yield ""
