"""Keeping posts, names and paths out of the messages that are saved with a run."""

import re
from collections.abc import Sequence
from functools import cached_property

from hsbench import text
from hsbench.data.posts import Posts
from hsbench.readers.cells import column_as_text
from hsbench.storage.paths import without_folders

_HIDDEN = "…"
_LONGEST = 400
# So many words in a row are a quotation, and so are so many characters from the start of a value.
_WINDOW = 4
_OPENING = 12
_FEW_VALUES = 20
_WORD = re.compile(rf"[{text.UNSPACED}]|[^\W_{text.UNSPACED}]+")


class Scrubber:
    """Takes out of a plugin's message what it quotes from the data, as exceptions often do."""

    def __init__(self, datasets: Sequence[Posts]) -> None:
        self._datasets = datasets
        self._done: dict[str, str] = {}

    @cached_property
    def _values(self) -> set[str]:
        """The words of each post and name, and of any other text that is not one of a few categories."""
        columns = [column for posts in self._datasets for _, column in posts.names.items()]
        for posts in self._datasets:
            for name, column in posts.table.select_dtypes(exclude=["number", "bool"]).items():
                is_personal = name in ("text", "author", "name", "handle", "bio")
                if is_personal or (
                    not posts.own_ids if name == "id" else column_as_text(column).nunique() > _FEW_VALUES
                ):
                    columns.append(column)
        values = {value for column in columns for value in column_as_text(column).tolist()}
        cleaned = {post for posts in self._datasets for post in posts.cleaned}
        return set(map(_words, values | cleaned))

    @cached_property
    def _content(self) -> str:
        return "\0" + "\0".join(self._values)

    def __call__(self, message: str) -> str:
        if message not in self._done:
            self._done[message] = self._scrub(without_folders(message[:_LONGEST]))
        return self._done[message]

    def _scrub(self, message: str) -> str:
        def quotation(match: re.Match[str]) -> str:
            start = _words(match[2])[:20]
            is_heading = any(posts.has(match[2]) for posts in self._datasets)
            return _HIDDEN if start and start in self._content and not is_heading else match[0]

        message = re.sub(r"""(?<!\w)(['"])(.{2,}?)(?:\1(?!\w)|$)""", quotation, message)
        found, letters = list(_WORD.finditer(message)), list(message)
        for first in range(len(found)):
            for last in range(first, min(first + _WINDOW, len(found))):
                start, end = found[first].start(), found[last].end()
                if self._is_quoted(_words(message[start:end]), last - first + 1):
                    letters[start:end] = _HIDDEN * (end - start)
        return re.sub(f"{_HIDDEN}[ {_HIDDEN}]*{_HIDDEN}", _HIDDEN, "".join(letters))

    def _is_quoted(self, phrase: str, words: int) -> bool:
        if len(phrase) > 2 and phrase in self._values:
            return True
        return (words == _WINDOW and phrase in self._content) or (
            len(phrase) >= _OPENING and f"\0{phrase}" in self._content
        )


def _words(value: str) -> str:
    return " ".join(_WORD.findall(text.fold(value)))
