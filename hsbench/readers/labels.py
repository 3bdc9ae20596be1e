"""A dataset's own labels: their spelling, the sets that they may be, and what their words say."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from hsbench import text
from hsbench.errors import Error
from hsbench.readers import lists
from hsbench.readers.cells import column_as_text
from hsbench.readers.columns import ABSENT, listing
from hsbench.readers.values import NO, YES
from hsbench.specs.parameters import spell
from hsbench.storage.dtypes import TEXT

Sets = Mapping[str, tuple[str, ...]]
# In place of a class: a row has no label, level votes, a label that is not listed, or several that are.
UNLABELLED, TIED, UNLISTED, SEVERAL = -1, -2, -3, -4
_SIGNS = " _+/|;,"
_HARM = re.compile(r"hat(?:e|red)|racis[mt]|sexis[mt]|misogyn|offens|abus|toxic|insult|threat|harass|homophob|xenophob")
_HATE = YES | {"hate", "hateful", "hatespeech", "hs", "racist", "label1"}
_NOT_HATE = NO | {"none", "not", "neither", "normal", "label0"}
_NOT_HATE |= {
    prefix + word for prefix in ("no", "non", "not") for word in ("hate", "hateful", "hatespeech", "hs", "racist")
}
_OF_HATE = (_HATE - YES) | {"offensive", "abusive", "toxic"}
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?")


def tidy(labels: pd.Series) -> pd.Series:
    """Labels in one spelling: lower case, no stray spaces, `1` for `1.0`, and missing where there is none."""
    codes, cells = pd.factorize(column_as_text(labels))
    values = pd.Series([_tidy(cell) for cell in cells.tolist()], dtype=TEXT)
    # 2,3 is a set of two labels if both stand alone as well, and otherwise a number with a decimal comma.
    pairs = {place: cell.strip() for place, cell in enumerate(cells.tolist()) if re.fullmatch(r"\d+,\d+", cell.strip())}
    parts = {part for pair in pairs.values() for part in pair.split(",")}
    if parts <= set(values.tolist()) and not all(pair.endswith(",0") for pair in pairs.values()):
        values.iloc[list(pairs)] = list(pairs.values())
    sizes = pd.Series(np.bincount(codes, minlength=len(values))).groupby(values).sum()
    absent = values.isin(ABSENT - {"-"} if "+" in sizes else ABSENT)
    # Beside a commoner 0 or no, "None" is how Python wrote a missing value; beside "hate", it is a class.
    if sizes.get("none", 0) <= sizes[sizes.index.isin(NO)].sum():
        absent |= values == "none"
    return values.mask(absent).iloc[codes].set_axis(labels.index)


def _tidy(cell: str) -> str:
    label = " ".join(text.lower(cell).split())
    return spell(as_number(label)) if is_number(label) else label


def is_number(label: str) -> bool:
    return bool(_NUMBER.fullmatch(label))


def as_number(label: str) -> float:
    return float(label.replace(",", "."))


def sets_among(values: Collection[str]) -> Sets:
    """The labels that are lists, or that split at one sign into parts that each stand alone too.

    Where some do, or the sign is plainly one between items, it is enough that one part stands alone.
    """
    alone, found = set(values), dict[str, tuple[str, ...]]()
    for sign in _SIGNS:
        split = {value: tuple(dict.fromkeys(map(str.strip, value.split(sign)))) for value in values if sign in value}
        split = {
            value: parts for value, parts in split.items() if sign not in "_ " or parts[0] not in ("no", "non", "not")
        }
        is_in_use = sign in ",;|" or any(map(alone.issuperset, split.values()))
        found |= {
            value: tuple(filter(None, parts))
            for value, parts in split.items()
            if is_in_use and not alone.isdisjoint(parts) and (alone.issuperset(parts) or not is_number(value))
        }
    listed = {value: items for value in values if (items := lists.items(value)) is not None}
    return found | {
        value: tuple(dict.fromkeys(map(_tidy, map(str, items)))) or ("none",) for value, items in listed.items()
    }


def members(values: Iterable[str], sets: Sets) -> list[str]:
    return list(dict.fromkeys(member for value in values for member in sets.get(value, [value])))


def exploded(labels: pd.Series, sets: Sets | None = None) -> pd.Series:
    """The labels, with a row for each member of a set."""
    sets = sets_among(labels.dropna().unique().tolist()) if sets is None else sets
    return (
        pd.Series([sets.get(each, each) for each in labels.tolist()], labels.index, dtype=object).explode().astype(TEXT)
        if sets
        else labels
    )


def place(column: str, source: str) -> str:
    return f"in the column {column.strip()[:40]} of {source}"


def shown(labels: pd.Series, most: int = 12) -> str:
    """The commonest, with their counts. A set counts under each of its members."""
    return listing([f"{value[:25]} ({count:,})" for value, count in exploded(labels).value_counts().items()], most)


def named(labels: pd.Series, most: int = 8) -> str:
    """Those that may be published, and the number of the others."""
    counts = labels.value_counts()
    kept = sorted(value for value, count in counts.items() if _may_publish(value, count))[:most]
    more = f"{len(counts) - len(kept):,} {'more' if kept else 'rare or long values'}"
    return " and ".join(filter(None, [", ".join(kept), more * (len(kept) < len(counts))]))


def _may_publish(value: str, count: int) -> bool:
    """A label that is seen once may be a post that slipped a column."""
    return len(value) <= 3 or (count > 1 and len(value) <= 30)


def _meant(value: str) -> str:
    return re.sub(r"(?<=\w)[ _-](?=\w)", "", value)


def plainly_hate(values: Sequence[str]) -> tuple[str, ...] | None:
    hate, rest = ([value for value in values if _meant(value) in known] for known in (_HATE, _NOT_HATE))
    # Y and yes are one label. A `no` among zeros is more likely a cell that has slipped.
    one_spelling = all(len({value[0] for value in side}) <= 1 for side in (hate, rest))
    is_plain = set(values) == {"-1", "1"} or (len(hate) + len(rest) == len(values) and one_spelling)
    return tuple(hate) if is_plain else None


def likely_hate(values: Sequence[str]) -> list[str]:
    """For a hint: labels that say hate, or else those that speak of harm if all the others deny it."""
    rest = [value for value in values if _meant(value) not in _NOT_HATE and not re.match(r"no[nt]?[ _-]", value)]
    if len(rest) < len(values) and all(_HARM.search(value) for value in rest) and not of_hate(values):
        return rest
    return [value for value in rest if _meant(value) in _HATE - YES - {"racist", "label1"}]


def as_listed(values: Collection[str], listed: Sequence[str]) -> tuple[str, ...]:
    """The labels that a user lists, tidied. One of the `values` may itself hold the sign that separates a list."""
    found: list[str] = []
    while listed:
        length = next((n for n in range(len(listed), 1, -1) if _tidy("/".join(listed[:n])) in values), 1)
        found.append(_tidy("/".join(listed[:length])))
        listed = listed[length:]
    return tuple(dict.fromkeys(found))


def chosen(
    labels: pd.Series, listed: Sequence[str], where: str, sets: Sets, more: Collection[str] = ()
) -> tuple[str, ...]:
    """The labels that a user lists, each of which some post must have, unless it is among some `more`."""
    whole = labels.dropna().unique().tolist()
    found = as_listed(values := members(whole, sets), listed)
    # Such a label is a set here, and no number.
    found = tuple(
        next((each for each in whole if is_number(each) and _tidy(each) == name), name) if name not in values else name
        for name in found
    )
    if absent := [name for name in found if name not in (*values, *whole, *more)]:
        raise Error(f"No post has the label '{absent[0]}' {where}.", f"Its labels are: {shown(labels)}.")
    return found


def in_order(values: Sequence[str]) -> tuple[str, ...]:
    """Numbers by size. Words by the alphabet, with those that say "not hate" last."""
    if all(map(is_number, values)):
        return tuple(sorted(values, key=as_number))
    return tuple(sorted(values, key=lambda value: (_meant(value) in _NOT_HATE, value)))


def of_hate(values: Sequence[str]) -> tuple[str, ...]:
    """Those that plainly mean hate: one of two plain labels, or the only one of several that speaks of it."""
    speaking = [value for value in values if "hat" in value and _meant(value) not in _NOT_HATE]
    is_alone = len(speaking) == 1 and _meant(speaking[0]) in _HATE
    return plainly_hate(values) or (tuple(speaking) if is_alone else ())


def publishable(labels: pd.Series) -> dict[str, int]:
    """Rows by label, to be saved with a run."""
    counts = labels.value_counts()
    kept = {value: int(count) for value, count in counts.items() if _may_publish(value, count)}
    rest = {"rare or long values": int(counts.sum()) - sum(kept.values())}
    return dict(sorted(kept.items())) | (rest if len(kept) < len(counts) else {})


def holds(labels: pd.Series, positive: Sequence[str]) -> bool:
    whole = labels.dropna().unique().tolist()
    values = members(whole, sets_among(whole))
    return set(as_listed(values, positive)) <= {*values, *whole}


def speak_of_hate(cells: Sequence[str]) -> bool:
    """Whether some cells hold a few values, of which one is a word for hate."""
    values = set(cells)
    return len(values) <= 50 and any(_meant(_tidy(value)) in _OF_HATE for value in values)


def contradict(names: pd.Series, meant: bytes) -> bool:
    """Whether most posts that one column calls hate are not hate by another's plain labels."""
    called = names.isin([value for value in names.dropna().unique() if _meant(value) in _HATE - YES]).to_numpy()
    return bool(called.any() and (np.frombuffer(meant, np.int8)[called] == 0).mean() > 0.5)


