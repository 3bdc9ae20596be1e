"""Finding plugins, and turning a spec into a component with checked parameters."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from importlib.metadata import Distribution, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pluggy

from hsbench.errors import Error, summarise, unknown
from hsbench.plugin import components
from hsbench.plugin.components import KINDS, Component, Suite, factory
from hsbench.plugin.onefile import PluginFile
from hsbench.plugin.watching import Reads, watching
from hsbench.specs.parameters import Parameter, bind, call_with, parameters_of, spell, with_defaults
from hsbench.storage.folders import data_dir
from hsbench.version import IMPORTED

OWN = "a Python object"
_HOOKS = {f"hsbench_{kind}s": kind for kind in KINDS}


@dataclass
class Plugin:
    """`reads` are those of an outside plugin. `imported` is the earliest time at which its code may have been read.

    `own` numbers an object that was given in Python, in place of a name.
    """

    name: str
    origin: str
    module: str = ""
    distribution: Distribution | None = None
    file: PluginFile | None = None
    reads: Reads | None = None
    imported: float = IMPORTED
    own: int = 0
    problem: str = ""
    provides: list[str] = field(default_factory=list)

    @property
    def is_built_in(self) -> bool:
        return self.reads is None


@dataclass(frozen=True, eq=False)
class Registered:
    """A component, and the plugin it came from. Another process finds it again by that plugin and its name."""

    kind: str
    component: Any
    plugin: Plugin
    parameters: list[Parameter]

    def __reduce__(self) -> tuple[Any, ...]:
        if self.plugin.own:
            return Registered, (self.kind, self.component, self.plugin, self.parameters)
        return _find_again, (self.kind, self.component.name, self.plugin.file, self.plugin.origin)

    def choose(self, options: Mapping[str, Any], base: Path = Path()) -> "Choice":
        name = self.component.name
        given = bind(name, self.parameters, options, base)
        return Choice(self, with_defaults(name, self.parameters, given), frozenset(given))

    @property
    def summary(self) -> str:
        function = factory(self.component)
        return (getattr(function, "func", function).__doc__ or "").strip().partition("\n")[0]

    @property
    def lacks(self) -> str:
        """Why the component cannot run on this machine, if it cannot."""
        absent = [module for module in self.component.requires if find_spec(module.partition(".")[0]) is None]
        return f"needs {', '.join(absent)}, which is not installed" if absent else ""

    @property
    def lacks_download(self) -> bool:
        return not all((data_dir() / remote.path).exists() for remote in self.component.files)

    @property
    def lacks_own_data(self) -> bool:
        """Whether a dataset needs a file of the user's that is not in its folder."""
        card = self.component
        return bool(card.bring) and not (card.brought and any((data_dir() / card.name).glob(card.brought)))


@dataclass(frozen=True)
class Choice:
    """A feature or model with every parameter settled."""

    entry: Registered
    params: Mapping[str, Any]
    given: frozenset[str] = frozenset()

    @property
    def component(self) -> Any:
        return self.entry.component

    @property
    def name(self) -> str:
        return self.component.name

    @property
    def key(self) -> str:
        """The same for every spelling of one choice."""
        params = ",".join(f"{name}={spell(value)}" for name, value in sorted(self.params.items()))
        return f"{self.name}:{params}" + (f"#{self.entry.plugin.own}" if self.entry.plugin.own else "")

    @property
    def reads(self) -> Reads | None:
        """What its plugin has read, unless it declares that."""
        return self.entry.plugin.reads if self.component.depends is None else None

    @property
    def trains(self) -> bool:
        trains = getattr(self.component, "trains", True)
        return bool(call_with(trains, self.params) if callable(trains) else trains)

    @property
    def is_steady(self) -> bool:
        return self.component.steady or not self.trains

    @property
    def is_heavy(self) -> bool:
        return getattr(self.component, "heavy", False)

    @cached_property
    def revision(self) -> str | None:
        """What its weights are called, if it says."""
        named = getattr(self.component, "revision", None)
        return str(call_with(named, self.params)) if named and not self.entry.lacks else None

    def having(self, changes: Mapping[str, Any]) -> "Choice":
        return replace(self, params={**self.params, **changes})

    def build(self, ctx: object) -> Any:
        with watching(self.reads):
            return self.component.build(ctx, **self.params)


