"""Fetching a pinned file into the data folder."""

import hashlib
import shutil
import tempfile
from pathlib import Path

from hsbench.components import Remote
from hsbench.errors import Error
from hsbench.folders import data_dir
from hsbench.monitor import SILENT, Monitor
from hsbench.storage.atomic import replacing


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
    downloader = pooch.HTTPDownloader(progressbar=_Bar(f"Downloading {path.name}", monitor), timeout=30)
    by_hand = f"download {remote.url} yourself and save it as '{path.name}' in {path.parent}"
    # Elsewhere first, so that a failure leaves nothing in the data folder.
    with tempfile.TemporaryDirectory(prefix="hsbench-") as folder:
        try:
            fetched = pooch.retrieve(remote.url, f"sha256:{remote.sha256}", "file", folder, downloader=downloader)
        except OSError as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            why = f"the server answered {status}" if status else f"the connection failed ({type(error).__name__})"
            raise Error(f"Could not download {remote.path}: {why}.", f"Try again, or {by_hand}") from None
        except ValueError:
            cause = f"The download of {remote.path} has the wrong checksum, and was discarded."
            raise Error(cause, f"Try again, or {by_hand}") from None
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            shutil.copyfile(fetched, partial)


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
