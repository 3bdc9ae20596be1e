"""A file of an outside system's answers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from hsbench.analysis.reloading import Reloader
from hsbench.data.classes import PLAIN, Classes
from hsbench.data.target import Coding
from hsbench.errors import Error
from hsbench.plugin.components import NO_ANSWER
from hsbench.readers import columns, labels, values
from hsbench.readers.labelling import Labelling
from hsbench.readers.labels import UNLABELLED
from hsbench.readers.recognising import recognise
from hsbench.readers.sources import Source
from hsbench.stats import metrics
from hsbench.stats.predictions import Cell, Predictions
from hsbench.storage import spreadsheet
from hsbench.storage.dtypes import TEXT

Table = tuple[str, str, float]
_PREDICTION = re.compile(r"(?:y|model)?pred(?:s|ictions?|icted)?(?:label|class|position)?")
_REFUSED = "refused"
# How well scores of hate must order the predictions that were made from them, as an AUC.
_IN_ORDER = 0.9
_PLACING = ("dataset", "trainedon", "trainsize")


class Answered(NamedTuple):
    """Where it is not `scored`, its predictions stand in for scores."""

    answers: Predictions
    unanswered: dict[str, int] | None
    scored: bool


class AnswerFile:
    """It has `id` and `prediction`, and may have `score` and any column that `--export-folds` writes."""

    def __init__(self, spec: str) -> None:
        source = Source.of(spec)
        table, self.name = source.raw(), source.path.name
        self._present = present = {columns.plain(column): column for column in table}
        named = [column for key, column in present.items() if _PREDICTION.fullmatch(key)]
        # Beside any other column, `label` is more likely the truth than an answer.
        known = ("score", "dataset", "repeat", *columns.USUAL["id"])
        others = [column for key, column in present.items() if key not in known]
        named = [source.mapped["label"]] if source.mapped.get("label") else named or others[: len(others) == 1]
        if len(named) != 1:
            cause = (
                f"It is not plain which column of {self.name} holds the predictions: {columns.listing(list(table))}."
            )
            raise Error(cause, f"Call it `prediction`, or write {self.name}:label=COLUMN.")
        if "role" in present:
            table = table[table[present["role"]].str.strip().str.lower() != "train"]
        if not len(table):
            raise Error(f"{self.name} has no answer to a test post.")
        self._table, self._found = table, recognise(table, {**source.mapped, "label": named[0]}, self.name, ["id"])
        self.names_datasets = "dataset" in present
        # Each of these columns as codes of its few values, since every table of the run is looked for in it.
        self._places = {key: pd.factorize(table[present[key]].str.strip()) for key in _PLACING if key in present}

    def _rows_of(self, table: Table) -> np.ndarray:
        rows = np.ones(len(self._table), bool)
        for key, wanted in zip(_PLACING, table, strict=True):
            if key in self._places:
                codes, given = self._places[key]
                if isinstance(wanted, str):
                    fits = given.str.casefold().isin([wanted.casefold(), spreadsheet.guard(wanted).casefold()])
                else:
                    fits = np.isclose(_numbers(given), table[2])
                rows &= np.asarray(fits)[codes]
        return rows

    def tables(self, among: Sequence[Table]) -> list[Table]:
        """Those of a run that it may answer. With no column to say otherwise, that is at the largest training size."""
        largest = max(size for *_, size in among)
        rows = {each: self._rows_of(each) for each in among if each[2] == largest or "trainsize" in self._present}
        times = np.sum(list(rows.values()), axis=0)
        for line in self._table.index[times == 0][:1]:
            place = ", ".join(self._table.at[line, self._present[key]][:40] for key in _PLACING if key in self._present)
            names = columns.listing(list(dict.fromkeys(dataset for dataset, *_ in among)))
            raise Error(
                f"Line {line} of {self.name} is for '{place}', which this run did not test.", f"It has {names}."
            )
        if self.names_datasets and times.max() > 1:
            raise Error(f"{self.name} does not say what its system was trained on.", "Add the column `trained_on`.")
        return [each for each in rows if rows[each].any()]

    def read(self, data: Reloader, beside: Cell, metric: str) -> Answered:
        """Its answers to the test rows of a cell, in their order."""
        run, table = data.run, self._table[self._rows_of(beside.table)]
        if not len(table):
            raise Error(f"{self.name} has no answers for {beside.dataset}.")
        # Those of the split, which a cell that depends on the seed may have answered several times.
        rows = run.predictions[beside]
        rows = rows[rows.repeat <= max(fold.repeat for fold in run.record.folds(*beside.table[:2]))]
        name = f"{self.name}, on {beside.dataset}," if self.names_datasets else self.name
        rows, order = _matched(
            table, self._found["id"], self._present, name, rows, lambda: data.own_ids(beside.dataset, rows.id)
        )
        given = labels.tidy(table[column := self._found["label"]])
        is_given = (given.fillna("") != _REFUSED).to_numpy(bool)
        prediction = np.full(len(given), NO_ANSWER, np.int8)
        prediction[is_given] = _predictions(given[is_given], rows.classes, self.name, column)
        flagged = rows.classes.is_hate[prediction].astype(np.int8)
        score = np.where(is_given, _numbers(table[self._present["score"]]), 0) if "score" in self._present else None
        fits = len(np.unique(rows.part))
        seeds = fits if "repeat" in self._present or (rows.repeats == 1 and fits > 1) else 0
        found = replace(rows, prediction=prediction[order], seeds=seeds, training=None, by_class=None)
        is_scored = score is not None and _is_of_hate(replace(found, score=score[order]))
        if metric == "auc" and not is_scored:
            cause = f"auc needs a `score` column in {self.name}, with a number in each row that rises with hate."
            raise Error(cause, "The confidence in each prediction will not do. Add one, or use another --metric.")
        found = replace(found, score=(score if score is not None and is_scored else flagged * 1.0)[order])
        return Answered(found.with_wrong_for_none(), found.unanswered, is_scored)


def _is_of_hate(answers: Predictions) -> bool:
    """Whether scores are all there, and are not the confidence in whichever class was predicted."""
    answers = answers[answers.prediction != NO_ANSWER]
    flagged = answers.classes.is_hate[answers.prediction].astype(np.int8)
    if not np.isfinite(answers.score).all():
        return False
    return len(set(flagged)) < 2 or metrics.score(replace(answers, label=flagged, classes=PLAIN), "auc") >= _IN_ORDER


def _numbers(column: pd.Series | pd.Index) -> np.ndarray:
    return pd.to_numeric(column.str.replace(",", "."), errors="coerce").to_numpy(float, na_value=np.nan)


def _matched(
    table: pd.DataFrame,
    column: str,
    present: dict[str, str],
    name: str,
    rows: Predictions,
    own_ids: Callable[[], pd.Series],
) -> tuple[Predictions, np.ndarray]:
    """The rows that a table answers, and its line for each. Without a `repeat` column, one answer serves every repeat.

    Its ids are the run's, or else the user's own, which `own_ids` gives for the same rows.
    """
    ids = table[column].str.strip()
    tidied = ids.map(spreadsheet.unguard).str.removesuffix(".0")
    wanted = pd.Index(rows.id if ids.isin(rows.id).all() or tidied.isin(rows.id).all() else own_ids(), dtype=TEXT)
    ids = ids.where(ids.isin(wanted), tidied.where(tidied.isin(wanted), ids.map(spreadsheet.unguard)))
    if "repeat" in present:
        given = table[present["repeat"]].str.strip().str.removesuffix(".0")
        repeats = np.arange(rows.repeats).astype(str)
        # On one split, a repeat is a seed, under any name.
        if rows.repeats == 1:
            repeats = np.array(sorted(set(given)))
            rows, wanted = rows.tiled(len(repeats)), pd.Index(np.tile(wanted, len(repeats)), dtype=TEXT)
        ids, wanted = ids + " in repeat " + given, wanted + " in repeat " + pd.Index(repeats[rows.repeat], dtype=TEXT)
    problems = {
        "repeats": ids[ids.duplicated()].unique(),
        "lacks": wanted.difference(ids),
        "has unknown": ids[~ids.isin(wanted)],
    }
    if told := [
        f"{how} {len(each):,} id{'s' * (len(each) > 1)} ({columns.listing(list(each), 3)})"
        for how, each in problems.items()
        if len(each)
    ]:
        hint = "It needs one answer for each test id that `hsbench report RUN --export-folds FILE` lists."
        hint += " Tell several seeds' answers apart in a column called `repeat`." * bool(ids.duplicated().any())
        hint += " A spreadsheet has rounded its ids." * bool(values.rounded(table[column]).any())
        raise Error(f"{name} {' and '.join(told)}.", hint)

    order = pd.Index(ids).get_indexer(wanted)
    if "fold" in present and (rows.repeats == 1 or "repeat" in present):
        pairs = pd.DataFrame(
            {"ours": rows.part, "repeat": rows.repeat, "theirs": table[present["fold"]].to_numpy()[order]}
        )
        if len(pairs.drop_duplicates()) > min(
            pairs["ours"].nunique(), len(pairs[["repeat", "theirs"]].drop_duplicates())
        ):
            hint = "Train on those of `hsbench report RUN --export-folds FILE`, which keep authors and copies apart."
            raise Error(f"The folds of {name.removesuffix(',')} are not this run's.", hint)
    return rows, order


def _predictions(given: pd.Series, classes: Classes, source: str, column: str) -> np.ndarray:
    if classes.is_plain:
        hint = "Write predictions as 1 for hate and 0 for the rest; scores go in a `score` column."
        try:
            found = Labelling.choose(given, (), None, source, column).apply(given)
        except Error as error:
            raise Error(error.cause, hint) from None
    else:
        hint = f"Write each prediction as one of {columns.listing(classes.names)}, or as its position there from 0."
        positions = Classes(tuple(map(str, range(len(classes)))), ())
        is_by_position, is_by_name = (given.dropna().isin(each.names).all() for each in (positions, classes))
        if is_by_position and is_by_name and positions.names != classes.names:
            if not re.search("position|label|class", column.lower()):
                cause = f"The numbers in the column {column} of {source} could be classes, or their positions from 0."
                raise Error(cause, "Call the column predicted_label for classes, or predicted_position for positions.")
            is_by_position = "position" in column.lower()
        found = Coding(positions if is_by_position else classes, None).apply(given)
    for line, code in zip(given.index[found < 0], found[found < 0], strict=True):
        what = "has no prediction" if code == UNLABELLED else f"predicts '{given[line][:40]}', which is not a class"
        raise Error(f"Line {line} of {source} {what}.", f"{hint} Where the system gave no answer, write `{_REFUSED}`.")
    return found
