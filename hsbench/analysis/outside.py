"""Working with outside systems: the folds that they must train on, and the answers that they give."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from hsbench.data.classes import Classes
from hsbench.data.target import Coding
from hsbench.errors import Error
from hsbench.readers import columns, labels, values
from hsbench.readers.labelling import Labelling
from hsbench.readers.labels import UNLABELLED
from hsbench.readers.recognising import recognise
from hsbench.readers.sources import Source
from hsbench.results.runs import TEST, TRAIN, Run
from hsbench.stats.predictions import Predictions
from hsbench.storage import spreadsheet
from hsbench.storage.dtypes import TEXT

_PREDICTION = re.compile(r"(?:y|model)?pred(?:s|ictions?|icted)?(?:label|class|position)?")


def read_answers(source: Source, rows: Predictions, metric: str, own_ids: Callable[[], pd.Series]) -> Predictions:
    """A file's answers, in the order of the run's. Without a `repeat` column, one answer serves every repeat.

    It depends on the seed if it has that column, or answers several folds.
    Its ids are the run's, or else the user's own, which `own_ids` gives for the same rows.
    """
    table, name = source.raw(), source.path.name
    present = {columns.plain(column): column for column in table}
    named = [column for key, column in present.items() if _PREDICTION.fullmatch(key)]
    # Beside any other column, `label` is more likely the truth than an answer.
    others = [column for key, column in present.items() if key not in ("score", "repeat", *columns.USUAL["id"])]
    named = [source.mapped["label"]] if source.mapped.get("label") else named or (others if len(others) == 1 else [])
    if len(named) != 1:
        cause = f"It is not plain which column of {name} holds the predictions: {columns.listing(list(table))}."
        raise Error(cause, f"Call it `prediction`, or write {name}:label=COLUMN.")
    answer = named[0]
    found = recognise(table, {**source.mapped, "label": answer}, name, ["id"])
    ids = table[found["id"]].str.strip()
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
        hint += " A spreadsheet has rounded its ids." * bool(values.rounded(table[found["id"]]).any())
        raise Error(f"{name} {' and '.join(told)}.", hint)

    prediction = _predictions(labels.tidy(table[found["label"]]), rows.classes, name, answer)
    order = pd.Index(ids).get_indexer(wanted)
    score = rows.classes.is_hate[prediction].astype(float)
    if metric == "auc":
        score = pd.to_numeric(
            table.get(present.get("score"), pd.Series([""])).str.replace(",", "."), errors="coerce"
        ).to_numpy(float)
        if not np.isfinite(score).all():
            raise Error(
                f"auc needs a `score` column in {name}, with a number in each row.", "Add one, or use another --metric."
            )
    fits = len(np.unique(rows.part))
    seeds = fits if "repeat" in present or (rows.repeats == 1 and fits > 1) else 0
    return replace(rows, prediction=prediction[order], score=score[order], seeds=seeds, training=None, by_class=None)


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
        raise Error(f"Line {line} of {source} {what}.", hint)
    return found


def fold_rows(run: Run, own_ids: Callable[[str, pd.Series], pd.Series]) -> pd.DataFrame:
    """Each fold's training and test ids. A row that was left out of a fold's training is not listed in that fold."""
    parts = []
    for (dataset, trained_on), rows in run.roles.groupby(["dataset", "trained_on"], sort=False):
        for position, fold in enumerate(run.record.folds(dataset, trained_on)):
            role = rows["roles"].str.slice(position, position + 1).map({TRAIN: "train", TEST: "test"}).dropna()
            about = {key: getattr(fold, key) for key in ("trained_on", "train_size", "repeat", "fold")}
            parts.append(pd.DataFrame({"dataset": dataset, **about, "role": role, "id": rows["id"][role.index]}))
    table = pd.concat(parts, ignore_index=True).astype(TEXT)
    for name, rows in table.groupby(table["dataset"].where(table["role"] == "test", table["trained_on"])):
        table.loc[rows.index, "id"] = own_ids(name, rows["id"])
    return table
