"""A factory's parameters, read from its signature, and the conversion of what users type for them."""

import inspect
import math
import os
import re
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from hsbench.errors import Error, unknown

REQUIRED = inspect.Parameter.empty
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Range(NamedTuple):
    """Whole numbers from `low` to `high`, both included. Written `1-5`, or `3` for `3-3`."""

    low: int
    high: int

    def __str__(self) -> str:
        return f"{self.low}-{self.high}"


@dataclass(frozen=True)
class Bounds:
    """The values that a number or `Range` may take, as in `dim: Annotated[int, Bounds(1, 1000)]`."""

    low: float
    high: float = math.inf

    def __str__(self) -> str:
        return f"of at least {self.low:,}" if self.high == math.inf else f"from {self.low:,} to {self.high:,}"


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Any
    default: Any = REQUIRED

    @property
    def key(self) -> str:
        """The name as users type it."""
        return self.name.replace("_", "-")

    def __str__(self) -> str:
        return f"{self.key}=" + ("" if self.default is REQUIRED else spell(self.default))


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    """The parameters that follow `ctx`."""
    scope = getattr(inspect.unwrap(getattr(function, "func", function)), "__globals__", {})
    found = []
    for parameter in list(inspect.signature(function).parameters.values())[1:]:
        if parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            continue
        kind = parameter.annotation
        if isinstance(kind, str):
            # One at a time: the types of `ctx` and of the result are often imported for type checkers alone.
            kind = eval(kind, scope)
        if kind is REQUIRED:
            kind = str if parameter.default is None or parameter.default is REQUIRED else type(parameter.default)
        found.append(Parameter(parameter.name, kind, parameter.default))
    return found


def bind(owner: str, parameters: Sequence[Parameter], given: Mapping[str, Any], base: Path) -> dict[str, Any]:
    """The given values, checked, converted and keyed by Python name. Paths are relative to `base`."""
    by_key = {parameter.key: parameter for parameter in parameters}
    bound: dict[str, Any] = {}
    for key, value in given.items():
        parameter = by_key.get(key.lower().replace("_", "-"))
        if parameter is None:
            error = unknown("parameter", key, by_key, f" of {owner}")
            after_file = any(isinstance(earlier, Path) for earlier in bound.values())
            raise Error(error.cause, error.hint + f" A file's own options follow a colon: FILE:{key}=..." * after_file)
        try:
            bound[parameter.name] = convert(value, parameter.type, base)
        except ValueError as expected:
            raise Error(f"{owner}: {parameter.key}={spell(value)} is not valid.", f"Give {expected}.") from None
    return bound


def with_defaults(owner: str, parameters: Sequence[Parameter], bound: Mapping[str, Any]) -> dict[str, Any]:
    values = {parameter.name: bound.get(parameter.name, parameter.default) for parameter in parameters}
    for parameter in parameters:
        if values[parameter.name] is REQUIRED:
            raise Error(f"{owner} needs {parameter.key}=.", f"Write {owner}:{parameter.key}=VALUE.")
    return values


def convert(value: Any, kind: Any, base: Path) -> Any:
    """`value` as a `kind`. The ValueError names what was expected."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (UnionType, typing.Union):
        return _convert_either(value, arguments, base)
    if origin is Annotated:
        return _within(convert(value, arguments[0], base), arguments[1:])
    if origin is Literal:
        choices = {spell(choice).lower(): choice for choice in arguments}
        if spell(value).lower() not in choices:
            raise ValueError("one of " + ", ".join(choices))
        return choices[spell(value).lower()]
    if (origin or kind) in (list, tuple, Sequence):
        items = value if isinstance(value, list | tuple) else spell(value).split("/")
        converted = [convert(item, arguments[0] if arguments else str, base) for item in items]
        return converted if (origin or kind) is list else tuple(converted)
    if kind is Path:
        return (base / from_home(spell(value))).absolute()
    if kind in _SCALARS:
        parse, expected = _SCALARS[kind]
        try:
            return parse(spell(value).strip())
        except (ValueError, KeyError):
            raise ValueError(expected) from None
    return spell(value) if kind is str else value


def from_home(path: str) -> Path:
    """The path with `~` expanded. Unlike `Path.expanduser`, this leaves a name such as `~$book.xlsx` alone."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _convert_either(value: Any, kinds: Sequence[Any], base: Path) -> Any:
    if value is None and NoneType in kinds:
        return None
    expected = []
    for kind in kinds:
        try:
            if kind is not NoneType:
                return convert(value, kind, base)
        except ValueError as error:
            expected.append(str(error))
    raise ValueError(" or ".join(expected))


def _within(value: Any, marks: Sequence[Any]) -> Any:
    for bounds in marks:
        numbers = value if isinstance(value, Range) else [value]
        if isinstance(bounds, Bounds) and not all(bounds.low <= number <= bounds.high for number in numbers):
            raise ValueError(f"a value {bounds}")
    return value


def _range(text: str) -> Range:
    match = re.fullmatch(r"(\d+)(?:[-/](\d+))?", text)
    if not match or int(match[1]) > int(match[2] or match[1]):
        raise ValueError
    return Range(int(match[1]), int(match[2] or match[1]))


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number


_SCALARS: dict[type, tuple[Callable[[str], Any], str]] = {
    int: (int, "a whole number"),
    float: (_finite, "a number"),
    bool: (lambda text: _TRUTH[text.lower()], "true or false"),
    Range: (_range, "a rising range such as 1-5"),
}


def spell(value: Any) -> str:
    """A value as users type it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, list | tuple) and not isinstance(value, Range):
        return "/".join(map(spell, value))
    return "" if value is None else str(value)


def call_with(function: Callable[..., Any], available: Mapping[str, Any]) -> Any:
    """Call a function with those of the values that it asks for."""
    return function(**asked_for(function, available))


def asked_for(function: Callable[..., Any], available: Mapping[str, Any]) -> dict[str, Any]:
    wanted = inspect.signature(function).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in wanted.values()):
        return dict(available)
    return {name: value for name, value in available.items() if name in wanted}
