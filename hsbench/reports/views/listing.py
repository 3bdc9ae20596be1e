"""What is installed, and whether each part is ready."""

from collections.abc import Sequence
from typing import Any

from hsbench.plugin.components import Suite
from hsbench.plugin.registry import Plugin, Registered, Registry
from hsbench.reports import document as doc
from hsbench.reports.document import Block, Report, Table, Text
from hsbench.specs.syntax import parse

KINDS = ("datasets", "features", "models", "plugins")
_CARD = ("language", "synthetic", "test_only", "licence", "citation", "bibtex", "concept", "label", "faults")
_NOTES = {
    "datasets": "`hsbench describe NAME` shows a card. -d also takes a file, a folder or a zip.",
    "features": "Join features with +, and set parameters as in char-tfidf:n=1-4+network:only=followers.",
}


def view(registry: Registry, kinds: Sequence[str]) -> Report:
    data = {
        kind: list(map(_plugin, registry.plugins))
        if kind == "plugins"
        else [_component(each, registry) for each in registry.entries(kind[:-1])]
        for kind in kinds
    }
    if "datasets" in data:
        data["suites"] = [_suite(*each, registry) for each in registry.suites]
        data = dict(sorted(data.items(), key=lambda each: each[0] not in ("datasets", "suites")))
    blocks: list[Block] = []
    for kind, items in data.items():
        rows: list[list[doc.Entry]] = [
            [
                each["name"],
                Text(each["status"], "good" if each["ready"] else "warn"),
                Text(each["origin"], "dim"),
                _about(each),
            ]
            for each in items
        ]
        blocks.append(
            Table(
                kind.capitalize(),
                "",
                ["name", "status", "origin", "about"],
                rows,
                [_NOTES[kind]] if kind in _NOTES else [],
            )
        )
    if "plugins" not in kinds:
        blocks += [
            Text(f"Plugin {each.name} did not load: {each.problem}", "warn")
            for each in registry.plugins
            if each.problem
        ]
    return Report(
        "hsbench components",
        blocks,
        data,
        [{"kind": kind[:-1], **each} for kind, items in data.items() for each in items],
    )


def _about(item: dict[str, Any]) -> str:
    marks = [
        item.get("language", "und") != "und" and item["language"],
        item.get("concept"),
        item.get("synthetic") and "synthetic",
        item.get("test_only") and "test only",
    ]
    parts = (
        f"({', '.join(filter(None, marks))})" if any(marks) else "",
        item["summary"],
        item.get("problem"),
        item.get("needs") and f"Needs {', '.join(item['needs'])}.",
        " ".join(item.get("parameters", ())),
    )
    return " ".join(filter(None, parts))


def _plugin(plugin: Plugin) -> dict[str, Any]:
    state = {"ready": not plugin.problem, "status": "broken" if plugin.problem else "ready", "problem": plugin.problem}
    return {"name": plugin.name, "origin": plugin.origin, **state, "summary": ", ".join(plugin.provides)}


def _suite(suite: Suite, plugin: Plugin, registry: Registry) -> dict[str, Any]:
    names = [parse(each).name for each in suite.datasets]
    states = [_status(entry, registry)[0] for entry in registry.entries("dataset") if entry.component.name in names]
    status = (
        "not ready" if len(states) < len(set(names)) else next((each for each in states if each != "ready"), "ready")
    )
    about = {"summary": ", ".join(suite.datasets), "datasets": list(suite.datasets)}
    return {"name": suite.name, "origin": plugin.origin, "ready": status == "ready", "status": status, **about}


def _component(entry: Registered, registry: Registry) -> dict[str, Any]:
    component = entry.component
    status, problem = _status(entry, registry)
    item = {
        "name": component.name,
        "origin": entry.plugin.origin,
        "ready": status == "ready",
        "status": status,
        "problem": problem,
    }
    item |= {"summary": entry.summary, "parameters": list(map(str, entry.parameters))}
    if entry.kind == "dataset":
        return item | {key: getattr(component, key) for key in _CARD}
    if component.needs and not callable(component.needs):
        item["needs"] = [component.needs] if isinstance(component.needs, str) else list(component.needs)
    return item


def _status(entry: Registered, registry: Registry) -> tuple[str, str]:
    component = entry.component
    if sum(each.component.name == component.name for each in registry.entries(entry.kind)) > 1:
        return "conflict", "Another plugin claims this name."
    if entry.lacks:
        return "not ready", f"It {entry.lacks}."
    if entry.kind == "dataset":
        if entry.lacks_own_data:
            return "bring data", f"Needs {component.bring}."
        if entry.lacks_download:
            return "to fetch", ""
    return "ready", ""
