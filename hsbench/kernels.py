"""Compilation of numeric loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function with numba, once an install.

    The machine code is kept beside the source or, where that folder is read-only, in the user's cache folder. Where
    neither can be written, each process compiles it anew.
    The function releases the GIL, and its sums may be reordered so that they vectorise.
    """
    fast = {"reassoc", "contract", "nsz", "arcp"}
    compiled = numba.njit(nogil=True, fastmath=fast, error_model="numpy")(function)
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled
