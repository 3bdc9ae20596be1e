import ast
import os
import re
import site
import subprocess
import sys
from pathlib import Path

import pytest

import hsbench
from hsbench import testing
from support import BY_POSITION, OF_ITS_BATCH, ROOT, plugin, quick, same_predictions, scores

LENGTH = "FunctionTransformer(lambda posts: [[len(text)] for text in posts['text']])"


def feature(transform, more=""):
    return f'FEATURES = [hsbench.Feature("mine", lambda ctx: FunctionTransformer(lambda posts: {transform}){more})]'


def model(fit="pass", predict="np.asarray(X.sum(axis=1)).ravel() > 2"):
    return f"""
        class Mine:
            def fit(self, X, y):
                {fit}
            def predict(self, X):
                return {predict}
        MODELS = [hsbench.Model("mine", lambda ctx: Mine())]
    """


def dataset(table, language="en"):
    return f'DATASETS = [hsbench.Dataset("mine", lambda ctx: {table}, "{language}")]'


BREAKERS = [
    ("row-counts", feature("np.ones((100, 1))")),
    ("finite-values", feature("np.full((len(posts), 1), np.inf)")),
    ("same-seed", feature("np.random.default_rng().random((len(posts), 1))")),
    ("input-untouched", feature("posts.__setitem__('text', 'x') or np.ones((len(posts), 1))")),
    ("empty-text", feature("[[1 / len(text)] for text in posts['text']]")),
    ("missing-values", feature("posts.to_numpy()", ", needs=('followers',)")),
    (
        "unseen-authors",
        feature("[[int(author.split()[1])] for author in posts['author'].fillna('x 0')]", ", needs=('author',)"),
    ),
    ("batch-independent", feature("posts['text'].str.len().rank().to_numpy()[:, None]")),
    (
        "batch-independent",
        feature("posts", ", prepare=lambda posts: posts['text'].str.len().rank().to_numpy()[:, None]"),
    ),
    ("new-posts", BY_POSITION),
    ("new-posts", OF_ITS_BATCH),
    ("sends-to-worker", feature("[[each()] for each in posts]", ", prepare=lambda posts: [lambda: 1] * len(posts)")),
    ("builds", 'FEATURES = [hsbench.Feature("mine", lambda ctx: 1 / 0)]'),
    ("row-counts", model(predict="np.zeros(20, int)")),
    ("same-seed", model(predict="np.random.default_rng().integers(2, size=X.shape[0])")),
    ("input-untouched", model(fit="X *= 2")),
    ("batch-independent", model(predict="np.arange(X.shape[0]) % 2")),
    ("dense-input", model(fit="X.toarray()")),
    ("empty-rows", model(predict="[1 // int(row.sum() > 0) for row in X]")),
    ("builds", dataset("{'post': ['a'], 'label': [1]}")),
    ("table", dataset("{'text': ['a', 'b'], 'label': [1, 1]}")),
    ("same-twice", dataset("{'text': [os.urandom(8).hex(), 'b'], 'label': [1, 0]}")),
    ("language", dataset("{'text': ['a', 'b'], 'label': [1, 0]}", "English")),
]


@pytest.mark.parametrize(("name", "source"), BREAKERS)
def test_each_check_catches_a_plugin_that_breaks_it(cli, name, source):
    done = cli("plugin", "check", "mine", "--plugin", plugin(source), "--format", "json")
    assert done.code == 1
    assert name in [check["name"] for check in done.json["checks"] if check["status"] == "fail"]
    with pytest.raises(AssertionError, match=name):
        testing.check("mine", ["mine.py"])


def test_every_built_in_passes():
    results = [each for name in ("builtin-components", "builtin-datasets") for each in testing.run_checks(name)]
    assert [each for each in results if each.status == "fail"] == []
    assert len({each.component for each in results if each.status == "pass"}) >= 16
    for spec in (
        "char-tfidf:clean=hovy,nb=true",
        "word-tfidf:clean=unsvag",
        "demographic-embedding:shuffle=true,clean=hovy",
    ):
        testing.check(spec)


def test_a_component_can_be_checked_with_no_plugin():
    from sklearn.naive_bayes import BernoulliNB

    testing.check(hsbench.Model("bayes", lambda ctx: BernoulliNB()))
    with pytest.raises(AssertionError, match="builds"):
        testing.check(hsbench.Model("bayes", lambda ctx: BernoulliNB(wrong=1)))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("import a_missing_dependency", "a_missing_dependency"),
        ("import hsbench\n@hsbench.hookimpl\ndef hsbench_feature(): return []", "Did you mean 'hsbench_features'?"),
        ("def hsbench_features(): return []", "@hsbench.hookimpl"),
        ("import hsbench\n@hsbench.hookimpl\ndef hsbench_models(): return ['lr']", "hsbench.Model"),
    ],
)
def test_a_broken_plugin_is_listed_with_its_cause_and_stops_no_other(cli, posts, source, cause):
    Path("bad.py").write_text(source)
    assert cause in cli("list", "plugins", "--plugin", "bad.py").out
    assert scores(quick(posts, plugins=["bad.py"]))
    assert cause in cli("run", "-f", "from-bad", "--plugin", "bad.py").err


