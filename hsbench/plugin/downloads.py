"""Fetching a pinned file into the data folder."""

import hashlib
import shutil
import time
from pathlib import Path

from hsbench.errors import Error
from hsbench.monitor import SILENT, Monitor
from hsbench.plugin.components import Remote
from hsbench.storage.atomic import replacing, scratch
from hsbench.storage.folders import data_dir

_PAUSES = (0.5, 1, 2)
_LONGEST_WAIT = 60
_PASSING = (408, 429, 500, 502, 503, 504)


def fetch(remote: Remote, monitor: Monitor = SILENT) -> Path:
    """The file's path. It is downloaded unless it is there, and it always has the pinned checksum."""
    path = data_dir() / remote.path
    if not path.exists():
        _download(remote, path, monitor)
        return path
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != remote.sha256:
            hint = f"It was edited or cut short. Move it away, and hsbench downloads {remote.url} in its place."
            raise Error(f"{path} does not have the published checksum.", hint)
    return path


def _download(remote: Remote, path: Path, monitor: Monitor) -> None:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    by_hand = f"download {remote.url} yourself and save it as '{path.name}' in {path.parent}"
    # Elsewhere first, so that a failure leaves nothing in the data folder.
    with scratch() as folder:
        for pause in (*_PAUSES, None):
            bar = _Bar(f"Downloading {path.name}", monitor)
            downloader = pooch.HTTPDownloader(progressbar=bar, timeout=30)
            try:
                fetched = pooch.retrieve(remote.url, f"sha256:{remote.sha256}", "file", folder, downloader=downloader)
                break
            except (OSError, ValueError) as error:
                cause, wait = _failure(remote, error, bar)
                if pause is None or wait is None or wait > _LONGEST_WAIT:
                    raise Error(cause, f"Try again, or {by_hand}") from None
                monitor.notice(f"{cause} Trying again.")
                time.sleep(max(pause, wait))
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            shutil.copyfile(fetched, partial)


def _failure(remote: Remote, error: Exception, bar: "_Bar") -> tuple[str, float | None]:
    """What went wrong, and the seconds that the server asks to be left alone; None if another try is pointless."""
    if not isinstance(error, OSError):
        # With no length announced, a cut shows only here.
        return f"The download of {remote.path} has the wrong checksum, and was discarded.", None if bar.total else 0
    answer = getattr(error, "response", None)
    if answer is None:
        # With no network at all, the user should hear so at once.
        is_unreachable = "MaxRetryError" in repr(error)
        return (
            f"Could not download {remote.path}: the connection failed ({type(error).__name__}).",
            None if is_unreachable else 0,
        )
    asked = answer.headers.get("Retry-After", "")
    wait = (int(asked) if asked.isdecimal() else 0) if answer.status_code in _PASSING else None
    return f"Could not download {remote.path}: the server answered {answer.status_code}.", wait


class _Bar:
    """The part of tqdm's interface that pooch calls."""

    def __init__(self, label: str, monitor: Monitor) -> None:
        self.label, self.monitor = label, monitor
        self.total = self.done = 0

    def update(self, size: int) -> None:
        self.done += size
        self.monitor.progress(self.label, self.done, self.total if self.done < self.total else None)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        self.monitor.progress(self.label, 1, 1)
