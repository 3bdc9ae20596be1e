"""Columns of text, alike in every supported pandas."""

import numpy as np
import pandas as pd

# Arrow's strings with NaN for a missing one, which is `str` from pandas 3 on.
TEXT = pd.StringDtype("pyarrow_numpy") if pd.__version__.startswith("2.2") else pd.StringDtype("pyarrow", np.nan)


def matches(column: pd.Series, pattern: str, case: bool = True) -> pd.Series:
    """Which cells are such a pattern from end to end. A missing one is not."""
    # pandas 2.2 anchors only the first and the last of a pattern's alternatives.
    return column.str.fullmatch(f"(?:{pattern})", case=case, na=False)
