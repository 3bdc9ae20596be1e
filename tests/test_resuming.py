"""The cache, and runs that are interrupted, with real processes."""

import json
import os
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

from support import plugin, quick, same_predictions

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits")

# Logs each fit. While `hold` exists, fits after the second wait; `die` makes one worker, or every one, crash.
LOGGED = """
class Logged(TransformerMixin, BaseEstimator):
    def __init__(self, folder, kind):
        self.folder, self.kind = folder, kind

    def fit(self, posts, labels):
        folder = pathlib.Path(self.folder)
        with open(folder / "fits", "a") as log:
            print(os.getpid(), file=log, flush=True)
            # Up to its own line: another worker may have added one since.
            turn = len((folder / "fits").read_bytes()[: log.tell()].split())
        while turn > 2 and (folder / "hold").exists():
            time.sleep(0.02)
        if self.kind == "doomed":
            os.kill(os.getpid(), 9)
        return self

    def transform(self, posts):
        return np.log1p(posts.to_numpy())

def build(ctx, kind: str = ""):
    return Logged(os.path.dirname(__file__), kind)

FEATURES = [hsbench.Feature("logged", build, needs=("followers",))]
"""
COMMAND = ["run", "-d", "posts.csv", "-f", "logged", "-m", "lr", "--plugin", "mine.py", "--resamples", 200, "--jobs", 2]


@pytest.fixture(autouse=True)
def study(private_folders, posts, tmp_path, monkeypatch):
    posts.to_csv("posts.csv", index=False)
    plugin(LOGGED)
    Path("tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))


def fits():
    return [int(pid) for pid in Path("fits").read_text().split()] if Path("fits").exists() else []


def new_fits(*arguments, **options):
    before = len(fits())
    quick(*arguments, plugins=[Path("mine.py").absolute()], **options)
    return len(fits()) - before


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def finish(process):
    out, err = process.communicate(timeout=180)
    assert "Traceback" not in err
    return process.returncode, out, err


def matches_an_undisturbed_run(folder):
    expected = quick("posts.csv", "logged", plugins=["mine.py"], cache=False).predictions()
    return same_predictions(pd.read_parquet(f"{folder}/predictions.parquet").query("features == 'logged'"), expected)


def held(spawn, *more):
    """A run that has cached two folds, and whose workers are both in the middle of another."""
    Path("hold").touch()
    process = spawn(*COMMAND, "--out", "run", *more, start_new_session=True)
    until(lambda: len(fits()) >= 4 and len(list(Path("cache").glob("*/[0-9a-f]*"))) >= 2)
    return process


def test_only_what_changed_is_computed(posts):
    assert new_fits(posts, "logged") == 5
    assert new_fits(posts, ["logged", "word-tfidf"], metric="auc") == 0
    assert new_fits(posts.assign(friends=1), "logged") == 0
    assert (
        new_fits(posts, "logged", seed=1)
        == new_fits(posts, "logged:kind=other")
        == new_fits(posts, "logged", cache=False)
        == 5
    )
    assert new_fits(posts.assign(label=[1 - posts["label"][0], *posts["label"][1:]]), "logged") == 5
    plugin(LOGGED + "# edited")
    assert new_fits(posts, "logged") == 5


def test_damaged_entries_are_recomputed(posts):
    new_fits(posts, "logged")
    emptied, flipped, swapped, source, _ = sorted(Path("cache/hsbench-results").iterdir())
    emptied.write_bytes(b"")
    content = bytearray(flipped.read_bytes())
    content[400] ^= 1
    flipped.write_bytes(content)
    swapped.write_bytes(source.read_bytes())
    assert [new_fits(posts, "logged"), new_fits(posts, "logged")] == [3, 0]


def test_the_cache_is_private_and_clearing_it_spares_other_files(cli, posts):
    quick(posts)
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [Path("cache"), *Path("cache").rglob("*")])
    Path("cache/thesis.tex").touch()
    assert cli("cache", "--format", "json").json["shelves"][0]["entries"] == 5
    assert cli("cache", "clear").code == 0
    assert [path.name for path in Path("cache").iterdir()] == ["thesis.tex"]


@pytest.mark.parametrize("stop", ["ctrl-c", "kill -9", "kill"])
def test_a_stopped_run_leaves_nothing_behind_and_goes_on(spawn, stop):
    process = held(spawn)
    family = psutil.Process(process.pid).children(recursive=True)
    if stop == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.send_signal(signal.SIGKILL if stop == "kill -9" else signal.SIGTERM)
    assert finish(process)[0] != 0
    until(lambda: all(map(gone, family)))
    assert not [*Path().glob("*run*"), *Path("tmp").glob("hsbench*")]
    Path("hold").unlink()
    before = len(fits())
    assert finish(spawn(*COMMAND, "--out", "run"))[0] == 0
    assert len(fits()) - before == 3
    assert matches_an_undisturbed_run("run")


def test_a_worker_that_dies_loses_nothing(spawn):
    process = held(spawn)
    os.kill(fits()[-1], signal.SIGKILL)
    Path("hold").unlink()
    assert finish(process)[0] == 0
    assert matches_an_undisturbed_run("run")


