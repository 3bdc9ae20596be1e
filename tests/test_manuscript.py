import hashlib
import re
import shutil
import subprocess
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from sklearn.naive_bayes import BernoulliNB

import hsbench
from support import ROOT, VIEWS, of_classes, plugin, quick, with_views

LEXICON = """
from helpers import column
WORDS = (pathlib.Path(__file__).parent / "words.txt").read_text().split()

def listed(ctx, more: pathlib.Path | None = None):
    words = set(WORDS + (more.read_text().split() if more else []))
    return FunctionTransformer(lambda posts: column([len(words & set(post.split())) for post in posts["text"]]))

def noisy(ctx):
    return FunctionTransformer(lambda posts: np.random.default_rng(ctx.seed).normal(size=(len(posts), 2)))

FEATURES = [
    hsbench.Feature("listed", listed, title="a word list", bibtex="@misc{holm1979, title={Lists}, year=2020}"),
    hsbench.Feature("noisy", noisy),
]
"""
needs_latex = pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("bibtex")), reason="needs LaTeX")


def compiled(folder):
    for command in ["pdflatex -halt-on-error", "bibtex", "pdflatex -halt-on-error", "pdflatex -halt-on-error"]:
        done = subprocess.run([*command.split(), "main"], cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, done.stdout.decode(errors="replace")
    log = Path(folder, "main.log").read_text(errors="replace")
    assert not re.findall(r"There were undefined|Float too large|Overfull \\hbox \(\d\d+\..*", log)


def paper(result, folder="paper"):
    return {path.name: path.read_text(errors="replace") for path in result.paper(folder).iterdir() if path.is_file()}


@pytest.fixture
def study():
    """Two private files of one name, and a plugin with a module and a word list beside it."""
    for folder in ("secret-en", "secret-de", "code"):
        Path(folder).mkdir()
    for seed, folder in enumerate(("secret-en", "secret-de")):
        posts = with_views(seed, 200).rename(columns={"label": "verdict"})
        posts.assign(
            text=posts["text"] + posts["verdict"].map({0: "", 1: " zorb"})[::2].reindex(posts.index).fillna("")
        ).to_csv(f"{folder}/posts.csv", index=False)
    Path("code/helpers.py").write_text("import numpy\ncolumn = lambda values: numpy.array(values, float)[:, None]\n")
    Path("code/words.txt").write_text("w1ni w2ni")
    Path("secret-en/more.txt").write_text("zorb")
    return {
        "datasets": [f"secret-{code}/posts.csv:label=verdict,language={code},as={code}-forum" for code in ("en", "de")],
        "features": ["word-tfidf:n=1", "word-tfidf:n=1+listed:more=secret-en/more.txt", "noisy"],
        "plugins": [plugin(LEXICON, "code/mine.py")],
    }


@pytest.mark.parametrize(
    "options",
    [
        {"ablate": True, "seed": 3, "folds": 3, "baseline": "noisy"},
        {"split": "holdout", "test_size": 0.4, "metric": "auc"},
        {"split": "holdout", "repeats": 1, "tune": True, "space": ["lr:c=0.1/1"], "train_sizes": "0.5/1"},
        {"test_on": ["demo-pt:rows=200,as=other"], "group_by": "none"},
    ],
)
def test_the_experiment_gives_the_same_scores_from_another_folder(cli, study, options, monkeypatch):
    first = quick(**study, **options, out="run").record
    assert cli("report", "run", "--paper", "paper").code == 0
    everything = "".join(path.read_text(errors="replace") for path in Path("paper").rglob("*.*"))
    assert not re.search(f"secret-|w3ni|zorb|{re.escape(str(Path.cwd()))}", everything)

    own = {hashlib.sha256(path.read_bytes()).hexdigest(): path for path in Path().glob("[sc]*/*.[ct][sx][vt]")}
    needed = re.findall(r"^#   (\w{64})  (\S+\.(?:csv|txt))", Path("paper/experiment.toml").read_text(), re.MULTILINE)
    assert len(needed) == 4
    sent = Path(shutil.move("paper", "elsewhere")).absolute()
    for hash, name in needed:
        (sent / name).parent.mkdir(exist_ok=True)
        shutil.move(own[hash], sent / name)
    shutil.rmtree("code")
    monkeypatch.chdir("secret-de")
    again = cli("run", sent / "experiment.toml", "--no-cache", "--jobs", 1, "--format", "json").json
    for key in ("features", "model", "status", "score", "ci", "p_adjusted", "seeds"):
        assert [each[key] for each in again["results"]] == [each[key] for each in first["results"]]
    assert again["overall"] == first["overall"]


def test_a_plugin_is_handed_over_only_as_it_ran(cli, study):
    quick(**study, out="run")
    shutil.copytree("code", "kept")
    Path("code/helpers.py").write_text("raise SystemExit")
    done = cli("report", "run", "--paper", "paper")
    assert (done.code, "beside it, has changed" in done.err, Path("paper").exists()) == (2, True, False)
    assert cli("report", "run", "--paper", "paper", "--plugin", "kept/mine.py").code == 0
    assert Path("paper/helpers.py").read_text() == Path("kept/helpers.py").read_text()
    assert "never overwrites" in cli("report", "run", "--paper", "kept").err


def test_the_methods_state_what_this_run_did_and_cite_it(study, posts):
    written = paper(quick(**study))
    methods, keys = written["methods.tex"], re.findall(r"@\w+\{([^,]+),", written["references.bib"])
    cited = {key for each in re.findall(r"\\cite(?:p|alp)\{(.*?)\}", methods) for key in each.split(",")}
    assert sorted(keys) == sorted(cited) and {"dror2017", "holm1979", "holm1979x", "cox1958"} <= cited
    assert all(part in methods for part in ("5-fold", "a word list", "Authors are not known", "5 seeds", "seed 0"))
    assert not re.search("tune|hold out|No author|support vector|Labels:|Columns:| is hate|dropping", methods)

    posts.loc[:4, "text"] = ""
    written = paper(quick(posts, "char-tfidf:nb=true", "svm", split="holdout", max_per_author=3), "other")
    methods = written["methods.tex"]
    assert all(part in methods for part in (r"30\%", "no text: 5", "at most 3 posts", "No author is", "wang2012"))
    assert not re.search("fold|Holm|permutation|Over datasets|depend on the seed", methods)


def test_the_table_holds_the_runs_gains_and_stars():
    datasets = [
        {"data": with_views(n, x=0.5, y=3 - n), "as": f"d{n}", "language": code}
        for n, code in enumerate(["en", "ko", "de"])
    ]
    result = quick(datasets, ["x", "y"], plugins=[plugin(VIEWS)], resamples=2000)
    (found,), table = result.overall(), paper(result)["results.tex"]
    heading, baseline, row = (line.split("&")[1:] for line in table.splitlines() if "&" in line)
    assert [re.match(r" (\w+)", each)[1] for each in heading[:4]] == ["en", "ko", "de", "Overall"]
    assert baseline[0].startswith(f" {result.to_frame()['score'][0]:.3f}".replace("0.", "."))
    for cell, each in zip(row, [*found.gains, found], strict=False):
        assert float(re.match(r"[^\\]+", cell)[0].replace("$", "")) == round(each.delta, 3)
        assert cell.count("*") == sum(each.p_adjusted < level for level in (0.05, 0.01, 0.001))
    assert r"\label{tab:results}" in table


def test_requirements_pin_what_ran_and_fetch_no_namesake():
    source = "import hypothesis\n" + VIEWS
    lines = paper(quick(with_views(0, x=1), "x", plugins=[plugin(source)]))["requirements.txt"].splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    assert {"scikit-learn", "pyarrow", "hypothesis"} <= pins.keys() and "hsbench" not in pins
    assert all(metadata.version(name) == version for name, version in pins.items())
    assert f"#   hsbench=={hsbench.__version__}" in lines


def test_what_no_file_can_repeat_is_named(posts):
    experiment = paper(quick(posts, models=["lr", BernoulliNB()]))["experiment.toml"]
    assert tomllib.loads(experiment)["models"] == ["lr"]
    assert "is left out: it was a Python object" in experiment and "posts was a DataFrame" in experiment


@needs_latex
def test_a_paper_of_many_datasets_and_strange_names_compiles():
    names = ["a_b%&#$~^\\input{x}", "中文论坛", "Ząb ş ð", *(f"a-long-dataset-{number}" for number in range(11))]
    datasets = [{"data": with_views(n, 100, x=0.5, y=1, z=2), "as": name} for n, name in enumerate(names)]
    features = ["x", "y", "x+y+z+word-tfidf:n=1-2,min-df=1,sublinear=false", "gender"]
    quick(datasets, features, ["lr", "svm"], plugins=[plugin(VIEWS)], ablate=True, folds=2, resamples=100).paper(
        "paper"
    )
    compiled("paper")
    figure = Path("paper/gains.pdf").read_bytes()
    assert (
        figure.startswith(b"%PDF")
        and b"/Image" not in figure.replace(b"/ImageB /ImageC /ImageI", b"")
        and b"/Type3" not in figure
    )


@needs_latex
def test_a_paper_of_one_dataset_or_an_old_run_compiles(cli, saved):
    for number, folder in enumerate([saved, ROOT / "tests/formats/1/run"]):
        assert cli("report", folder, "--paper", f"paper{number}").code == 0
        compiled(f"paper{number}")
    assert "hsbench==0.1.0" in Path("paper1/requirements.txt").read_text()


@needs_latex
def test_every_built_in_citation_compiles():
    Path("paper").mkdir()
    Path("paper/references.bib").write_text(
        "\n".join(
            {
                entry: 0
                for path in ROOT.glob("[dhp]*/**/citations.bib")
                for entry in path.read_text().strip().split("\n\n")
            }
        )
    )
    Path("paper/main.tex").write_text(
        r"\documentclass{article}\usepackage{natbib}\begin{document}\sloppy\nocite{*}\bibliographystyle{plainnat}\bibliography{references}\end{document}"
    )
    compiled("paper")
    assert "Warning" not in Path("paper/main.blg").read_text()
    assert Path("paper/main.bbl").read_text().count(r"\bibitem") > 30


def test_the_methods_give_tuned_values_as_tuned_and_the_users_own_classes():
    of_classes().to_csv("posts.csv", index=False)
    result = quick("posts.csv:positive=rude,negative=neither,sample=300", "word-tfidf:n=1", tune=True, folds=2)
    methods = paper(result)["methods.tex"].replace(r"\allowbreak{}", "")
    assert all(part in methods for part in ("0.3/1/3/10/30/100", "n=1-1", "positive=rude", "stratified random sample"))
    assert "c=10" not in methods


def test_tuned_values_name_no_folder():
    source = """
    def listed(ctx, words: str = "a"):
        return FunctionTransformer()
    FEATURES = [hsbench.Feature("listed", listed, ["x"], space={"words": ("a", "/secret/lists/b.txt")}, steady=True)]
    """
    result = quick(with_views(0, x=1), "listed", plugins=[plugin(source)], tune=True, folds=2, out="run")
    assert result.typed.methods["listed"].space == {"words": "a/b.txt"}
    assert "secret" not in Path("run/run.json").read_text()
