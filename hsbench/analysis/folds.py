"""The folds of a run as a table, for an outside system to train on."""

import pandas as pd

from hsbench.analysis.reloading import Reloader
from hsbench.results.runs import TEST, TRAIN
from hsbench.storage.dtypes import TEXT


def fold_rows(data: Reloader, with_text: bool) -> pd.DataFrame:
    """Each fold's training and test ids. A row that was left out of a fold's training is not listed in that fold."""
    parts, run = [], data.run
    for (dataset, trained_on), rows in run.roles.groupby(["dataset", "trained_on"], sort=False):
        for position, fold in enumerate(run.record.folds(dataset, trained_on)):
            role = rows["roles"].str.slice(position, position + 1).map({TRAIN: "train", TEST: "test"}).dropna()
            about = {key: getattr(fold, key) for key in ("trained_on", "train_size", "repeat", "fold")}
            parts.append(pd.DataFrame({"dataset": dataset, **about, "role": role, "id": rows["id"][role.index]}))
    table = pd.concat(parts, ignore_index=True).astype(TEXT)
    more = []
    for name, rows in table.groupby(table["dataset"].where(table["role"] == "test", table["trained_on"])):
        if with_text:
            posts = data.posts(name)
            frame = posts.to_frame()[["text", "label"]].set_axis(posts.saved_ids)
            more.append(frame.loc[rows["id"]].set_axis(rows.index))
        table.loc[rows.index, "id"] = data.own_ids_or_rows(name, rows["id"])
    return table.join(pd.concat(more)) if more else table
