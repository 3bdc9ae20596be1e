"""Keeping a plugin from ending the process as if the work were done."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from hsbench.errors import Error


@contextmanager
def no_exit() -> Iterator[None]:
    """In the block, `os._exit` raises as `sys.exit` does, which fails a cell and is an error elsewhere."""
    real, process, thread = os._exit, os.getpid(), threading.get_ident()

    def refuse(status: int) -> NoReturn:
        if os.getpid() != process:
            real(status)
        if threading.get_ident() != thread:
            real(status or 1)
        raise SystemExit(f"os._exit({status}) was called")

    os._exit = refuse
    try:
        yield
    except SystemExit as stop:
        raise Error(f"A plugin tried to end the process: {stop}.", "It should raise an exception instead.") from stop
    finally:
        os._exit = real
