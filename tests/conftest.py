import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import hsbench
from hsbench import cli as app
from support import invented

settings.register_profile(
    "quick", max_examples=60, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

REAL_DATA = os.environ.get("HSBENCH_DATA_DIR") and str(Path(os.environ["HSBENCH_DATA_DIR"]).absolute())


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    """No test touches the user's cache, data or working folder."""
    monkeypatch.setenv("HSBENCH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("HSBENCH_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.delenv("COLUMNS", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def real_data(private_folders, monkeypatch):
    if not REAL_DATA:
        pytest.skip("set HSBENCH_DATA_DIR to test on real data")
    monkeypatch.setenv("HSBENCH_DATA_DIR", REAL_DATA)
    return Path(REAL_DATA)


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code in (0, 1), self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    """The command, in this process. A traceback fails the test."""

    def invoke(*arguments):
        monkeypatch.setattr(sys, "argv", ["hsbench", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            app.main()
        return Done(stopped.value.code or 0, *capsys.readouterr())

    return invoke


@pytest.fixture
def spawn(tmp_path):
    """The command, as a process of its own."""
    started = []
    # A shell's background job ignores Ctrl-C, and so would its children.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def start(*arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([sys.executable, "-m", "hsbench", *map(str, arguments)], **pipes, **options))
        return started[-1]

    yield start
    # A test that failed while it held some fits would otherwise leave shared workers waiting for ever.
    (tmp_path / "hold").unlink(missing_ok=True)
    for process in started:
        with process:
            process.kill()


@pytest.fixture(scope="session")
def demo_table():
    from hsbench_datasets.demo.generator import generate

    return generate("en", 400, 0)


@pytest.fixture
def posts(demo_table):
    return demo_table.copy()


@pytest.fixture
def saved(posts):
    """The folder of a small saved run on posts.csv."""
    posts.to_csv("posts.csv", index=False)
    hsbench.run(["posts.csv"], ["word-tfidf", "char-tfidf", "word-tfidf+network"], resamples=500, out="saved")
    return Path("saved")


@pytest.fixture
def signals():
    """Posts whose label shows plainly in the column `good`, and dimly in `weak`."""
    rng = np.random.default_rng(0)
    label = (np.arange(600) % 3 == 0).astype(int)
    columns = {name: size * label + rng.normal(size=600) for name, size in (("good", 5), ("weak", 1))}
    return pd.DataFrame({"text": invented(600, 8), "label": label, **columns, "split": ["train", "test"] * 300})
