"""The feature sets and models of a run, resolved against the plugins."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hsbench.errors import Error, unknown
from hsbench.plugin.components import Component
from hsbench.plugin.registry import Choice, Registered, Registry
from hsbench.plugin.watching import Reads
from hsbench.specs.options import Options, unbased
from hsbench.specs.parameters import bind, call_with, spell
from hsbench.specs.syntax import parse, parse_joined
from hsbench.storage.paths import is_private, without_folders

Space = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Named:
    """A feature set or a model: as the user wrote it, and as the choices that it stands for, in a fixed order.

    `written` has each choice with its own label, in the user's order. `removed` is what ablation took away.
    """

    label: str
    choices: tuple[Choice, ...]
    written: tuple[tuple[str, Choice], ...] = ()
    removed: str | None = None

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

    def reads(self) -> Reads:
        """What its plugins have read so far in this process."""
        return Reads.merged(choice.reads for choice in self.choices if choice.reads)

    def space(self, choice: Choice) -> Space:
        return (self.spaces or {}).get(choice.key, {})


@dataclass(frozen=True)
class Grid:
    feature_sets: Sequence[Named]
    models: Sequence[Named]
    baseline: str | None
    spaces: Mapping[Registered, Space] | None

    @property
    def choices(self) -> list[Choice]:
        return [choice for named in (*self.feature_sets, *self.models) for choice in named.choices]

    def system(self, features: Named, model: Named) -> System:
        if self.spaces is None:
            return System(features.choices, model.choices[0])
        # A parameter that the user set is not tuned.
        spaces = {
            choice.key: {name: values for name, values in self.spaces[choice.entry].items() if name not in choice.given}
            for choice in (*features.choices, *model.choices)
        }
        return System(features.choices, model.choices[0], spaces)


def feature_set(given: Any, registry: Registry) -> Named:
    given, base = unbased(given)
    parts = [_chosen("feature", each, registry, base) for each in _joined(given, registry)]
    # By what they are, and not by where in the grid they first stood.
    choices = sorted((choice for _, choice in parts), key=lambda choice: re.sub(r"#\d+$", "", choice.key))
    label = given.strip() if isinstance(given, str) else "+".join(label for label, _ in parts)
    if len({choice.key for choice in choices}) < len(choices):
        raise Error(f"{label} holds the same feature twice.", "Remove one.")
    return Named(label, tuple(choices), tuple(parts))


def _ablated(sets: Sequence[Named], tuned: bool) -> list[Named]:
    """Each joined set without each of its features."""
    found: dict[object, tuple[Named, dict[str, None]]] = {}
    for named in (named for named in sets if len(named.choices) > 1):
        for label, gone in named.written:
            rest = "+".join(label for label, choice in named.written if choice is not gone)
            smaller = Named(rest, tuple(choice for choice in named.choices if choice is not gone))
            found.setdefault(smaller.identity(tuned), (smaller, {}))[1][_published(label, [gone])] = None
    return [replace(named, removed=" or ".join(removed)) for named, removed in found.values()]


def model(given: Any, registry: Registry) -> Named:
    given, base = unbased(given)
    label, choice = _chosen("model", given, registry, base)
    return Named(given.strip() if isinstance(given, str) else label, (choice,))


def _is_object(given: Any) -> bool:
    return isinstance(given, Component) or hasattr(given, "fit")


def _joined(given: Any, registry: Registry) -> list[Any]:
    if isinstance(given, list | tuple) and given:
        return [part for item in given for part in _joined(item, registry)]
    return [given] if _is_object(given) else parse_joined(given, registry.names("feature"))


def _chosen(kind: str, given: Any, registry: Registry, base: Path) -> tuple[str, Choice]:
    if _is_object(given):
        entry = registry.adopt(given, kind)
        return entry.component.name, entry.choose({})
    spec = parse(given)
    return str(spec), registry.find(kind, spec.name).choose(spec.options, base)


def resolve(options: Options, registry: Registry) -> Grid:
    sets = [feature_set(given, registry) for given in options.features]
    baseline = None if options.baseline is None else feature_set(options.baseline, registry)
    ablated = _ablated(sets, options.tune) if options.ablate else []
    sets = _distinct([*sets, *([baseline] if baseline else []), *ablated], options.tune)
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
        spaces_of(choices, options.space) if options.tune else None,
    )


def _distinct(named: Sequence[Named], tuned: bool) -> list[Named]:
    first: dict[Any, Named] = {}
    for each in named:
        # Two files of one name in different folders are told apart by a number.
        label = _published(each.label, each.choices)
        same = sum(other.label.partition(" #")[0] == label for other in first.values())
        first.setdefault(each.identity(tuned), replace(each, label=f"{label} #{same + 1}" if same else label))
    return list(first.values())


def _published(label: str, choices: Sequence[Choice]) -> str:
    for value in (value for choice in choices for value in choice.params.values()):
        # A folder has no suffix to tell it by.
        if (isinstance(value, Path) or is_private(value)) and Path(value).is_dir():
            label = re.sub(rf"=[^=]*[/\\](?={re.escape(Path(value).name)}[/\\]?(?:$|[,+]))", "=", label)
    return without_folders(label)


def spaces_of(choices: Sequence[Choice], replaced: Sequence[Any]) -> dict[Registered, Space]:
    """Each component's declared space, or the one that the user gave in its place."""
    names = list(dict.fromkeys(choice.name for choice in choices))
    theirs = {spec.name: spec.options for spec in map(parse, replaced)}
    if strange := [name for name in theirs if name not in names]:
        raise unknown("component", strange[0], names, " in --space")
    spaces: dict[Registered, Space] = {}
    for choice in choices:
        entry = choice.entry
        space: dict[str, list[Any]] = {}
        for key, values in theirs.get(choice.name, entry.component.space).items():
            for value in values if isinstance(values, list | tuple) else spell(values).split("/"):
                for name, typed in bind(choice.name, entry.parameters, {key: value}, Path()).items():
                    space.setdefault(name, []).append(typed)
        spaces[entry] = dict(sorted(space.items()))
    return spaces


def needs(choice: Choice) -> list[str]:
    """The columns without which a feature cannot run."""
    declared = choice.component.needs
    columns = call_with(declared, choice.params) if callable(declared) else declared
    columns = [columns] if isinstance(columns, str) else list(dict.fromkeys(columns))
    if "label" in columns:
        raise Error(f"{choice.name} asks for the label column, which would show it the test rows' answers.")
    return columns


def given_columns(choice: Choice, present: Sequence[str]) -> list[str]:
    wanted = [column for column in choice.component.wants if column in present]
    return list(dict.fromkeys(needs(choice) + wanted))
