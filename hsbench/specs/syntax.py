"""The syntax that names a component: `name:key=value,key=value`, with `+` between features."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from hsbench.errors import Error
from hsbench.specs.parameters import spell

KEY = r"[A-Za-z][\w-]*="


@dataclass(frozen=True)
class Spec:
    name: str
    options: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        options = ",".join(f"{key}={spell(value)}" for key, value in self.options.items())
        return f"{self.name}:{options}" if options else self.name


def parse(spec: Any) -> Spec:
    """One component, from its text or from a mapping with `name` and its parameters."""
    if isinstance(spec, Spec):
        return spec
    if isinstance(spec, PathLike):
        return Spec(str(spec))
    if isinstance(spec, Mapping):
        return _from_mapping(spec)
    if not isinstance(spec, str) or not spec.strip():
        raise Error(f"{spec!r} does not name a component.", "Write name or name:key=value,key=value.")
    name, *rest = re.split(f":(?={KEY})", spec.strip(), maxsplit=1)
    options: dict[str, str] = {}
    for pair in re.split(f", ?(?={KEY})", rest[0]) if rest else ():
        key, _, value = pair.partition("=")
        if key in options:
            raise Error(f"'{spec}' gives {key}= twice.", "Keep one; / separates the items of a list.")
        options[key] = value
    return Spec(name, options)


def _from_mapping(spec: Mapping[str, Any]) -> Spec:
    # A file is named by `file`, which leaves `name` free to map its column of authors' names.
    key = "file" if "file" in spec else "name"
    if key not in spec:
        raise Error(f"The mapping with keys {', '.join(spec)} does not name a component.", "Add `name` or `file`.")
    return Spec(str(spec[key]), {option: value for option, value in spec.items() if option != key})


def parse_joined(spec: Any, names: Collection[str]) -> list[Spec]:
    """The features of a set, from `a+b` or a mapping."""
    if not isinstance(spec, str):
        return [parse(spec)]
    parts: list[str] = []
    for piece in spec.split("+"):
        inside_value = parts and re.search(f":{KEY}", parts[-1])
        if inside_value and re.split(f":(?={KEY})", piece)[0].strip() not in names:
            parts[-1] += f"+{piece}"
        else:
            parts.append(piece)
    if not all(part.strip() for part in parts):
        raise Error(f"'{spec}' lacks a feature's name.", "Join features as in char-tfidf+network.")
    return [parse(part) for part in parts]
