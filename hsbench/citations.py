"""BibTeX entries by their keys."""

import re
from importlib.resources import files

_START = re.compile(r"^[ \t]*(?=@\w+\s*\{)", re.MULTILINE)
_KEY = re.compile(r"@(?!comment|string|preamble)\w+\s*\{\s*([^\s,{}]+)\s*,", re.IGNORECASE)


def entries(bibtex: str) -> dict[str, str]:
    return {key[1]: each.strip() for each in _START.split(bibtex) if (key := _KEY.match(each))}


class Bibliography:
    """The `citations.bib` of a package. Called with keys, it gives their entries."""

    def __init__(self, package: str) -> None:
        self._entries = entries(files(package).joinpath("citations.bib").read_text(encoding="utf-8"))

    def __call__(self, *keys: str) -> str:
        return "\n\n".join(self._entries[key] for key in keys)
