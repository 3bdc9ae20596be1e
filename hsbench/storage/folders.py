"""Where datasets and finished work are kept."""

import os
from pathlib import Path

import platformdirs


def data_dir() -> Path:
    return Path(os.environ.get("HSBENCH_DATA_DIR") or platformdirs.user_data_dir("hsbench")).expanduser().absolute()


def cache_dir() -> Path:
    return Path(os.environ.get("HSBENCH_CACHE_DIR") or platformdirs.user_cache_dir("hsbench")).expanduser().absolute()
