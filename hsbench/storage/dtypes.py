"""The type of a column of text."""

import numpy as np
import pandas as pd

# Arrow's strings with NaN for a missing one, which is `str` from pandas 3 on.
TEXT = pd.StringDtype("pyarrow_numpy") if pd.__version__.startswith("2.2") else pd.StringDtype("pyarrow", np.nan)