def test_two_claims_to_a_name_are_an_error_only_when_it_is_used(posts):
    rival = plugin(f'FEATURES = [hsbench.Feature("age", lambda ctx: {LENGTH})]', "rival.py")
    assert scores(quick(posts, plugins=[rival]))
    with pytest.raises(hsbench.Error, match=r"builtin-components \(hsbench .*rival.py"):
        quick(posts, "age", plugins=[rival])


def test_a_missing_library_or_a_skip_skips_only_its_cells(posts):
    source = """
        def shy(ctx):
            raise hsbench.Skip(f"not for {ctx.language}")
        FEATURES = [hsbench.Feature("shy", shy), hsbench.Feature("needy", shy, requires=("not_installed",))]
    """
    frame = quick({"data": posts, "language": "pt-BR"}, ["shy", "needy", "age"], plugins=[plugin(source)]).to_frame()
    assert frame["reason"].tolist()[:2] == ["not for pt", "needy needs not_installed, which is not installed"]
    assert frame["status"].tolist() == ["skipped", "skipped", "ok"]


def test_prepare_runs_once_without_labels_and_its_classes_reach_workers(cli, posts):
    source = """
        class Size(int):
            pass

        def prepare(ctx, posts, unit):
            print("prepared", list(posts), len(posts), unit)
            return [Size(len(text) * unit) for text in posts["text"]]

        def build(ctx, unit: int = 2, unused: bool = False):
            print("noise from a plugin")
            return FunctionTransformer(lambda sizes: [[size + np.random.rand()] for size in sizes])

        FEATURES = [hsbench.Feature("size", build, prepare=prepare)]
    """
    posts.to_csv("posts.csv", index=False)
    done = cli(
        "run",
        "-d",
        "posts.csv",
        "-f",
        "size",
        "-f",
        "size:unused=true",
        "--plugin",
        plugin(source),
        "--jobs",
        2,
        "--format",
        "json",
    )
    assert [result["status"] for result in done.json["results"]] == ["ok"] * 4
    assert re.findall("prepared.*", done.err) == ["prepared ['text'] 400 2"]
    both = (quick(posts, "size", plugins=["mine.py"], jobs=jobs, cache=False).predictions() for jobs in (1, 2))
    assert same_predictions(*both)


def test_a_feature_may_not_ask_for_the_labels(posts):
    with pytest.raises(hsbench.Error, match="label column"):
        quick(posts, "mine", plugins=[plugin(feature("posts", ", needs=('label',)"))])


def test_the_tutorials_code_runs(cli):
    tutorial = (ROOT / "docs" / "plugin-tutorial.md").read_text()
    for version in re.findall(r"```python\n(.*?)```", tutorial, re.DOTALL):
        Path("shouting.py").write_text(version)
        assert cli("plugin", "check", "shouting", "--plugin", "shouting.py").code == 0
        assert (
            cli(
                "run", "--plugin", "shouting.py", "-d", "demo-en:rows=200", "-f", "shouting:minimum=1", "--jobs", 1
            ).code
            == 0
        )
    assert "prepare" in version


def test_a_name_that_is_taken_or_unusable_is_not_scaffolded(cli):
    Path("hsbench-mine").mkdir()
    assert [cli("plugin", "new", name).code for name in ("mine", "../up", "My Plugin", "age")] == [2] * 4
    assert [path.name for path in Path().iterdir()] == ["hsbench-mine"]


