"""Keeping posts and names out of the messages that are saved with a run."""

import re

import pandas as pd

_HIDDEN = "…"
_LONGEST = 400
_WINDOW = 4
_WORD = re.compile(r"[^\W_]+")


def scrub(message: str, table: pd.DataFrame) -> str:
    """A plugin's message without what it quotes from the data, as exceptions often do."""
    columns = [table[name].dropna() for name in ("text", "author", "name", "handle", "bio") if name in table]
    values = {_words(value) for column in columns for value in column.tolist()}
    content = "\0".join(values)

    def quotation(match: re.Match[str]) -> str:
        start = _words(match[2])[:20]
        return _HIDDEN if start and start in content and match[2] not in table else match[0]

    message = re.sub(r"""(?<!\w)(['"])(.{2,}?)(?:\1(?!\w)|$)""", quotation, message[:_LONGEST])
    found, letters = list(_WORD.finditer(message)), list(message)
    for first in range(len(found)):
        for last in range(first, min(first + _WINDOW, len(found))):
            start, end = found[first].start(), found[last].end()
            phrase = _words(message[start:end])
            if (phrase in values and len(phrase) > 2) or (last - first + 1 == _WINDOW and phrase in content):
                letters[start:end] = _HIDDEN * (end - start)
    return re.sub(f"{_HIDDEN}[ {_HIDDEN}]*{_HIDDEN}", _HIDDEN, "".join(letters))


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text.lower()))
