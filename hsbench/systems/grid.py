"""The feature sets and models of a run, resolved against the plugins."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hsbench.errors import Error, unknown
from hsbench.plugin.registry import Choice, Registry
from hsbench.specs.options import Options, unbased
from hsbench.specs.parameters import bind, call_with, spell
from hsbench.specs.syntax import parse, parse_joined
from hsbench.storage.paths import is_private, without_folders

Space = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Named:
    """A feature set or a model: as the user wrote it, and as the choices that it stands for, in a fixed order."""

    label: str
    choices: tuple[Choice, ...]

    @property
    def key(self) -> str:
        return "+".join(choice.key for choice in self.choices)

    def identity(self, tuned: bool) -> object:
        """Under tuning, a default that the user spelled out is another thing: it stays fixed."""
        return self.key, tuned and tuple(choice.given for choice in self.choices)


@dataclass(frozen=True)
class System:
    """What is fitted in a cell. `spaces` holds the values to tune, by choice; None means no tuning."""

    features: tuple[Choice, ...]
    model: Choice
    spaces: Mapping[str, Space] | None = field(default=None, compare=False)

    @property
    def choices(self) -> tuple[Choice, ...]:
        return (*self.features, self.model)

    def space(self, choice: Choice) -> Space:
        return (self.spaces or {}).get(choice.key, {})


@dataclass(frozen=True)
class Grid:
    feature_sets: Sequence[Named]
    models: Sequence[Named]
    baseline: str | None
    spaces: Mapping[tuple[str, str], Space] | None

    def system(self, features: Named, model: Named) -> System:
        if self.spaces is None:
            return System(features.choices, model.choices[0])
        # A parameter that the user set is not tuned.
        spaces = {
            choice.key: {
                name: values
                for name, values in self.spaces[choice.kind, choice.name].items()
                if name not in choice.given
            }
            for choice in (*features.choices, *model.choices)
        }
        return System(features.choices, model.choices[0], spaces)


def feature_set(given: Any, registry: Registry) -> Named:
    given, base = unbased(given)
    specs = parse_joined(given, registry.names("feature"))
    choices = sorted((registry.choose("feature", spec, base) for spec in specs), key=lambda choice: choice.key)
    label = given.strip() if isinstance(given, str) else "+".join(map(str, specs))
    if len({choice.key for choice in choices}) < len(choices):
        raise Error(f"{label} holds the same feature twice.", "Remove one.")
    return Named(label, tuple(choices))


def model(given: Any, registry: Registry) -> Named:
    given, base = unbased(given)
    spec = parse(given)
    return Named(given.strip() if isinstance(given, str) else str(spec), (registry.choose("model", spec, base),))


def resolve(options: Options, registry: Registry) -> Grid:
    sets = [feature_set(given, registry) for given in options.features]
    baseline = None if options.baseline is None else feature_set(options.baseline, registry)
    sets = _distinct(sets + ([baseline] if baseline else []), options.tune)
    models = _distinct([model(given, registry) for given in options.models], options.tune)
    if options.space and not options.tune:
        raise Error("--space has no effect without --tune.", "Add --tune.")
    choices = [choice for named in (*sets, *models) for choice in named.choices]
    return Grid(
        sets,
        models,
        next(
            (
                named.label
                for named in sets
                if baseline and named.identity(options.tune) == baseline.identity(options.tune)
            ),
            None,
        ),
        _spaces(choices, options.space, registry) if options.tune else None,
    )


def _distinct(named: Sequence[Named], tuned: bool) -> list[Named]:
    first: dict[Any, Named] = {}
    for each in named:
        # A label is published. Two files of one name in different folders are told apart by a number.
        label = each.label
        for value in (value for choice in each.choices for value in choice.params.values()):
            # A folder has no suffix to tell it by.
            if (isinstance(value, Path) or is_private(value)) and Path(value).is_dir():
                label = re.sub(rf"=[^=]*[/\\](?={re.escape(Path(value).name)}[/\\]?(?:$|[,+]))", "=", label)
        label = without_folders(label)
        same = sum(other.label.partition(" #")[0] == label for other in first.values())
        first.setdefault(each.identity(tuned), replace(each, label=f"{label} #{same + 1}" if same else label))
    return list(first.values())


def _spaces(choices: Sequence[Choice], replaced: Sequence[Any], registry: Registry) -> dict[tuple[str, str], Space]:
    """Each component's declared space, or the one that the user gave in its place."""
    entries = {choice.name: registry.find(choice.kind, choice.name) for choice in choices}
    theirs = {spec.name: spec.options for spec in map(parse, replaced)}
    if strange := [name for name in theirs if name not in entries]:
        raise unknown("component", strange[0], entries, " in --space")
    spaces: dict[tuple[str, str], Space] = {}
    for choice in choices:
        entry = registry.find(choice.kind, choice.name)
        space: dict[str, list[Any]] = {}
        for key, values in theirs.get(choice.name, entry.component.space).items():
            for value in values if isinstance(values, list | tuple) else spell(values).split("/"):
                for name, typed in bind(choice.name, entry.parameters, {key: value}, Path()).items():
                    space.setdefault(name, []).append(typed)
        spaces[choice.kind, choice.name] = dict(sorted(space.items()))
    return spaces


def needs(choice: Choice, registry: Registry) -> list[str]:
    """The columns without which a feature cannot run."""
    declared = registry.component(choice).needs
    columns = call_with(declared, choice.params) if callable(declared) else declared
    columns = [columns] if isinstance(columns, str) else list(dict.fromkeys(columns))
    if "label" in columns:
        raise Error(f"{choice.name} asks for the label column, which would show it the test rows' answers.")
    return columns


def given_columns(choice: Choice, registry: Registry, present: Sequence[str]) -> list[str]:
    wanted = [column for column in registry.component(choice).wants if column in present and column != "label"]
    return list(dict.fromkeys(needs(choice, registry) + wanted))
