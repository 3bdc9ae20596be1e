"""Cells of any type as text, with nothing lost."""

from typing import Any

import numpy as np
import pandas as pd

from hsbench.storage.dtypes import TEXT


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Any table with every cell as text, and the empty string where a value is missing."""
    columns = {_whole(str(name)): column_as_text(column) for name, column in table.items()}
    return pd.DataFrame(columns, index=table.index)


def column_as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return (column.fillna("") if column.hasnans else column).astype(TEXT)
    if str(column.dtype).lower() in ("float32", "float[pyarrow]"):
        # Its own shortest digits: as a double, 0.7 would be 0.699999988.
        column = pd.Series(column.to_numpy("float32", na_value=np.nan).astype(str).astype(float), column.index)
    values = column.astype(object).where(column.notna(), "").tolist()
    cells = [value if type(value) is str else cell_as_text(value) for value in values]
    try:
        return pd.Series(cells, index=column.index, dtype=TEXT, name=column.name)
    except UnicodeEncodeError:
        return pd.Series(list(map(_whole, cells)), index=column.index, dtype=TEXT, name=column.name)


def _whole(text: str) -> str:
    # Twitter cuts long texts in the middle of an emoji, which leaves half a surrogate pair.
    return text.encode(errors="ignore").decode()


def cell_as_text(value: Any) -> str:
    if isinstance(value, float):
        # Past 2**53 a float has lost digits; its exponent then tells later steps that it was rounded.
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else repr(float(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
