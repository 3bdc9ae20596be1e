"""Each dataset's pinned files, and its BibTeX."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import quote

import hsbench
from hsbench.citations import Bibliography


@cache
def _pins() -> dict[str, Any]:
    return tomllib.loads(files("hsbench_datasets").joinpath("pins.toml").read_text(encoding="utf-8"))


def pinned(dataset: str) -> list[hsbench.Remote]:
    pin = _pins()[dataset]
    root = f"https://raw.githubusercontent.com/{pin['repository']}/{pin['commit']}"
    return [
        hsbench.Remote(f"{dataset}/{name}", f"{root}/{quote(path)}", sha) for name, (path, sha) in pin["files"].items()
    ]


bibtex = Bibliography("hsbench_datasets")
