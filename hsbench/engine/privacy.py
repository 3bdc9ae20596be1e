"""Keeping posts and names out of the messages that are saved with a run."""

import re

import pandas as pd

_HIDDEN = "…"
_LONGEST = 400
_WINDOW = 3


def scrub(message: str, table: pd.DataFrame) -> str:
    """A plugin's message without what it quotes from the data, as exceptions often do."""
    message = message[:_LONGEST]
    columns = [table[name].dropna() for name in ("text", "author", "name", "handle", "bio") if name in table]
    content = "\0".join(" ".join(value.split()) for column in columns for value in column.tolist()).lower()
    values = set(content.split("\0"))

    def quotation(match: re.Match[str]) -> str:
        return _HIDDEN if match[2][:20].lower() in content and match[2] not in table else match[0]

    words = re.sub(r"""(?<!\w)(['"])(.{2,}?)(?:\1(?!\w)|$)""", quotation, message).split()
    hidden = [False] * len(words)
    for start in range(len(words)):
        for size in range(1, _WINDOW + 1):
            phrase = " ".join(words[start : start + size]).lower()
            bare = phrase.strip(".,:;()[]@")
            whole_value = (phrase in values or bare in values) and len(bare) > 2
            if whole_value or (size == _WINDOW and start + size <= len(words) and bare in content):
                hidden[start : start + size] = [True] * len(hidden[start : start + size])
    text = " ".join(_HIDDEN if hide else word for word, hide in zip(words, hidden, strict=True))
    return re.sub(f"{_HIDDEN}(?: {_HIDDEN})+", _HIDDEN, text)
