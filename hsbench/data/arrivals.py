"""New posts, given the columns and types that a system was trained on."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hsbench.data.posts import Posts, refuse_long
from hsbench.errors import Error
from hsbench.readers import authorship, lists, values
from hsbench.readers.cells import column_as_text
from hsbench.readers.columns import ABSENT, KNOWN, plain
from hsbench.readers.recognising import recognise
from hsbench.readers.sources import standardise
from hsbench.storage.dtypes import TEXT, matches

_PROFILE = ("name", "handle", "bio")


@dataclass(frozen=True)
class Intake:
    """`numeric` says of each column that a feature is given whether it held numbers. Those `needed` must be there.

    `headings` are the training file's own names for known columns.
    """

    numeric: Mapping[str, bool]
    needed: Collection[str]
    headings: Mapping[str, str]
    language: str
    numbered: bool

    @classmethod
    def of(
        cls, posts: Posts, needed: Collection[str], wanted: Collection[str], headings: Mapping[str, str]
    ) -> "Intake":
        numeric = {name: pd.api.types.is_numeric_dtype(posts.table[name]) for name in wanted if posts.has(name)}
        return cls(numeric, needed, headings, posts.card.language, posts.card.numbered)

    def find(self, table: pd.DataFrame, mapped: Mapping[str, str], source: str) -> dict[str, str]:
        """A table's own name for each column that is used."""
        as_trained = {ours: theirs for ours, theirs in self.headings.items() if theirs in table}
        found = recognise(table, {**as_trained, **mapped}, source, ["text"] * ("text" in self.needed))
        own = {plain(name): name for name in table}
        found |= {
            name: name if name in table else own[plain(name)]
            for name in self.numeric
            if name not in KNOWN and plain(name) in own
        }
        guessed = ["gender"] * bool(found.keys() & {"name", "handle"})
        if absent := [name for name in self.needed if name not in (*found, *guessed, "id")]:
            cause = f"{source} has no {' or '.join(absent)} column, which the system was trained on."
            how = f", or name it as in {source}:{absent[0]}=COLUMN" * (absent[0] in KNOWN)
            raise Error(cause, f"Add it{how}. Leave a cell empty where the value is unknown.")
        used = {"text", *self.numeric, *(_PROFILE if "gender" in self.needed else ())}
        return {ours: theirs for ours, theirs in found.items() if ours in used}

    def arrange(self, table: pd.DataFrame, found: Mapping[str, str], source: str) -> pd.DataFrame:
        """The columns of a table whose index holds line numbers, as the features know them."""
        table = table.reindex(columns=list(dict.fromkeys(found.values())))
        try:
            posts = standardise(table, {ours: theirs for ours, theirs in found.items() if ours in KNOWN}, source)
        except Error as error:
            raise Error(error.cause, "Correct it, or leave it empty if it is unknown.") from None
        if "text" in posts:
            posts["text"] = lists.as_written(posts["text"])
            refuse_long(posts["text"], source)
            self._check_numbering(posts["text"], source)
        if "age" in posts and (fault := values.impossible_age(posts["age"], found["age"], source)):
            raise fault
        if "author" in posts:
            posts["author"] = authorship.names_in(posts["author"])
        if "gender" in self.needed and "gender" not in posts:
            from hsbench.authors.gender import from_profiles

            posts["gender"] = from_profiles(posts, self.language)
        for name, is_numeric in self.numeric.items():
            if name not in KNOWN and name in found:
                posts[name] = _like(table[found[name]], is_numeric, source)
            elif name not in posts:
                posts[name] = pd.Series(np.nan, posts.index, dtype=float if is_numeric else TEXT)
        return posts

    def _check_numbering(self, texts: pd.Series, source: str) -> None:
        if self.numbered and not matches(texts, r"[\d\s]*").all():
            cause = f"The system was trained on words that were replaced by numbers, and {source} holds real words."
            raise Error(cause, "Choose a cell of a dataset with readable text.")


def _like(column: pd.Series, is_numeric: bool, source: str) -> pd.Series:
    if is_numeric and pd.api.types.is_numeric_dtype(column):
        return column
    cells = column_as_text(column)
    if not is_numeric:
        return cells.mask(cells == "")
    is_absent = cells.str.strip().str.lower().isin(ABSENT)
    numbers = pd.to_numeric(cells.astype(object).mask(is_absent), errors="coerce").astype(float)
    for line, cell in cells[numbers.isna() & ~is_absent].items():
        cause = f"Line {line} of {source}: '{cell[:40]}' in the column {column.name} is not a number."
        raise Error(cause, "The system was trained on numbers there.")
    return numbers
