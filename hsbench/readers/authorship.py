"""Who wrote a post: the columns that say so, and which of their values are one person."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hsbench import text
from hsbench.errors import Error
from hsbench.readers.cells import column_as_text
from hsbench.readers.columns import USUAL, heading_words, plain, sample_of
from hsbench.readers.values import NO, UNKNOWN, YES
from hsbench.storage.dtypes import TEXT, matches

_PERSON = (
    "author|user|screen ?name|handle|account|poster|commenter|commentator|sender|writer|speaker|member|nick|login|"
    "creator|owner|tweeter|redditor|blogger|person|profile|uid|pseudonym|alias|"
    "(?:posted|created|written|submitted|sent|tweeted) ?by|"
    "autore?|auteur|usu[aá]rio|utilisateur|utente|(?:be)?nutzer|verfasser|kullanici|yazar|pengguna|автор|пользователь|"
    "用户|作者|ユーザー|投稿者|작성자|사용자"
)
_NAMING = r"id|name|str|screen|user|handle|hash|hashed|anon\w*|pseudo\w*|key|code|uuid|guid|no|nr|num|number|adi|名|\d+"
_HEADING = re.compile(rf"(?P<before>.*?) ?(?:{_PERSON})(?: ?(?:{_NAMING}))*(?P<after>| .*)")
_OWN = re.compile(rf"(?: ?(?:{_NAMING}|post|tweet|comment|message|twitter|x|reddit|forum|from|source))*")
_SOMEONE_ELSE = (
    r"reply|replied|replying|to|mention\w*|retweet\w*|rt|quote\w*|target\w*|parent|thread|submission|link|video|"
    r"page|article|root|original|annotat\w*|rater|coder|worker|judge|moderator|reviewer|label\w*|victim|recipient|"
    r"by|editor|edited|reporter|reported|flagged"
)
_TRAIT = re.compile(
    r"\b(?:is|has|n|count|total|length|lang\w*|country|city|location|zone|timezone|offset|age|gender|sex|type|role|"
    r"status|flair|score|karma|followers?|friends?|following|likes?|retweets|replies|verified|created|date|time|year|"
    r"month|day|colou?r|image|description|bio|metrics|agent)\b"
)
_ANOTHER = re.compile(rf"\b(?:{_SOMEONE_ELSE})\b|{_TRAIT.pattern}")
_DISPLAY = re.compile(r"(?:author|user) (?:display |full )?name|(?:display|full) ?name|name")
_HANDLE = re.compile(r".*(?:screen ?name|username|handle)")
_NOBODY = UNKNOWN | {"deleted", "removed", "anonymous", "anon", "guest", "suspended", "redacted", "hidden", "missing"}
_NOBODY |= {"undefined", "nil", "-1", "--", "anônimo", "anonimo", "anónimo", "anonym", "anonyme", "anonim", "匿名"}
_AROUND_NOBODY = re.compile(r"[\[\]<>()]|[ _-]*(?:user|account|author|用户)[ _-]*")
_NO_NAME = re.compile(r"\[\D*\]|-9+|not (?:available|found)|(?:(?:facebook|instagram|twitter|linkedin|youtube) )?user")
_PROFILE = re.compile(
    r"(?:https?://)?(?:www\.|mobile\.|old\.)?(?:(?:twitter|x|t)\.(?:com|me)/@?|reddit\.com/u(?:ser)?/|[\w.-]+\.\w+/@)([\w.-]+)"
)
_INVISIBLE = re.compile("[\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_ROUNDED = r"\d(?:[.,]\d{1,6}0*)?e\+\d\d|[1-9]\d{5}0{11,}"
_MEASURE = re.compile(r"-?\d+[.,]\d*[1-9]\d*|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\b.*|[\[{][\"'{\]].*")
_FEWEST = 10


def names_in(column: pd.Series) -> pd.Series:
    """Names in one spelling, whatever their case or a leading @; missing where a placeholder stands."""
    codes, cells = pd.factorize(column_as_text(column))
    names = list(map(_name, cells.tolist()))
    # Zero is a name only where authors are numbered from it.
    nobody = {"", "0"} if {"1", "2"}.isdisjoint(names) else {""}
    return (
        pd.Series([None if name in nobody else name for name in names], dtype=TEXT).iloc[codes].set_axis(column.index)
    )


def _name(cell: str) -> str:
    name = text.fold(cell) if cell.isascii() else _INVISIBLE.sub("", text.fold(cell))
    name = name.strip().removeprefix("'").lstrip("@").removeprefix("/").removeprefix("u/")
    if profile := _PROFILE.match(name):
        name = "" if profile[1] == "i" else profile[1]
    name = name.removesuffix(".0") if name.removesuffix(".0").lstrip("-").isdecimal() else name
    bare = _AROUND_NOBODY.sub("", name)
    return "" if name in _NOBODY or (bare in _NOBODY and len(bare) > 3) or _NO_NAME.fullmatch(name) else name


def repeats_as_authors(column: pd.Series) -> bool:
    """Whether a column has many short values, some of them on several rows."""
    if column.nunique() > 0.9 * column.count() and pd.api.types.is_numeric_dtype(column):
        return False
    values = sample_of(column)[0]
    if not values or sum(bool(_MEASURE.fullmatch(each)) or len(each.split()) > 4 for each in values) > 0.2 * len(
        values
    ):
        return False
    names = names_in(column)
    return _FEWEST <= names.nunique() <= 0.9 * names.count()


def display_names(table: pd.DataFrame) -> list[str]:
    """Columns such as `author.name` beside a handle that is as complete: strangers share such a name."""
    headings = {name: heading_words(name) for name in table}
    handles = [name for name, each in headings.items() if _HANDLE.fullmatch(each) and not _ANOTHER.search(each)]
    filled = max((names_in(table[name]).count() for name in handles), default=0)
    shown = [name for name, heading in headings.items() if _DISPLAY.fullmatch(heading) and name not in handles]
    return [name for name in shown if filled and names_in(table[name]).count() <= filled]


def columns_of(table: pd.DataFrame, among: Sequence[str]) -> list[str]:
    """The columns that name the author, by the words in their headings and by their content. The best comes first."""
    shown = display_names(table)
    sure, likely = [], []
    for name in (name for name in among if name not in shown):
        heading = heading_words(name)
        match = _HEADING.fullmatch(heading)
        if heading != "by" and _ANOTHER.search(f"{match['before']} {match['after']}" if match else heading):
            continue
        if match and not match["after"] and (_OWN.fullmatch(match["before"]) or repeats_as_authors(table[name])):
            sure.append(name)
        elif match or _DISPLAY.fullmatch(heading) or heading in ("from", "by") or _links_to_posts(heading, table, name):
            likely.append(name)
    names = {name: names_in(table[name]) for name in sure}
    names = {name: each for name, each in names.items() if _could_be_names(plain(name), each)}
    # Beside a column whose names recur, one with a value for every row says nothing, and one with a few says too much.
    recurring = max((each.nunique() for each in names.values() if each.nunique() < each.count()), default=0)
    kept = [name for name, each in names.items() if not (recurring and _is_row_number(each))]
    kept = [name for name in kept if names[name].nunique() >= min(5, recurring / 10, names[name].count() / 10)]
    if not recurring and "author" not in map(plain, kept):
        kept += [name for name in likely if repeats_as_authors(table[name])]
    usual = [*USUAL["author"], *map(plain, kept)]
    return sorted(
        kept, key=lambda name: (name in names and 2 * names[name].count() < len(table), usual.index(plain(name)))
    )


def _links_to_posts(heading: str, table: pd.DataFrame, name: str) -> bool:
    """Whether a column holds each post's own address, which holds its author's name."""
    values = sample_of(table[name])[0] if re.search(r"\b(?:url|permalink|id)$", heading) else []
    return 2 * sum(bool(_PROFILE.match(value)) for value in values) > len(values)


def _could_be_names(heading: str, names: pd.Series) -> bool:
    distinct = set(names.dropna().tolist())
    if heading == "author":
        return bool(distinct)
    return not distinct <= YES | NO and not (_is_row_number(names) and (heading == "uid" or len(names) >= 30))


def _is_row_number(names: pd.Series) -> bool:
    return bool(matches(names, r"\d{1,9}").all()) and bool((np.diff(names.astype(int)) == 1).all())


def table_of(table: pd.DataFrame, columns: Sequence[str], source: str) -> pd.DataFrame:
    """The names in each of the columns, but for those in which a spreadsheet has rounded the ids."""
    names = {column: names_in(table[column]) for column in columns}
    # Fifteen digits still tell authors apart. Six, as a spreadsheet writes them to CSV, do not.
    rounded = {column: each[matches(each, _ROUNDED)] for column, each in names.items()}
    sound = {column: each for column, each in names.items() if not _is_spoilt(rounded[column], each)}
    for column in (column for column in names if column not in sound):
        if not any(each[rounded[column].index].notna().all() for each in sound.values()):
            line, value = next(rounded[column].items())
            raise Error(
                f"Line {line} of {source}: a spreadsheet has rounded the author id {value} in the column {column}, so "
                "authors would be merged.",
                "Export the ids as text, choose another column with author=COLUMN, or add author= to do without.",
            )
    return pd.DataFrame({column: each.array for column, each in sound.items()}, index=table.index)


def _is_spoilt(rounded: pd.Series, names: pd.Series) -> bool:
    return len(rounded) > 0.01 * names.count() and (rounded.nunique() > 2 or bool(rounded.str.contains("e").any()))


def comparable(names: pd.DataFrame) -> list[pd.Series]:
    """A name is the same person in any column, but a number only in its own."""
    return [
        each.mask(matches(each, r"-?\d+"), f"{place}#" + each) if place else each
        for place, (_, each) in enumerate(names.items())
    ]


def joined(columns: Sequence[pd.Series], rows: int) -> np.ndarray:
    """A code for each row, shared by rows that have a value in common, even by way of others; -1 for no value."""
    if len(columns) < 2:
        return pd.factorize(columns[0])[0] if columns else np.full(rows, -1)
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    values, distinct = pd.factorize(pd.concat(columns))
    row, known = np.tile(np.arange(rows), len(columns)), values >= 0
    links = sparse.coo_array((np.ones(known.sum()), (row[known], rows + values[known])), (rows + len(distinct),) * 2)
    return np.where(known.reshape(-1, rows).any(axis=0), connected_components(links, directed=False)[1][:rows], -1)


def one_name_each(names: pd.DataFrame) -> pd.Series:
    """Each row's author, under the first of their names."""
    columns = comparable(names)
    first = columns[0]
    for column in columns[1:]:
        first = first.fillna(column)
    return first.groupby(joined(columns, len(names))).transform("first")


def unused(table: pd.DataFrame, among: Sequence[str], authors: np.ndarray) -> list[str]:
    """The columns that repeat as authors do, and that say more than the authors' codes already do."""

    def crosses_authors(name: str) -> bool:
        pairs = pd.DataFrame({"value": names_in(table[name]).array, "author": authors}).dropna().drop_duplicates()
        return authors.max() < 0 or (pairs["value"].duplicated().mean() > 0.2 and pairs["author"].duplicated().any())

    plausible = (name for name in among if not _TRAIT.search(heading_words(name)))
    return [name for name in plausible if repeats_as_authors(table[name]) and crosses_authors(name)]
