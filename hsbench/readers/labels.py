"""From a dataset's own labels to 1 for hate and 0 for the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hsbench import limits, text
from hsbench.errors import Error
from hsbench.readers.cells import column_as_text
from hsbench.readers.columns import ABSENT, listing
from hsbench.readers.values import NO, YES
from hsbench.specs.parameters import spell
from hsbench.storage.dtypes import TEXT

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
    sizes = pd.Series(np.bincount(codes, minlength=len(values))).groupby(values).sum()
    absent = values.isin(ABSENT - {"-"} if "+" in sizes else ABSENT)
    # Beside a commoner 0 or no, "None" is how Python wrote a missing value; beside "hate", it is a class.
    if sizes.get("none", 0) <= sizes[sizes.index.isin(NO)].sum():
        absent |= values == "none"
    return values.mask(absent).iloc[codes].set_axis(labels.index)


def _tidy(cell: str) -> str:
    label = " ".join(text.lower(cell).split())
    return spell(float(label.replace(",", "."))) if _NUMBER.fullmatch(label) else label


def shown(labels: pd.Series, most: int = 12) -> str:
    return listing([f"{value[:25]} ({count:,})" for value, count in labels.value_counts().items()], most)


def _meant(value: str) -> str:
    return re.sub(r"(?<=\w)[ _-](?=\w)", "", value)


def _plainly_hate(values: Sequence[str]) -> tuple[str, ...] | None:
    hate, rest = ([value for value in values if _meant(value) in known] for known in (_HATE, _NOT_HATE))
    # Y and yes are one label. A `no` among zeros is more likely a cell that has slipped.
    one_spelling = all(len({value[0] for value in side}) <= 1 for side in (hate, rest))
    is_plain = set(values) == {"-1", "1"} or (len(hate) + len(rest) == len(values) and one_spelling)
    return tuple(hate) if is_plain else None


def chosen(values: Sequence[str], listed: Sequence[str]) -> tuple[str, ...]:
    """The labels that a user lists, tidied. One of the `values` may itself hold the sign that separates a list."""
    found: list[str] = []
    while listed:
        length = next((n for n in range(len(listed), 1, -1) if _tidy("/".join(listed[:n])) in values), 1)
        found.append(_tidy("/".join(listed[:length])))
        listed = listed[length:]
    return tuple(found)


def in_order(values: Sequence[str]) -> tuple[str, ...]:
    """Numbers by size. Words by the alphabet, with those that say "not hate" last."""
    if all(_NUMBER.fullmatch(value) for value in values):
        return tuple(sorted(values, key=float))
    return tuple(sorted(values, key=lambda value: (_meant(value) in _NOT_HATE, value)))


def of_hate(values: Sequence[str]) -> tuple[str, ...]:
    """Those that plainly mean hate: one of two plain labels, or the only one of several that speaks of it."""
    speaking = [value for value in values if "hat" in value and _meant(value) not in _NOT_HATE]
    is_alone = len(speaking) == 1 and _meant(speaking[0]) in _HATE
    return _plainly_hate(values) or (tuple(speaking) if is_alone else ())


def publishable(labels: pd.Series) -> dict[str, int]:
    """Rows by label, to be saved with a run. A label seen once may be a post that slipped a column."""
    counts = labels.value_counts()
    kept = {value: int(count) for value, count in counts.items() if len(value) <= 3 or (count > 1 and len(value) <= 30)}
    rest = {f"{len(counts) - len(kept)} rare or long values": int(counts.sum()) - sum(kept.values())}
    return dict(sorted(kept.items())) | (rest if len(kept) < len(counts) else {})


def holds(labels: pd.Series, positive: Sequence[str]) -> bool:
    values = labels.dropna().unique().tolist()
    return set(chosen(values, positive)) <= set(values)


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
    hate = _plainly_hate(labels.dropna().unique().tolist())
    return Labelling(hate).apply(labels).tobytes() if hate else b""


@dataclass(frozen=True)
class Labelling:
    """Which labels count as hate: the listed ones, or scores from a threshold up."""

    positive: tuple[str, ...] = ()
    threshold: float | None = None

    @classmethod
    def choose(
        cls, labels: pd.Series, positive: Sequence[str], threshold: float | None, source: str, column: str
    ) -> "Labelling":
        """Check what the user asked for against the tidied labels, or recognise plain ones."""
        values, where = labels.dropna().unique().tolist(), f"in the column {column.strip()[:40]} of {source}"
        numeric = all(_NUMBER.fullmatch(value) for value in values)
        if threshold is not None:
            if not numeric:
                raise Error(f"threshold= needs numbers, but the labels {where} are: {shown(labels)}.", "Use positive=.")
            return cls(threshold=threshold)
        if positive:
            hateful = chosen(values, positive)
            if absent := [value for value in hateful if value not in values]:
                raise Error(f"No post has the label '{absent[0]}' {where}.", f"Its labels are: {shown(labels)}.")
            return cls(hateful)
        if (hate := _plainly_hate(values)) is not None:
            return cls(hate)
        if numeric and any("." in value for value in values):
            low, high = min(map(float, values)), max(map(float, values))
            hint = f"Say from which score a post is hate, as in {source}:threshold={(low + high) / 2:.2g}."
            raise Error(f"The labels {where} are scores from {low:g} to {high:g}.", hint)
        # The hint names a label only if it says hate, or if all the others say that they are not.
        rest = [value for value in values if _meant(value) not in _NOT_HATE]
        likely = rest if len(rest) == 1 else [value for value in rest if _meant(value) in _HATE - YES]
        example = "/".join(value[:25] for value in likely) or "LABEL"
        hint = f"Say which are hate, as in {source}:positive={example}; / separates several. Or name another label="
        hint += ", or keep the classes apart with classes=all." if 2 < len(values) <= limits.CLASSES else "."
        raise Error(f"It is not plain which labels {where} mean hate. They are: {shown(labels)}.", hint)

    def apply(self, labels: pd.Series) -> np.ndarray:
        """1, 0, or -1 where there is no label."""
        hate = labels.isin(self.positive) if self.threshold is None else labels.astype(float) >= self.threshold
        return np.where(labels.isna(), -1, hate).astype(np.int8)

    def describe(self, labels: pd.Series) -> str:
        if self.threshold is not None:
            return f"hate is a score of {self.threshold:g} or more"
        rest = list(publishable(labels[~labels.isin(self.positive)]))
        return f"hate is {listing(self.positive) or 'no label'}; not hate is {listing(rest, 8) or 'no label'}"
