"""Fitting a cell of a run again, on all its training posts."""

from collections.abc import Mapping
from dataclasses import dataclass

from hsbench.analysis.reloading import Reloader
from hsbench.data.arrivals import Intake
from hsbench.data.classes import Classes
from hsbench.data.posts import Posts
from hsbench.errors import Error, summarise
from hsbench.execution.runner import wanted_columns
from hsbench.execution.tasks import threads_for
from hsbench.monitor import Monitor
from hsbench.plugin.adopting import kind_of
from hsbench.plugin.fingerprints import Fingerprints
from hsbench.plugin.registry import OWN, Choice, Registered
from hsbench.protocols import schemes
from hsbench.results.record import Part
from hsbench.specs.options import Options
from hsbench.stats.predictions import OUTSIDE, Cell
from hsbench.storage.cache import Cache
from hsbench.storage.paths import without_folders
from hsbench.systems import grid, portability
from hsbench.systems.fitted import FittedSystem
from hsbench.systems.preparing import Preparer, variants
from hsbench.systems.tuning import Trainer, tuning_prefixes


@dataclass(frozen=True, repr=False)
class Blueprint:
    """All that fitting a cell takes, but for the posts. `headings` are the run's own for known columns."""

    cell: Cell
    system: grid.System
    options: Options
    classes: Classes
    language: str
    headings: Mapping[str, str]

    def __repr__(self) -> str:
        return repr(str(self.cell))

    @classmethod
    def of(cls, data: Reloader, cell: Cell) -> "Blueprint":
        saved, dataset = data.run.record.options, data.run.record.dataset(cell.trained_on)
        options = Options(group_by=saved.group_by, metric=saved.metric, seed=saved.seed, cache=data.cache)
        system, headings = _system(data, cell), data.posts(cell.trained_on).headings
        own = {
            ours: theirs
            for ours, theirs in headings.items()
            if ours not in (theirs, "label") and not theirs.isdecimal()
        }
        return cls(cell, system, options, dataset.task, dataset.language, own)

    def intake(self, posts: Posts) -> Intake:
        features = list(variants(self.system))
        needed = list(dict.fromkeys(column for choice in features for column in grid.needs(choice)))
        posts = posts.providing(wanted := wanted_columns(features))
        if absent := [column for column in needed if not posts.has(column)]:
            raise Error(f"{posts.name} has no {absent[0]} column, which {self.cell.features} needs.")
        return Intake.of(posts, needed, sorted(wanted), self.headings)

    def fit(self, posts: Posts, monitor: Monitor, for_new_posts: bool = True) -> FittedSystem:
        """As the first fit of a test on another dataset would be, tuning included."""
        protocol = schemes.whole(posts.providing(wanted_columns(self.system.choices)), self.options)
        preparer = Preparer(Fingerprints(), Cache(self.options.cache, monitor), self.options, monitor, keeps=True)
        monitor.progress("Fitting", 0, None)
        try:
            work, steps = preparer.prepare(protocol, [self.system], 1)
            for problem in filter(None, (step.problem for step in steps.values())):
                raise problem
            with threads_for(self.system.model):
                fitted = Trainer(work, protocol.fits()[0], monitor).system(self.system)
                for feature in fitted.features if for_new_posts else ():
                    portability.require(feature, protocol.table, work)
        except Error:
            raise
        except Exception as error:
            raise Error(f"{self.cell} could not be fitted.", summarise(error)) from error
        monitor.progress("Fitting", 1, 1)
        return fitted


def _system(data: Reloader, cell: Cell) -> grid.System:
    if cell.features == OUTSIDE:
        raise Error(f"{cell.model} is an outside system, which hsbench cannot fit.", "Name another cell.")
    if data.grid:
        sets, models = ({each.label: each for each in named} for named in (data.grid.feature_sets, data.grid.models))
        return data.grid.system(sets[cell.features], models[cell.model])
    record = data.run.record
    features = [_choice(data, "feature", part) for part in record.components.features[cell.features]]
    choices = [*features, _choice(data, "model", record.components.models[cell.model][0])]
    if (tuned := record.result(cell).tuned) is None:
        return grid.System(tuple(features), choices[-1])
    names = [choice.name for choice in choices]
    declared = grid.spaces_of(choices, [each for each in record.options.space if each.partition(":")[0] in names])
    # Those that were tuned, and not those that the user had set.
    spaces, left = {}, tuned[0].keys() - {"threshold"}
    for choice, prefix in zip(choices, tuning_prefixes(names), strict=True):
        keys = {name: prefix + name.replace("_", "-") for name in declared[choice.entry]}
        spaces[choice.key] = {name: declared[choice.entry][name] for name, key in keys.items() if key in left}
        left -= set(keys.values())
    if left:
        raise Error(f"The run does not hold the values over which {min(left)} was tuned.", "Repeat the run.")
    return grid.System(tuple(features), choices[-1], spaces)


def _choice(data: Reloader, kind: str, part: Part) -> Choice:
    choice = _entry(data, kind, part.name).choose({name: value for name, value in part.params.items() if value != ""})
    if part.revision and (now := without_folders(choice.revision or part.revision)) != part.revision:
        raise Error(f"The run had {part.name} at {part.revision}, and it is now at {now}.", "Repeat the run.")
    return choice


def _entry(data: Reloader, kind: str, name: str) -> Registered:
    origin = data.run.record.origins.get(name, "a plugin")
    if origin == OWN:
        own = [data.registry.adopt(each, kind) for each in data.objects if kind_of(each) == kind]
        if len(own := [entry for entry in own if entry.component.name == name]) == 1:
            return own[0]
        raise Error(f"The {kind} {name} was {OWN}.", "Give that one again: hsbench.load_run(RUN, plugins=[it]).")
    if name not in data.registry.names(kind):
        hint = f"Add --plugin {origin}." if origin.endswith(".py") else "Install it."
        raise Error(f"The {kind} {name} came from {origin}, which is not loaded.", hint)
    return data.registry.find(kind, name)