def test_a_cell_that_always_kills_its_worker_fails_alone(spawn):
    code, out, _ = finish(spawn(*COMMAND, "-f", "logged:kind=doomed", "--folds", 2, "--format", "json"))
    assert (code, [result["status"] for result in json.loads(out)["results"]]) == (1, ["ok", "failed"])


def test_a_full_disk_leaves_nothing_half_written(spawn):
    import resource

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    code, out, err = finish(spawn(*COMMAND, "--jobs", 1, "--out", "run", preexec_fn=fill))
    assert (code, "could not be saved" in err, "cannot be kept" in err, "best" in out) == (2, True, True, True)
    assert not [*Path().glob("*run*"), *Path("cache").glob("*/*")]
    code, _, err = finish(spawn(*COMMAND, "--out", "run", preexec_fn=fill))
    assert (code, "Make room" in err) == (2, True)
    assert finish(spawn(*COMMAND, "--out", "run"))[0] == 0
    assert matches_an_undisturbed_run("run")


def test_two_runs_share_a_cache_at_once(spawn):
    both = [spawn(*COMMAND, "--out", name) for name in "ab"]
    assert [finish(process)[0] for process in both] == [0, 0]
    assert matches_an_undisturbed_run("a")
    assert matches_an_undisturbed_run("b")


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "hsbench", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


@pytest.mark.parametrize("command", ["--help", "list"])
def test_help_and_list_import_nothing_heavy(command):
    assert not imported(command) & {"numpy", "pandas", "sklearn", "numba"}


def test_a_cached_run_and_a_report_import_no_scikit_learn():
    command = [
        "run",
        "-d",
        "posts.csv",
        "-f",
        "word-tfidf",
        "-f",
        "demographic-embedding:dim=8,by=handle",
        "--jobs",
        "1",
    ]
    assert "sklearn" in imported(*command, "--out", "run")
    assert not (imported(*command) | imported("report", "run", "--metric", "recall")) & {"sklearn", "numba"}


def test_a_script_needs_no_main_guard():
    Path("script.py").write_text(
        "import hsbench\nprint(len(hsbench.run('posts.csv', 'word-tfidf', jobs=2).to_frame()))"
    )
    assert subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True).stdout == "2\n"


def test_editing_a_plugins_file_or_a_module_deep_below_it_recomputes(spawn):
    plugin(LOGGED.replace('kind: str = ""', "files: tuple[pathlib.Path, ...] = (), kind: str = ''") + "import helper")
    Path("helper.py").write_text("import deep")

    def fits_after(name, content):
        Path(name).write_text(content)
        before = len(fits())
        command = [word if word != "logged" else "logged:files=list.txt" for word in COMMAND]
        assert finish(spawn(*command, "--jobs", 1))[0] == 0
        return len(fits()) - before

    Path("deep.py").touch()
    edits = [("list.txt", "a"), ("list.txt", "a"), ("list.txt", "b"), ("deep.py", "x = 1")]
    assert [fits_after(*edit) for edit in edits] == [5, 0, 5, 5]


@pytest.mark.parametrize("number", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_partial_file(spawn, number):
    def heed():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    slow = ["--epochs", 1000, "--dim", 1000, "--window", 100]
    process = spawn("embed", "train", "posts.csv", *slow, "--out", "model", preexec_fn=heed)
    until(lambda: list(Path().glob(".partial*")))
    process.send_signal(getattr(signal, number))
    assert finish(process)[0] == -getattr(signal, number)
    assert not list(Path().glob("*model"))


UNRULY = """
import atexit, ctypes
atexit.register(print, "at exit")
def act(where):
    os.write(1, b"raw"), ctypes.CDLL(None).printf(b"buffered"), os.system("echo child")
    if os.environ["EXIT"] == where:
        os._exit(0)
act("import")
def build(ctx):
    act("build")
    return FunctionTransformer(lambda posts: act("fit") or posts)
FEATURES = [hsbench.Feature("unruly", build, needs=lambda: act("needs") or ["followers"])]
"""


@pytest.mark.parametrize(
    ("where", "jobs", "code"),
    [("", 1, 0), ("", 2, 0), ("import", 1, 2), ("needs", 1, 2), ("build", 2, 1), ("fit", 1, 1), ("fit", 2, 1)],
)
def test_a_plugin_neither_spoils_the_output_nor_ends_a_run_as_done(spawn, where, jobs, code):
    command = ["run", "-d", "posts.csv", "-f", "unruly", "-f", "age", "-m", "lr", "--folds", 2, "--format", "json"]
    found, out, _ = finish(
        spawn(*command, "--plugin", plugin(UNRULY), "--jobs", jobs, env=os.environ | {"EXIT": where})
    )
    assert found == code
    assert out == "" if code == 2 else json.loads(out)["results"][0]["status"] == ("ok", "failed")[code]


def test_text_cells_run_where_no_compiled_code_can_be_kept(spawn):
    # Numba then looks for no folder but one that is not set.
    env = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "HSBENCH_CACHE_DIR": "/proc/none"}
    assert finish(spawn("run", "-d", "posts.csv", "-f", "word-tfidf", "--jobs", 1, env=env))[0] == 0
