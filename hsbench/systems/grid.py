"""The feature sets and models of a run, resolved against the plugins."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hsbench.errors import Error, unknown
from hsbench.plugin.components import Component
from hsbench.plugin.registry import Choice, Registered, Registry
from hsbench.plugin.watching import Reads
from hsbench.specs.options import Based, Options, unbased
from hsbench.specs.parameters import bind, call_with, spell
from hsbench.specs.syntax import parse, parse_joined
from hsbench.stats.predictions import RAW_TEXT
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

    @property
    def readers(self) -> tuple[Choice, ...]:
        """What is given the posts: its features, or a model of raw text."""
        return self.features or (self.model,)

    def reads(self) -> Reads:
        """What its plugins have read so far in this process."""
        return Reads.merged(choice.reads for choice in self.choices if choice.reads)

    def space(self, choice: Choice) -> Space:
        return (self.spaces or {}).get(choice.key, {})


@dataclass(frozen=True)
class Grid:
    """`baseline_model` is set where one cell is the baseline of all."""

    feature_sets: Sequence[Named]
    models: Sequence[Named]
    baseline: str | None
    spaces: Mapping[Registered, Space] | None
    baseline_model: str | None = None

    @property
    def cells(self) -> list[tuple[Named, Named, System]]:
        """Each feature set under each ordinary model, and each model of raw text once."""
        pairs = ((features, model) for features in self.feature_sets for model in self.models)
        return [
            (each, model, self.system(each, model)) for each, model in pairs if bool(each.choices) != _is_raw(model)
        ]

    @property
    def choices(self) -> list[Choice]:
        return [choice for named in (*self.feature_sets, *self.models) for choice in named.choices]

    def system(self, features: Named, model: Named) -> System:
        if self.spaces is None or not model.choices[0].trains:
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


def _is_raw(model: Named) -> bool:
    return bool(model.choices[0].component.needs)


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


def baseline_parts(given: Any, models: Collection[str]) -> tuple[Any, Any]:
    """The features and the model of `FEATURES@MODEL`. With none of the `models` after an @, it is all features."""
    spec, base = unbased(given)
    if isinstance(spec, str):
        for at in (at for at, sign in enumerate(spec) if sign == "@"):
            if {(rest := spec[at + 1 :].strip()), rest.partition(":")[0]} & set(models):
                return Based(spec[:at].strip(), base), Based(rest, base)
        if "@" in spec and ":" not in spec:
            raise unknown("model", spec.partition("@")[2], models, " in the baseline")
    elif isinstance(spec, Mapping) and spec.keys() == {"features", "model"}:
        return Based(spec["features"], base), Based(spec["model"], base)
    return given, None


def _baseline(given: Any, models: Sequence[Named], registry: Registry) -> tuple[Named | None, Named | None]:
    if given is None:
        return None, None
    features, its_model = baseline_parts(given, registry.names("model"))
    # A bare name means the run's own model of that name, whatever its parameters.
    name = unbased(its_model)[0]
    own = [each for each in models if each.label == name] or [each for each in models if each.choices[0].name == name]
    if len({each.key for each in own}) > 1:
        raise Error(
            f"The baseline could have {len(own)} models.", f"Name one of: {', '.join(each.label for each in own)}."
        )
    named = own[0] if own else its_model and model(its_model, registry)
    if bool(named and _is_raw(named)) != (unbased(features)[0] == RAW_TEXT):
        hint = f"Write FEATURES@MODEL for an ordinary model, and {RAW_TEXT}@MODEL for one that reads the posts itself."
        raise Error("The baseline's features and model do not go together.", hint)
    return (None if named and _is_raw(named) else feature_set(features, registry)), named


def resolve(options: Options, registry: Registry) -> Grid:
    sets = [feature_set(given, registry) for given in options.features]
    models = [model(given, registry) for given in options.models]
    baseline, its_model = _baseline(options.baseline, models, registry)
    ablated = _ablated(sets, options.tune) if options.ablate else []
    sets = _distinct([*sets, *filter(None, [baseline]), *ablated], options.tune)
    models = _distinct([*models, *filter(None, [its_model])], options.tune)
    sets = sets * (not all(map(_is_raw, models))) + [Named(RAW_TEXT, ())] * any(map(_is_raw, models))
    if options.space and not options.tune:
        raise Error("--space has no effect without --tune.", "Add --tune.")

    def label(wanted: Named | None, among: Sequence[Named]) -> str | None:
        same = (each for each in among if wanted and each.identity(options.tune) == wanted.identity(options.tune))
        return next((each.label for each in same), None)

    if baseline and not label(baseline, sets):
        raise Error(
            f"No model of this run takes the baseline's features, {baseline.label}.", "Add one, such as -m svm."
        )
    choices = [choice for named in (*sets, *models) for choice in named.choices]
    spaces = spaces_of(choices, options.space) if options.tune else None
    return Grid(
        sets,
        models,
        RAW_TEXT if its_model and not baseline else label(baseline, sets),
        spaces,
        label(its_model, models),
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
    """The columns without which a feature, or a model of raw text, cannot run."""
    declared = choice.component.needs
    columns = call_with(declared, choice.params) if callable(declared) else declared
    columns = [columns] if isinstance(columns, str) else list(dict.fromkeys(columns))
    if "label" in columns:
        raise Error(f"{choice.name} asks for the label column, which would show it the test rows' answers.")
    return columns


def given_columns(choice: Choice, present: Sequence[str]) -> list[str]:
    wanted = [column for column in choice.component.wants if column in present]
    return list(dict.fromkeys(needs(choice) + wanted))