def as_plain(labels: pd.Series) -> bytes:
    """What labels that need no option mean, row by row; empty for any others."""
    hate = plainly_hate(labels.dropna().unique().tolist())
    return np.where(labels.isna(), UNLABELLED, labels.isin(hate)).astype(np.int8).tobytes() if hate else b""


def of_flags(flags: pd.DataFrame, source: str, threshold: float | None) -> tuple[pd.Series, tuple[str, ...]]:
    """From columns of 0 and 1, or of scores: the set of those that each row has, or `none`; and all that occur."""
    names, has, is_unknown = [_tidy(name) for name in flags], [], np.zeros(len(flags), bool)
    for name, column in flags.items():
        values = tidy(column)
        if threshold is None:
            values = values.mask(values == "-1")
        elif all(map(is_number, scores := values.dropna().unique())):
            values = values.map({score: str(int(as_number(score) >= threshold)) for score in scores}).astype(TEXT)
        for line, value in values[values.notna() & ~values.isin(YES | NO | {"x"})].items():
            raise Error(
                f"Line {line} of {source}: '{value[:40]}' in the column {name} is not 0 or 1.",
                "For columns of scores or counts, add threshold=.",
            )
        has.append(values.isin(YES | {"x"}).to_numpy())
        # In a column with marks alone, an empty cell is a no.
        is_unknown |= values.isna().to_numpy() & values.isin(NO).any()
    patterns, rows = np.unique(np.transpose(has), axis=0, return_inverse=True)
    held = [list(compress(names, pattern)) for pattern in patterns]
    spelt = np.array(
        [json.dumps(each, ensure_ascii=False) if len(each) > 1 else "".join(each) or "none" for each in held], object
    )
    made = pd.Series(spelt[rows.ravel()], flags.index, dtype=TEXT)
    return made.mask(is_unknown & (made == "none")), tuple(compress(names, np.any(has, axis=1)))
