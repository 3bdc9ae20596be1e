"""Which of a dataset's own labels are hate: as the user says, or where that is plain."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hsbench import limits
from hsbench.errors import Error, Unsettled
from hsbench.readers import labels, lists
from hsbench.readers.columns import heading_words, listing
from hsbench.readers.labels import UNLABELLED, UNLISTED

# Headings under which a 1 means that a post is harmless.
_HARMLESS = re.compile(
    r"(?:is )?(?:clean|normal|neutral|neither|none|ok|okay|safe|harmless|benign|acceptable|appropriate|civil|approved|"
    r"(?:not|non|no) ?(?:hate\w*|hs|toxic|offens\w+|abus\w+|racis[mt]|sexis[mt]))(?: (?:speech|label|flag))?"
)
# Labels that may stand for none, as those of a hidden test set do.
_DOUBTFUL = {"-1", "-9", "-99", "-999", "unknown", "unlabeled", "unlabelled", "unsure", "unclear", "undecided"}
_DOUBTFUL |= {"skip", "skipped", "idk/skip"}
_OF_CLASSES = re.compile(r"\b(?:labels?|class|category|target|\d+)\b")


@dataclass(frozen=True)
class Labelling:
    """Hate is any of the `positive` labels, or scores from a `threshold` up. `negative` ones, if any, are the rest.

    `sets` has the members of each label that has several.
    """

    positive: tuple[str, ...] = ()
    threshold: float | None = None
    negative: tuple[str, ...] = ()
    sets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def choose(
        cls,
        given: pd.Series,
        positive: Sequence[str],
        threshold: float | None,
        source: str,
        column: str,
        negative: Sequence[str] = (),
        is_strict: bool = True,
        voted: Sequence[str] = (),
    ) -> "Labelling":
        """Check what the user asked for against the tidied labels, or recognise plain ones.

        Unless it `is_strict`, no label is a set and no doubt is raised, as in the runs of format 1. The user may
        also list labels that were only `voted` for.
        """
        whole, where = given.dropna().unique().tolist(), labels.place(column, source)
        if threshold is not None:
            if negative or not all(map(labels.is_number, whole)):
                why = (
                    "cannot go with negative="
                    if negative
                    else f"needs numbers, but the labels {where} are: {labels.shown(given)}"
                )
                raise Error(f"threshold= {why}.", "Use positive=.")
            if is_strict and set(whole) == {"-1", "0", "1"}:
                raise Error(
                    f"The label '-1' {where} may stand for no label.",
                    "In place of threshold=, give positive= and negative=.",
                )
            return cls(threshold=threshold)
        sets = labels.sets_among(whole) if is_strict else {}
        values = labels.members(whole, sets)
        hateful, harmless = (labels.chosen(given, each, where, sets, voted) for each in (positive, negative))
        if both := set(hateful) & set(harmless):
            raise Error(f"The label '{min(both)}' is in both positive= and negative=.", "Keep it in one.")
        rest = [value for value in values if value not in hateful]
        doubtful = [value for value in rest if value in _DOUBTFUL] if is_strict and hateful and not harmless else []
        if 0 < len(doubtful) < len(rest):
            cause = f"The label '{doubtful[0]}' {where} may stand for no label. They are: {labels.shown(given)}."
            advice = "List the labels that are not hate; rows with any other are dropped and counted"
            others = [value for value in rest if value not in doubtful]
            raise Unsettled(
                cause, advice, source, {"negative": "/".join(others) if len(others) <= 8 else "LABEL/LABEL"}
            )
        if harmless and not hateful and (doubtful := [value for value in rest if value in _DOUBTFUL - set(harmless)]):
            others = [value for value in rest if value not in (*doubtful, *harmless)]
            if others and is_strict:
                cause = f"The label '{doubtful[0]}' {where} may stand for no label, and would count as hate."
                raise Unsettled(cause, "List the labels that are hate too", source, {"positive": "/".join(others[:8])})
        if hateful or harmless:
            return cls(hateful, None, harmless, sets)
        is_turned = is_strict and _HARMLESS.fullmatch(heading_words(column)) and not labels.speak_of_hate(values)
        if (hate := labels.plainly_hate(values)) is not None and not is_turned:
            return cls(hate, sets=sets)
        raise _question(given, values, source, column)

    def apply(self, given: pd.Series) -> np.ndarray:
        """1, 0, UNLABELLED or UNLISTED."""
        codes, values = pd.factorize(given)
        return np.array([*map(self._side, values.tolist()), UNLABELLED], np.int8)[codes]

    def _side(self, value: str) -> int:
        if self.threshold is not None:
            return labels.as_number(value) >= self.threshold
        own = {value, *(self.sets.get(value) or lists.items(value) or ())}
        if not self.positive and self.negative:
            return value not in self.negative and not set(self.sets.get(value, [value])) <= set(self.negative)
        if not own.isdisjoint(self.positive):
            return 1
        return UNLISTED if self.negative and own.isdisjoint(self.negative) else 0

    def describe(self, given: pd.Series) -> str:
        if self.threshold is not None:
            return f"hate is a score of {self.threshold:g} or more"
        sides = self.apply(given)
        hate, rest = (labels.named(labels.exploded(given[sides == side], self.sets)) for side in (1, 0))
        holding = "any that holds " * any(len(each) > 1 for each in self.sets.values())
        if not self.positive and self.negative:
            return f"not hate is {rest or 'no label'}; hate is any other: {hate or 'none'}"
        return f"hate is {holding}{listing(self.positive) or 'no label'}; not hate is {rest or 'no label'}"


def _question(given: pd.Series, values: Sequence[str], source: str, column: str) -> Unsettled:
    where, numbers = (
        labels.place(column, source),
        sorted(labels.as_number(each) for each in values if labels.is_number(each)),
    )
    if len(numbers) == len(values) > 1 and not all(number.is_integer() for number in numbers):
        cause, middle = (
            f"The labels {where} are scores from {numbers[0]:g} to {numbers[-1]:g}.",
            (numbers[0] + numbers[-1]) / 2,
        )
        middle = 0.5 if 0 <= numbers[0] < 0.5 <= numbers[-1] <= 1 else middle
        return Unsettled(cause, "Say from which score a post is hate", source, {"threshold": f"{middle:.2g}"})
    shown = labels.shown(given)
    if len(numbers) == len(values) > 2 and numbers[0] == 0 and not _OF_CLASSES.search(heading_words(column)):
        cause = f"The labels {where} look like counts of votes, or steps of a scale: {shown}."
        advice = "If they are classes, use positive= or classes=all. Otherwise say from which number a post is hate"
        return Unsettled(cause, advice, source, {"threshold": f"{numbers[-1] // 2 + 1:g}"})
    advice = "Keep the classes apart with classes=all, or say" if 2 < len(values) <= limits.CLASSES else "Say"
    advice += " which are hate, with / between several" + " (threshold= takes a scale)" * (
        len(numbers) == len(values) > 2
    )
    example = "/".join(value[:40] for value in labels.likely_hate(values)) or "LABEL"
    return Unsettled(
        f"It is not plain which labels {where} mean hate. They are: {shown}.", advice, source, {"positive": example}
    )