class Registry:
    """Every installed plugin and the given files. A broken plugin is recorded, and the rest still load."""

    def __init__(self, files: Sequence[PluginFile] = ()) -> None:
        self.files = tuple(dict.fromkeys(files))
        self.plugins: list[Plugin] = []
        self.suites: list[tuple[Suite, Plugin]] = []
        self._own: dict[int, tuple[Any, Registered]] = {}
        self._entries: dict[tuple[str, str], list[Registered]] = defaultdict(list)
        for point in sorted(entry_points(group="hsbench"), key=lambda point: point.name):
            origin = f"{point.dist.name} {point.dist.version}" if point.dist else point.module
            plugin = Plugin(point.name, origin, point.module, point.dist)
            if not origin.startswith("hsbench "):
                plugin.reads, plugin.imported = _first_met(point.module.partition(".")[0])
            self._add(plugin, point.load)
        for file in self.files:
            self._add(Plugin(Path(file.path).stem, Path(file.path).name, file=file, reads=file.reads), file.load)

    @classmethod
    def with_files(cls, paths: Iterable[Path]) -> "Registry":
        return cls([PluginFile.read(path) for path in paths])

    def _add(self, plugin: Plugin, load: Callable[[], object]) -> None:
        self.plugins.append(plugin)
        try:
            with watching(plugin.reads):
                provided = _provided(load())
            entries = [
                Registered(kind, each, plugin, parameters_of(factory(each)))
                for kind, each in provided
                if not isinstance(each, Suite)
            ]
        except (Exception, SystemExit) as error:
            plugin.problem = summarise(error)
            return
        self.suites += [(each, plugin) for _, each in provided if isinstance(each, Suite)]
        for entry in entries:
            self._entries[entry.kind, entry.component.name].append(entry)
            plugin.provides.append(entry.component.name)

    def adopt(self, given: Any, kind: str) -> Registered:
        """A component or a scikit-learn estimator that no plugin provides. It takes no name away from one that does."""
        if id(given) not in self._own:
            from hsbench.plugin.adopting import as_component

            component = as_component(given, kind)
            plugin = Plugin(component.name, OWN, reads=Reads(unseen="no plugin provides it"), own=len(self._own) + 1)
            self._own[id(given)] = given, Registered(kind, component, plugin, parameters_of(factory(component)))
        return self._own[id(given)][1]

    def suite(self, name: str) -> Suite | None:
        rivals = [(suite, plugin) for suite, plugin in self.suites if suite.name == name]
        if rivals and len(rivals) + (name in self.names("dataset")) > 1:
            raise Error(f"The name '{name}' of a suite of {rivals[0][1].origin} is taken twice.", "Rename one.")
        return rivals[0][0] if rivals else None

    def entries(self, kind: str) -> list[Registered]:
        return [entry for (each, _), rivals in self._entries.items() if each == kind for entry in rivals]

    def names(self, kind: str) -> list[str]:
        return [name for each, name in self._entries if each == kind]

    def find(self, kind: str, name: str) -> Registered:
        rivals = self._entries.get((kind, name))
        if not rivals:
            error = unknown(
                kind, name, self.names(kind) + [suite.name for suite, _ in self.suites if kind == "dataset"]
            )
            if name.partition(":")[0] in self.names(kind):
                error = Error(f"'{name}' is not a {kind}.", "Parameters are written name:key=value,key=value.")
            broken = [f" Plugin {each.origin} did not load: {each.problem}" for each in self.plugins if each.problem]
            raise Error(error.cause, error.hint + "".join(broken))
        if len(rivals) > 1:
            origins = " and ".join(f"{entry.plugin.name} ({entry.plugin.origin})" for entry in rivals)
            raise Error(f"The {kind} '{name}' is claimed by {origins}.", "Uninstall one, or rename its component.")
        return rivals[0]


def _find_again(kind: str, name: str, file: PluginFile | None, origin: str) -> Registered:
    registry = loaded(file, file and file.reading)
    for entry in registry.entries(kind):
        if entry.component.name == name and entry.plugin.file == file:
            return entry
    problems = "".join(
        f" {plugin.origin} did not load: {plugin.problem}" for plugin in registry.plugins if plugin.problem
    )
    raise Error(f"The {kind} {name} came from {origin}, which is not loaded here.", f"Install it.{problems}")


@lru_cache(maxsize=64)
def loaded(file: PluginFile | None, reading: str | None) -> Registry:
    """The installed plugins with one reading of a file, for a process that is sent their components."""
    return Registry([file] if file else [])


@cache
def _first_met(package: str) -> tuple[Reads, float]:
    if package not in sys.modules:
        return Reads(), time.time()
    return Reads(unseen="it was imported before hsbench could see what it reads"), _process_start()


def _process_start() -> float:
    import psutil

    start: float = psutil.Process().create_time()
    if sys.platform == "linux":
        # Linux cuts its boot time to whole seconds, so a plugin installed just before the start would look edited.
        start += time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) - psutil.boot_time()
    return start


def _provided(module: object) -> list[tuple[str, Component | Suite]]:
    # A manager of its own for each plugin, so that a failure is that plugin's alone.
    manager = pluggy.PluginManager("hsbench")
    manager.add_hookspecs(components)
    manager.register(module)
    hooks = [caller.name for caller in manager.get_hookcallers(module) or ()]
    if not hooks:
        raise Error("It implements no hook.", f"Mark one of {', '.join(_HOOKS)} with @hsbench.hookimpl.")
    provided = []
    for hook in hooks:
        if hook not in _HOOKS:
            raise unknown("hook", hook, _HOOKS)
        provided += [_checked(hook, item) for answer in getattr(manager.hook, hook)() for item in _listed(answer)]
    return provided


def _listed(answer: Any) -> Iterable[Any]:
    return [answer] if isinstance(answer, Component | Suite) else answer


def _checked(hook: str, item: Any) -> tuple[str, Component | Suite]:
    kind = _HOOKS[hook]
    if not isinstance(item, (KINDS[kind], Suite) if kind == "dataset" else KINDS[kind]):
        raise Error(f"{hook} returned a {type(item).__name__}.", f"Return a list of hsbench.{KINDS[kind].__name__}.")
    if not item.name or any(sign in item.name for sign in ":+@,= "):
        raise Error(f"'{item.name}' cannot be a component's name.", "Leave out spaces and the signs : + @ , =.")
    return kind, item
