"""What a user gives as a dataset (a name, a suite, a file, a folder or a DataFrame), checked but not yet read."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import pandas as pd

from hsbench.errors import Error
from hsbench.plugin.components import Dataset
from hsbench.plugin.registry import Registered, Registry
from hsbench.readers.assembling import ASSEMBLING
from hsbench.readers.columns import listing
from hsbench.readers.files import stem_of
from hsbench.specs.options import Based, unbased
from hsbench.specs.parameters import Bounds, Parameter, bind, from_home, spell
from hsbench.specs.syntax import Spec, parse

_COMMON = [
    *(Parameter(name, tuple[str, ...], ()) for name in ("positive", "negative", "classes", "group")),
    Parameter("as", str, None),
    Parameter("threshold", float, None),
    Parameter("sample", Annotated[int, Bounds(2)], None),
]
_OF_FILES = [*_COMMON, Parameter("language", str, "und"), *ASSEMBLING]


@dataclass(frozen=True)
class Request:
    """`typed` is how the user wrote its name or path."""

    name: str
    origin: Registered | Path | pd.DataFrame
    params: Mapping[str, Any]
    typed: str = ""

    @property
    def source(self) -> dict[str, Any] | None:
        """The mapping that names this dataset again; none if it takes a DataFrame."""
        if isinstance(self.origin, Registered):
            return {"name": self.origin.component.name, **self.params}
        is_on_disk = isinstance(self.origin, Path) and not isinstance(self.params.get("join"), pd.DataFrame)
        return {"file": self.origin, **self.params} if is_on_disk else None

    def is_same(self, other: "Request") -> bool:
        return self.source == other.source and (self.source is not None or self.origin is other.origin)

    def spelt(self, more: Mapping[str, str]) -> str:
        """As the user would write it with further options."""
        given = {key: _spelt(value) for key, value in self.params.items()}
        if self.typed:
            return str(Spec(self.typed, {**given, **more}))
        return (
            "{"
            + ", ".join(['"data": frame', *(f'"{key}": "{value}"' for key, value in {**given, **more}.items())])
            + "}"
        )


def _spelt(value: Any) -> str:
    if isinstance(value, Path) and value.is_relative_to(Path.cwd()):
        return str(value.relative_to(Path.cwd()))
    return "..." if isinstance(value, pd.DataFrame) else spell(value)


def requests(given: Any, registry: Registry, within: tuple[str, ...] = ()) -> list[Request]:
    """One dataset, or each of a suite's with the suite's options."""
    spec, base = unbased(given)
    is_spec = isinstance(spec, str | Spec) or (
        isinstance(spec, Mapping) and "name" in spec and not spec.keys() & {"data", "file"}
    )
    if not is_spec or (suite := registry.suite((spec := parse(spec)).name)) is None:
        return [request(given, registry)]
    if not suite.datasets or suite.name in within:
        raise Error(f"The suite {suite.name} {'holds itself' if suite.datasets else 'has no datasets'}.")
    if "as" in spec.options:
        raise Error(
            f"as= names one dataset, and {suite.name} has {len(suite.datasets)}.", "List its datasets one by one."
        )
    members = (Spec(each.name, {**each.options, **spec.options}) for each in map(parse, suite.datasets))
    return [each for member in members for each in requests(Based(member, base), registry, (*within, suite.name))]


def request(given: Any, registry: Registry) -> Request:
    given, base = unbased(given)
    if isinstance(given, Dataset):
        return Request(given.name, registry.adopt(given, "dataset"), {}, given.name)
    if isinstance(given, pd.DataFrame):
        given = {"data": given}
    if isinstance(given, Mapping) and isinstance(given.get("data"), pd.DataFrame):
        params = _of_files("the DataFrame", {key: given[key] for key in given if key != "data"}, base, None)
        frame = given["data"]
        if isinstance(other := params.get("join"), pd.DataFrame):
            # pandas itself would pair rows by their index.
            is_alike = frame.index.is_unique and len(other) == len(frame) and frame.index.isin(other.index).all()
            params["join"] = other.loc[frame.index] if is_alike and not other.index.name else other
        return Request(params.get("as") or "posts", _with_index(frame) if "join" in params else frame, params)
    # A file whose name merely looks like options is still that file.
    literal = isinstance(given, str) and ":" in given and os.path.exists(base / given)  # noqa: PTH110
    spec = Spec(given) if literal else parse(given)
    if (suite := registry.suite(spec.name)) and not (isinstance(given, Mapping) and "file" in given):
        raise Error(f"{suite.name} is a suite, and this takes one dataset.", f"Choose from: {listing(suite.datasets)}.")
    path = (base / from_home(spec.name)).absolute()
    is_file = isinstance(given, Path) or (isinstance(given, Mapping) and "file" in given)
    is_path = is_file or path.exists() or Path(spec.name).suffix or len(Path(spec.name).parts) > 1
    if (spec.name in registry.names("dataset") and not is_file) or not is_path:
        entry = registry.find("dataset", spec.name)
        # A loader's own parameter wins over a common one of its name.
        params = bind(spec.name, [*_COMMON, *entry.parameters], spec.options, base)
        return Request(params.get("as") or spec.name, entry, params, spec.name)
    if not path.exists():
        raise Error(
            f"There is no file {path}.", "Give a file or folder of posts, or a name from `hsbench list datasets`."
        )
    path = path.resolve() if path.is_dir() else path
    params = _of_files(path.name, spec.options, base, path)
    return Request(params.get("as") or (path.name if path.is_dir() else stem_of(path)), path, params, spec.name)


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.reset_index() if frame.index.name and frame.index.name not in frame else frame


def _of_files(owner: str, options: Mapping[str, Any], base: Path, path: Path | None) -> dict[str, Any]:
    frames = {
        key: _with_index(pd.DataFrame(value))
        for key, value in options.items()
        if key == "join" and isinstance(value, pd.DataFrame | pd.Series)
    }
    params = bind(owner, _OF_FILES, {key: value for key, value in options.items() if key not in frames}, base)
    return params | {key: _located(params[key], base, path) for key in ("join", "texts") if key in params} | frames


def _located(name: str, base: Path, dataset: Path | None) -> str | Path:
    """A name inside the dataset's folder or zip, or else a path from the working folder or beside the dataset."""
    given = from_home(name)
    if dataset and not given.is_absolute() and ".." not in given.parts and (dataset / given).exists():
        return name
    places = [base / given, *([dataset.parent / given] if dataset else [])]
    return next((place.absolute() for place in places if place.exists()), name)
