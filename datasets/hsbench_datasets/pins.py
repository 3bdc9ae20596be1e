"""Each dataset's pinned files, and its BibTeX."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import quote

import hsbench


@cache
def _pins() -> dict[str, Any]:
    return tomllib.loads(files("hsbench_datasets").joinpath("pins.toml").read_text(encoding="utf-8"))


def pinned(dataset: str) -> list[hsbench.Remote]:
    pin = _pins()[dataset]
    root = f"https://raw.githubusercontent.com/{pin['repository']}/{pin['commit']}"
    return [
        hsbench.Remote(f"{dataset}/{name}", f"{root}/{quote(path)}", sha) for name, (path, sha) in pin["files"].items()
    ]


@cache
def _entries() -> dict[str, str]:
    entries = files("hsbench_datasets").joinpath("citations.bib").read_text(encoding="utf-8").strip().split("\n\n")
    return {entry.partition("{")[2].partition(",")[0]: entry for entry in entries}


def bibtex(*keys: str) -> str:
    return "\n\n".join(_entries()[key] for key in keys)
