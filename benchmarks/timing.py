"""What the benchmarks share: timing whole processes, and a dataset as a file with fixed folds."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import hsbench
from hsbench.protocols import splits

HSBENCH = [sys.executable, "-m", "hsbench"]


def script(name: str) -> list[str]:
    return [sys.executable, str(Path(__file__).with_name(name))]


def seconds(command: list, folder: Path) -> float:
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - started


def medians(commands: list[list], folder: Path, rounds: int) -> np.ndarray:
    """Each command's median time. They take turns, so that a busy spell slows all alike."""
    return np.median([[seconds(command, folder) for command in commands] for _ in range(rounds)], axis=0)


def seconds_and_bytes(command: list, folder: Path) -> tuple[float, int]:
    """The time, and the peak of the resident memory summed over the process and its workers."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - started, peak


def table_of(dataset: str) -> pd.DataFrame:
    return hsbench.load(dataset).drop(columns=["original_label", "votes", "agreement"], errors="ignore")


def write_with_folds(dataset: str, folds: int, path: Path) -> pd.DataFrame:
    table = table_of(dataset).drop(columns="split", errors="ignore")
    table["fold"] = splits.deal(table["label"].to_numpy(), np.arange(len(table)), [1] * folds, [0])
    table.to_csv(path, index=False)
    return table
