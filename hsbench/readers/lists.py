"""Cells as JSON, Python or NumPy writes them: lists, and escaped bytes."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

import pandas as pd

from hsbench.storage.dtypes import TEXT

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ITEM = re.compile(rf"""{_QUOTED}|[^\s,'"]+""")
_TOKENS = re.compile(rf"\[\s*(?:(?:{_QUOTED}),?\s*)*\]")


def items(cell: str) -> list[Any] | None:
    """None unless it is a list."""
    if (cell := cell.strip())[:1] + cell[-1:] not in ("[]", "()"):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
        if "{" in cell and isinstance(found := ast.literal_eval(cell.replace("}\n {", "}, {")), list | tuple):
            return list(found)
    return [_unquoted(item) for item in _ITEM.findall(cell[1:-1])]


def values(cell: str) -> list[Any] | None:
    """Those of a cell that is an object, such as each rater's vote under their name."""
    for parse in (json.loads, ast.literal_eval) if cell.startswith("{") else ():
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, AttributeError):
            return list(parse(cell).values())
    return None


def _unquoted(item: str) -> str:
    if item[0] not in "'\"":
        return item
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(item) if re.search(r"""\\[\\'"ntxuU]""", item) else item[1:-1]
    return item[1:-1]


def are_tokens(cells: list[str]) -> bool:
    """Whether some filled cells are all lists of words, and longer than lists of tags are."""
    return bool(cells) and all(map(_TOKENS.fullmatch, cells)) and any(len(items(cell) or ()) > 3 for cell in cells)


def _as_prose(texts: pd.Series) -> pd.Series:
    """The texts, with their words joined if they are lists of tokens."""
    if not texts.str.startswith("[").any() or not are_tokens([cell for cell in texts.tolist() if cell]):
        return texts
    return pd.Series([" ".join(items(cell) or ()) for cell in texts.tolist()], texts.index, dtype=TEXT, name=texts.name)


def _unescaped(texts: pd.Series) -> pd.Series:
    """Where Python wrote a post's bytes as \\xf0 escapes: the characters, and its line breaks."""
    if not texts.str.contains(r"\\x[c-f][0-9a-f]\\x[89ab][0-9a-f]", na=False).any():
        return texts

    def decoded(run: re.Match[str]) -> str:
        return bytes.fromhex(run[0].replace("\\x", "")).decode(errors="ignore")

    mended = [re.sub(r"(?:\\x[89a-f][0-9a-f])+", decoded, post).replace("\\n", "\n").strip() for post in texts.tolist()]
    return pd.Series(mended, texts.index, dtype=TEXT, name=texts.name)


def as_written(texts: pd.Series) -> pd.Series:
    return _unescaped(_as_prose(texts))
