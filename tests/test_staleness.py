"""A cached result is reused only while all that it depended on is unchanged."""

import importlib
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from support import CASES, plugin, quick, scores

COUNT = """
def counting(read):
    return FunctionTransformer(lambda posts: [[sum(w in read() for w in t.split())] for t in posts["text"]])
"""
HERE = "pathlib.Path(__file__).with_name"
READERS = {
    "in each fit": f"""
words = lambda: {HERE}('words.txt').read_text().split()
FEATURES = [hsbench.Feature('lex', lambda ctx: counting(words))]""",
    "once a process": f"""
from functools import cache
words = cache(lambda: {HERE}('words.txt').read_text().split())
FEATURES = [hsbench.Feature('lex', lambda ctx: counting(words))]""",
    "by a string parameter": """
def build(ctx, path='words.txt'):
    words = np.loadtxt(path, str, ndmin=1).tolist()
    return counting(lambda: words)
FEATURES = [hsbench.Feature('lex', build)]""",
    "inside ctx.cached": """
def prepare(ctx, posts):
    make = lambda: np.array(counting(lambda: pathlib.Path('words.txt').read_text().split()).transform(posts))
    return ctx.cached(list(posts['text']), make, lambda rows, path: np.savetxt(path, rows), np.loadtxt)
FEATURES = [hsbench.Feature('lex', lambda ctx: FunctionTransformer(), prepare=prepare)]""",
    "in a module beside it": """
from lib.lists import WORDS
FEATURES = [hsbench.Feature('lex', lambda ctx: counting(lambda: WORDS))]""",
    "as it declares": """
import pyarrow as pa
def build(ctx):
    with pa.OSFile('words.txt') as file:
        words = file.read().decode().split()
    return counting(lambda: words)
FEATURES = [hsbench.Feature('lex', build, depends=[pathlib.Path('words.txt')])]""",
}


@pytest.fixture(autouse=True)
def study(private_folders):
    shutil.copytree(CASES / "cache", ".", dirs_exist_ok=True)
    Path("lib").mkdir()
    Path("lib/lists.py").write_text("from pathlib import Path\nWORDS = Path('words.txt').read_text().split()")


@pytest.fixture
def run(cli):
    def once(name="mine.py", jobs=1):
        done = cli(
            "run", "-d", "posts.csv", "--plugin", name, "-f", "lex", "-m", "svm", "--jobs", jobs, "--format", "json"
        )
        return round(done.json["results"][0]["score"], 2), "5 of 5 fits come from the cache" in done.err

    return once


def edit(words="zorblings quennish"):
    Path("words.txt").write_text(words)


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("way", ["at import", *READERS])
def test_a_file_that_a_plugin_reads_is_part_of_the_key(run, way, jobs):
    name = plugin(COUNT + READERS[way]) if way in READERS else "lexicon.py"
    assert [run(name, jobs), run(name, jobs)] == [(0.47, False), (0.47, True)]
    edit()
    assert [run(name, jobs), run(name, jobs)] == [(0.84, False), (0.84, True)]


def test_a_relative_name_means_another_file_in_another_folder(run, monkeypatch):
    name = Path(plugin(COUNT + READERS["by a string parameter"])).absolute()
    assert run(name, 2) == (0.47, False)
    monkeypatch.chdir(shutil.copytree(CASES / "cache", "other"))
    edit()
    assert run(name, 2) == (0.84, False)


@pytest.mark.parametrize(
    "extra", ["filter(pathlib.Path.exists, [pathlib.Path('lib/more.txt')])", "pathlib.Path('lib').glob('*.txt')"]
)
def test_a_file_that_appears_is_noticed(run, extra):
    plugin(
        COUNT
        + f"words = lambda: ' '.join(['balo', *(each.read_text() for each in ({extra}))]).split()\n"
        + "FEATURES = [hsbench.Feature('lex', lambda ctx: counting(words))]"
    )
    assert [run(), run()] == [(0.47, False), (0.47, True)]
    Path("lib/more.txt").write_text("zorblings quennish")
    assert run()[0] > 0.7


def test_a_setting_in_the_environment_is_part_of_the_key(run, monkeypatch):
    plugin(COUNT + "FEATURES = [hsbench.Feature('lex', lambda ctx: counting(lambda: os.environ['WORDS'].split()))]")
    for words, expected in (("balo", (0.47, False)), ("zorblings quennish", (0.84, False)), ("balo", (0.47, True))):
        monkeypatch.setenv("WORDS", words)
        assert run(jobs=2) == expected