def test_each_kind_of_scaffold_installs_passes_and_runs_in_a_new_environment():
    def run(*command):
        done = subprocess.run([python, "-m", *command], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    subprocess.run([sys.executable, "-m", "venv", "new"], check=True)
    python = Path("new", "Scripts" if os.name == "nt" else "bin", "python").absolute()
    # It borrows this environment's packages, so that only the plugins are installed.
    own = subprocess.check_output(
        [python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"], text=True
    ).strip()
    Path(own, "borrowed.pth").write_text(
        "".join(f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages())
    )
    kinds = ("feature", "model", "dataset")
    for kind in kinds:
        run("hsbench", "plugin", "new", f"my-{kind}", "--kind", kind)
    run("pip", "install", "--no-build-isolation", "--no-index", *(f"./hsbench-my-{kind}" for kind in kinds))
    run("pytest", *(f"hsbench-my-{kind}/tests" for kind in kinds))
    listed = run("hsbench", "list")
    for kind in kinds:
        assert re.search(rf"my-{kind} +ready +hsbench-my-{kind} 0.1.0", listed)
        assert "fail" not in run("hsbench", "plugin", "check", f"my-{kind}")
    board = run("hsbench", "run", "-d", "my-dataset", "-f", "my-feature", "-m", "my-model")
    assert re.search(r"(?s)my-dataset \(en, synthetic\).*my-feature +my-model +0\.\d+", board)


@pytest.mark.parametrize(
    ("words", "completed"),
    [("run -f char-tfidf+net", "char-tfidf+network"), ("audit wase", "waseem-hovy"), ("repr", "reproduce")],
)
def test_shell_completion(spawn, words, completed):
    asked = {
        "_HSBENCH_COMPLETE": "complete_bash",
        "COMP_WORDS": f"hsbench {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    assert spawn(env={**os.environ, **asked}).communicate()[0].split() == [completed]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_faulty_component_fails_only_its_own_cells(posts, jobs):
    source = """
        def refuse(ctx):
            raise hsbench.Error("No.")
        FEATURES = [
            hsbench.Feature("refusing", refuse),
            hsbench.Feature("unsendable", lambda ctx: FunctionTransformer(), prepare=lambda posts: [lambda: 1] * 400),
            hsbench.Feature("unsure", refuse, needs=lambda: open("absent.txt")),
        ]
    """
    board = quick(posts, ["refusing", "unsendable", "unsure", "age"], plugins=[plugin(source)], jobs=jobs)
    assert board.to_frame()["status"].tolist() == ["failed"] * 3 + ["ok"]


def test_built_ins_take_only_the_names_that_the_docs_list():
    table = (ROOT / "docs" / "plugin-api.md").read_text().partition("## Modules for plugins")[2]
    rows = (re.match(r"\| `hsbench\.(\w+)` \|(.*)", line) for line in table.splitlines())
    listed = {row[1]: set(re.findall(r"`@?(\w+)", row[2])) for row in rows if row}
    used = set()
    for folder in ("plugins/hsbench_plugins", "plugins/hsbench-sentence/src", "datasets"):
        for file in (ROOT / folder).rglob("*.py"):
            nodes, modules = list(ast.walk(ast.parse(file.read_text()))), {"hsbench": ""}
            for node in (each for each in nodes if isinstance(each, ast.ImportFrom)):
                package, _, module = node.module.partition(".")
                for name in node.names if package == "hsbench" else ():
                    if not module and name.name in listed:
                        modules[name.asname or name.name] = name.name
                    else:
                        used.add((module, name.name))
            named = (node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name))
            used |= {(modules[node.value.id], node.attr) for node in named if node.value.id in modules}
    listed[""] = set(hsbench.__all__)
    assert len(used) > 30
    assert {(module, name) for module, name in used if name not in listed.get(module, ())} == set()


def test_a_context_ignores_nothing(posts):
    source = """
        def prepare(ctx, posts):
            make = lambda: ctx.note("Counted once.") or "kept"
            ctx.cached("key", make, lambda text, path: path.write_text(text), pathlib.Path.read_text)
            return posts.fillna(0)

        def noting(ctx):
            ctx.note(f"Built for {len(ctx.classes)} classes.")
            return FunctionTransformer()

        FEATURES = [
            hsbench.Feature("noting", noting, ["lists"], prepare=prepare),
            hsbench.Feature("dropping", lambda ctx: ctx.drop("why", [1])),
            hsbench.Feature("caching", lambda ctx: ctx.cached("key", int, print, print)),
        ]
        DATASETS = [hsbench.Dataset("mine", lambda ctx: ctx.read_table("a.csv", delimiter=";"))]
    """
    for model in ("lr", "svm"):
        results = quick(posts, ["noting", "dropping", "caching"], model, plugins=[plugin(source)]).typed.results
        assert results[0].notes == ["Counted once.", "Built for 2 classes."]
    assert "ctx.drop works only in a loader" in results[1].reason
    assert "ctx.cached works only in `prepare`" in results[2].reason
    with pytest.raises(hsbench.Error, match="Unknown option 'delimiter'"):
        quick("mine", plugins=["mine.py"])


def test_light_is_short_for_what_it_meant():
    feature, model = hsbench.Feature("a", print, light=True), hsbench.Model("a", print, light=True)
    assert (feature.quick, feature.sparse, model.quick, model.read_only) == (True,) * 4
