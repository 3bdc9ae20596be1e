"""A real Dask scheduler and worker processes, on loopback."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

import hsbench
from hsbench_datasets.demo.generator import generate
from support import plugin, quick, same_predictions
from test_resuming import COMMAND, LOGGED, finish, fits, held, matches_an_undisturbed_run

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, started = tmp_path_factory.mktemp("cluster"), []
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"

    def start(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--dashboard-address",
            "127.0.0.1:0",
            "--no-dashboard",
        ]
        started.append(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

    def with_two_workers():
        for _ in range(3 - sum(process.poll() is None for process in started)):
            start("worker", address, "--nthreads", "1", "--no-nanny")
        with distributed.Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        return address

    start("scheduler", "--port", str(port))
    yield with_two_workers
    for process in started:
        process.kill()
        process.wait()


def test_a_cluster_gives_the_local_predictions_with_no_shared_disk(cluster, posts):
    generate("en", 400, 1).to_csv("corpus.csv", index=False)
    grid = (
        ["char-tfidf+network", "demographic-embedding:dim=8", "demographic-embedding:dim=8,corpus=corpus.csv"],
        ["lr", "svm"],
    )
    remote = quick(posts, *grid, scheduler=cluster(), cache=False)
    assert same_predictions(remote.predictions(), quick(posts, *grid, cache=False).predictions())
    assert len(remote.predictions()) == 6 * len(posts)


def test_killing_a_worker_mid_run_loses_nothing(cluster, spawn, posts):
    posts.to_csv("posts.csv", index=False)
    plugin(LOGGED)
    process = held(spawn, "--scheduler", cluster())
    os.kill(fits()[-1], signal.SIGKILL)
    Path("hold").unlink()
    assert finish(process)[0] == 0
    assert len(pd.read_parquet("run/predictions.parquet")) == len(posts)
    assert matches_an_undisturbed_run("run")


def test_the_data_outlives_every_worker_that_held_it(cluster, spawn, posts):
    posts.to_csv("posts.csv", index=False)
    plugin(LOGGED)
    process = held(spawn, "--scheduler", cluster())
    for worker in map(psutil.Process, set(fits())):
        worker.kill()
        worker.wait(60)
    Path("hold").unlink()
    cluster()
    assert finish(process)[0] == 0
    assert matches_an_undisturbed_run("run")


def test_a_module_beside_a_plugin_travels_with_it(cluster, posts):
    Path("helper.py").write_text("from numpy import log1p")
    plugin("import helper\nFEATURES = [hsbench.Feature('a', lambda _: FunctionTransformer(helper.log1p), ['lists'])]")
    boards = (quick(posts, "a", plugins=["mine.py"], cache=False, scheduler=each) for each in (cluster(), None))
    assert same_predictions(*(board.predictions() for board in boards))


def test_a_worker_that_lacks_a_plugin_is_named(cluster, spawn, posts):
    posts.to_csv("posts.csv", index=False)
    address = cluster()
    Path("site/only_here-1.dist-info").mkdir(parents=True)
    Path("site/only_here-1.dist-info/METADATA").write_text("Name: only-here\nVersion: 1\n")
    Path("site/only_here-1.dist-info/entry_points.txt").write_text("[hsbench]\nonly-here = only_here\n")
    plugin(LOGGED, "site/only_here.py")
    command = [word for word in COMMAND if word not in ("--plugin", "mine.py")]
    code, _, err = finish(spawn(*command, "--scheduler", address, env={**os.environ, "PYTHONPATH": "site"}))
    assert code == 2
    assert "lacks the plugin that provides the feature logged" in err


def test_an_unreachable_scheduler_gets_a_message(posts):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(hsbench.Error, match="No Dask scheduler answers"):
            quick(posts, scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
