"""The plugin contract as checks: what `hsbench plugin check` runs, for use in pytest.

def test_contract():
    hsbench.testing.check("my-feature")
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hsbench.errors import Error, Skip, summarise, unknown
from hsbench.monitor import SILENT, Monitor
from hsbench.plugin.adopting import kind_of
from hsbench.plugin.components import KINDS, Component
from hsbench.plugin.registry import Registered, Registry
from hsbench.specs.syntax import Spec, parse
from hsbench.testing import datasets, estimators
from hsbench.testing.sample import sample_posts

__all__ = ["Result", "check", "run_checks", "sample_posts"]


@dataclass(frozen=True)
class Result:
    """`status` is `pass`, `fail` or `skip`."""

    kind: str
    component: str
    name: str
    status: str
    detail: str = ""


def check(component: str | Component, plugins: Sequence[str | os.PathLike[str]] = ()) -> None:
    """Raise AssertionError unless a component keeps the contract, and was able to show it.

    `component` is a `Feature`, `Model` or `Dataset`, or a spec such as `shouting:minimum=3`.
    """
    results = run_checks(component, plugins)
    problems = [each for each in results if each.status == "fail"]
    if problems or not any(each.status == "pass" for each in results):
        raise AssertionError("\n".join(f"{each.component}, {each.name}: {each.detail}" for each in problems or results))


def run_checks(
    component: str | Component | None = None, plugins: Sequence[str | os.PathLike[str]] = (), monitor: Monitor = SILENT
) -> list[Result]:
    """The result of each check of a component, of all those of a named plugin, or of all that there are."""
    registry = Registry.with_files(map(Path, plugins))
    if isinstance(component, Component):
        subjects, broken = [(registry.adopt(component, kind_of(component)), Spec(component.name))], []
    else:
        spec = parse(component) if component else None
        names = {spec.name, spec.name.removeprefix("hsbench-"), spec.name.removesuffix(".py")} if spec else set()
        every = [entry for kind in KINDS for entry in registry.entries(kind)]
        named = [(entry, spec) for entry in every if spec and entry.component.name == spec.name]
        subjects = named or [
            (entry, Spec(entry.component.name)) for entry in every if not spec or entry.plugin.name in names
        ]
        # A component that is not found may be in a plugin that did not load.
        broken = [plugin for plugin in registry.plugins if plugin.problem and (not spec or not subjects)]
        if spec and not subjects and not broken:
            raise unknown("component or plugin", spec.name, [entry.component.name for entry in every])
    results = [Result("plugin", plugin.name, "loads", "fail", plugin.problem) for plugin in broken]
    for done, (entry, spec) in enumerate(subjects):
        monitor.progress("Checking", done, len(subjects))
        results += _results(entry, spec, registry)
    monitor.progress("Checking", 1, 1)
    return results


def _results(entry: Registered, spec: Spec, registry: Registry) -> Iterator[Result]:
    name = "builds"
    try:
        if entry.lacks:
            raise Skip(f"it {entry.lacks}")
        checks = (
            datasets.checks(entry, spec, registry)
            if entry.kind == "dataset"
            else estimators.checks(entry.choose(spec.options))
        )
    except (Exception, SystemExit) as error:
        yield Result(entry.kind, str(spec), name, "skip" if isinstance(error, Skip) else "fail", summarise(error))
        return
    for name, run in checks.items():
        try:
            run()
        except (Exception, SystemExit) as error:
            detail = str(error) if isinstance(error, AssertionError | Error) else summarise(error)
            yield Result(entry.kind, str(spec), name, "skip" if isinstance(error, Skip) else "fail", detail)
        else:
            yield Result(entry.kind, str(spec), name, "pass")