def test_a_plugin_that_reads_out_of_sight_is_not_cached_and_the_user_is_told(cli, run):
    with closing(sqlite3.connect("words.db")) as base:
        base.executescript("create table t (w); insert into t values ('balo')")
    plugin(
        COUNT
        + """
import sqlite3
base = sqlite3.connect('words.db')
WORDS = [word for word, in base.execute('select w from t')]
base.close()
FEATURES = [hsbench.Feature('lex', lambda ctx: counting(lambda: WORDS))]"""
    )
    assert [run(), run()] == [(0.47, False)] * 2
    assert (
        "cannot see what sqlite3 reads"
        in cli("run", "-d", "posts.csv", "--plugin", "mine.py", "-f", "lex", "--jobs", 1).err
    )


def test_a_notebook_runs_the_module_beside_a_plugin_as_it_is_on_disk(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("wordlist.py").write_text("WORDS = ['balo']")
    importlib.import_module("wordlist")
    Path("wordlist.py").write_text("WORDS = ['zorblings', 'quennish']")
    plugin(COUNT + "import wordlist\nFEATURES = [hsbench.Feature('lex', lambda ctx: counting(lambda: wordlist.WORDS))]")
    assert scores(quick("posts.csv", "lex", "svm", plugins=["mine.py"])) == pytest.approx([0.84], abs=0.005)
    assert sys.modules.pop("wordlist").WORDS == ["balo"]


@pytest.mark.parametrize("first", ["import installed", "score()"])
def test_a_notebook_stores_no_result_of_installed_code_that_was_edited_since(first):
    Path("site/installed-1.dist-info").mkdir(parents=True)
    Path("site/installed-1.dist-info/METADATA").write_text("Name: installed\nVersion: 1\n")
    Path("site/installed-1.dist-info/entry_points.txt").write_text("[hsbench]\ninstalled = installed\n")
    plugin(COUNT + "FEATURES = [hsbench.Feature('lex', lambda ctx: counting(lambda: ['balo']))]", "site/installed.py")

    def notebook(*cells):
        score = "score = lambda: round(hsbench.run('posts.csv', 'lex', 'svm', jobs=1).to_frame()['score'][0], 2)"
        command = [sys.executable, "-c", "\n".join(["import hsbench, pathlib", score, *cells, "print(score())"])]
        return subprocess.check_output(command, env=os.environ | {"PYTHONPATH": "site"}, text=True).strip()

    change = (
        "f = pathlib.Path('site/installed.py'); f.write_text(f.read_text().replace('balo', \"zorblings', 'quennish\"))"
    )
    assert [notebook(first, change), notebook()] == ["0.47", "0.84"]


def test_two_plugins_each_import_their_own_neighbour(cli):
    for folder, words in (("a", ["balo"]), ("b", ["zorblings", "quennish"])):
        Path(folder).mkdir()
        Path(folder, "helper.py").write_text(f"WORDS = {words}")
        source = "def build(ctx):\n    import helper\n    return counting(lambda: helper.WORDS)\n"
        source += f"FEATURES = [hsbench.Feature('{folder}', build)]"
        plugin(COUNT + source, f"{folder}/mine.py")
    board = quick("posts.csv", ["a", "b"], "svm", plugins=["a/mine.py", "b/mine.py"], jobs=2)
    assert scores(board) == pytest.approx([0.47, 0.84], abs=0.005)


@pytest.mark.parametrize("read", ["pd.read_parquet('words.parquet')['word'][0]", "os.environ['MY' + 'WORD']"])
def test_calls_that_read_out_of_sight_are_not_cached(run, monkeypatch, read):
    pd.DataFrame({"word": ["balo"]}).to_parquet("words.parquet")
    monkeypatch.setenv("MYWORD", "balo")
    plugin(
        COUNT + f"import pandas as pd\nW = [{read}]\nFEATURES = [hsbench.Feature('lex', lambda _: counting(W.copy))]"
    )
    assert [run(), run()] == [(0.47, False)] * 2


def test_a_plugin_installed_just_before_python_starts_does_not_look_edited():
    script = "import time; from hsbench.plugin.registry import _process_start; print(_process_start(), time.time())"
    installed = time.time()
    start, now = map(float, subprocess.check_output([sys.executable, "-c", script]).split())
    # The system counts a process's start in hundredths of a second.
    assert installed - 0.05 < start < now
