"""What a saved run holds, and what still works with it."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import hsbench
from hsbench.storage.paths import without_folders
from hsbench_datasets.demo.generator import generate
from support import CASES, ROOT, plugin, quick


def content(folder):
    tables = "".join(pd.read_parquet(file).to_csv() for file in Path(folder).glob("*.parquet"))
    return json.dumps(json.loads(Path(folder, "run.json").read_text()), ensure_ascii=False) + tables


WITH_PATH = """
def build(ctx, path: str = "words.txt", more: tuple[pathlib.Path, ...] = ()):
    words = pathlib.Path(path).read_text().split()
    return FunctionTransformer(lambda posts: [[sum(word in post for word in words)] for post in posts["text"]])
FEATURES = [hsbench.Feature("listed", build)]
"""


def test_no_folder_is_named_and_the_files_are_still_found(cli, posts, tmp_path):
    home = tmp_path / "project" / "zq person" / "secret"
    home.mkdir(parents=True)
    posts.to_csv(home / "posts.csv", index=False, sep=";")
    generate("en", 200, 1).to_csv(home / "corpus.csv", index=False)
    (home / "words.txt").write_text("away")
    features = [
        f"demographic-embedding:dim=4,corpus={home}/corpus.csv:sep=comma",
        {"name": "listed", "path": f"{home}/words.txt", "more": [home / "words.txt"]},
        f"listed:path={home}/absent.txt",
    ]
    board = quick(home / "posts.csv", features, plugins=[plugin(WITH_PATH)], out="project/runs/first")
    assert board.to_frame()["status"].tolist() == ["ok", "ok", "failed"]
    assert not any(name in content("project/runs/first") for name in ("zq", "person", "secret", tmp_path.name))
    for cell in (features[0], "listed:path=words.txt,more=words.txt"):
        assert "Heaviest features" in cli("explain", "project/runs/first", cell, "--plugin", "mine.py").out
    Path("project").rename("moved")
    assert "female" in cli("report", "moved/runs/first", "--by", "gender").out


def test_two_files_of_one_name_stay_two_rows(posts, tmp_path):
    for name in "ab":
        Path(name).mkdir()
        Path(name, "words.txt").write_text(name)
    board = quick(posts, [f"listed:path={tmp_path}/{name}/words.txt" for name in "ab"], plugins=[plugin(WITH_PATH)])
    assert board.to_frame()["features"].tolist() == ["listed:path=words.txt", "listed:path=words.txt #2"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a:corpus=~/data/c.txt,by=age/gender+b:vectors=../v.vec", "a:corpus=c.txt,by=age/gender+b:vectors=v.vec"),
        ("a:corpus=/x/c.txt+b:by=age/gender", "a:corpus=c.txt+b:by=age/gender"),
        ("no file '/home/zq person/a b.txt' or data/c.txt", "no file 'a b.txt' or c.txt"),
        ("a:vectors=priv/zq person/v.vec,by=age/gender+b:corpus=c.txt", "a:vectors=v.vec,by=age/gender+b:corpus=c.txt"),
        (r"cannot open C:\Users\zq\a.txt", "cannot open a.txt"),
        ("/home/zq/a.txt: see https://example.invalid/a/b", "a.txt: see https://example.invalid/a/b"),
        ("model=org/name, 1/2 of it", "model=org/name, 1/2 of it"),
    ],
)
def test_a_private_path_is_cut_down_to_its_name(text, kept):
    assert without_folders(text) == kept


@pytest.mark.parametrize("how", ["raise hsbench.Skip({})", "ctx.note({})", "raise RuntimeError({})"])
@pytest.mark.parametrize(
    "quoted",
    ["posts.text[3]", "posts.text[3][:18]", "posts.text[5][2:9]", "'@' + posts.author[3].upper()", "posts.email[3]"],
)
def test_a_plugins_words_quote_no_post_and_no_name(posts, how, quoted):
    posts.loc[3, "text"], posts.loc[5, "text"] = "Qzorblins qwander qround all night", "你们卓布族快点离开这里"
    posts["author"], posts["email"] = "qname" + posts["author"], "qmail" + posts["author"] + "@example.invalid"
    source = f"""
        def prepare(ctx, posts):
            {how.format(f"'cannot read ' + {quoted} + ' here'")}
            return np.ones((len(posts), 1))
        NEEDS = ["text", "author", "email"]
        FEATURES = [hsbench.Feature("loud", lambda ctx: FunctionTransformer(), NEEDS, prepare=prepare)]
    """
    quick(posts, ["loud", "age"], plugins=[plugin(source)], out="run")
    assert "cannot read " in content("run")
    assert not any(secret in content("run").lower() for secret in ("qzor", "qwan", "qname", "qmail", "卓布"))


PRIVATE_IDS = {
    "names": lambda posts: [f"zqfan_{n}" for n in posts.index],
    "addresses": lambda posts: [f"https://example.invalid/zq{n}/status/{900 + n}" for n in posts.index],
    "numbered posts of users": lambda posts: [f"{7_000_000 + n // 4}_{n}" for n in posts.index],
    "authors' numbers": lambda posts: 7_000_000 + pd.factorize(posts["author"])[0],
}


@pytest.mark.parametrize("kind", PRIVATE_IDS)
def test_ids_that_may_name_someone_are_not_saved_and_come_back_with_the_data(cli, posts, kind):
    posts["id"], posts.loc[0, "text"] = PRIVATE_IDS[kind](posts), "[removed]"
    posts.to_csv("posts.csv", index=False)
    own = quick("posts.csv", out="run").predictions()
    assert not any(mark in content("run") for mark in ("zq", "7000001"))
    assert own["id"].str.match("zq|https|7000").all()

    assert cli("report", "run", "--export-folds", "folds.csv", "--by", "gender").code == 0
    folds = pd.read_csv("folds.csv", dtype=str).query("role == 'test'")
    assert folds["id"].tolist() == own["id"].tolist()
    worst = cli("explain", "run", "--format", "json").json["cells"][0]["false_positives"][0]
    assert worst["id"] == own["id"][own.query("label == 0")["score"].idxmax()]
    own[["id", "prediction"]].to_csv("outside.csv", index=False)
    assert cli("compare", "run", "outside.csv", "lr", "--format", "json").json["delta"] == 0

    Path("posts.csv").unlink()
    assert "row-1" in cli("report", "run", "--export-folds", "rows.csv").err
    assert set(pd.read_csv("rows.csv")["id"]) == {f"row-{n}" for n in range(2, 401)}


def test_the_names_in_an_id_column_are_not_saved():
    quick(CASES / "leaks/ids-are-names.csv", out="run")
    assert not re.search(r"\bu\d", content("run"))


@pytest.mark.parametrize("form", ["{}", "post-{}", "{:032x}"])
def test_ids_that_name_nobody_are_saved(posts, form):
    posts["id"] = [form.format(10**17 + 7 * n) for n in posts.index]
    quick(posts, out="run")
    assert set(hsbench.load_run("run").predictions()["id"]) == set(posts["id"])


def keys(value, path=()):
    for key, item in (
        value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
    ):
        yield (*path, key)
        yield from keys(item, (*path, key))


def test_a_run_that_lacks_any_key_opens_or_gets_a_message(cli, saved):
    whole, refused = (saved / "run.json").read_text(), set()
    for *way, last in keys(json.loads(whole)):
        part = record = json.loads(whole)
        for key in way:
            part = part[key]
        del part[last]
        (saved / "run.json").write_text(json.dumps(record))
        if (
            cli("report", saved, "--by", "gender", "--format", "markdown", "--cell", "char-tfidf@lr").code
            + cli("report", saved).code
        ):
            refused.add(last)
    assert refused >= {"format", "options", "score", "folds", "hash", "metric"}


@pytest.mark.parametrize("file", ["predictions.parquet", "folds.parquet"])
@pytest.mark.parametrize("change", [{"seed": 1}, {"folds": 3}])
def test_another_runs_file_gets_a_message(cli, saved, file, change):
    hsbench.run("posts.csv", ["word-tfidf", "char-tfidf", "word-tfidf+network"], resamples=100, out="other", **change)
    shutil.copy(Path("other", file), saved)
    assert f"The {file} in" in cli("report", saved).err


@pytest.mark.parametrize(
    "spelling",
    [
        "char-tfidf:n=1-5",
        "char-tfidf:Min_DF=2,sublinear=yes",
        " char-tfidf ",
        "network:only=followers/friends + word-tfidf",
    ],
)
def test_a_baseline_is_spelt_as_for_run(cli, saved, spelling):
    baseline = cli("report", saved, "--baseline", spelling, "--format", "json").json["options"]["baseline"]
    assert baseline == ("char-tfidf" if "char" in spelling else "word-tfidf+network")


@pytest.mark.parametrize("run", sorted((ROOT / "tests/formats/1/runs").iterdir()), ids=lambda run: run.name)
def test_runs_of_format_1_slice_and_explain_on_files_that_now_load_otherwise(cli, run):
    saved = json.loads((run / "run.json").read_text())
    plugins = ["--plugin", ROOT / "tests/formats/1/listed.py"]
    (sliced,) = cli("report", run, "--by", "label", "--format", "json").json["slices"]
    assert sum(group["size"] for group in sliced["groups"]) == saved["datasets"][0]["rows"]
    (explained,) = cli("explain", run, "--format", "json", *plugins).json["cells"]
    assert explained["flagged"] == sum(saved["results"][0]["confusion"][key] for key in ("tp", "fp"))
    assert cli("report", run, "--out", "again").code == cli("report", "again", "--by", "label").code == 0


def test_a_run_of_format_1_still_notices_an_edited_text(cli):
    shutil.copytree(ROOT / "tests/formats/1", "old")
    Path("old/posts.csv").write_text(Path("old/posts.csv").read_text().replace("school", "market"))
    assert "has changed" in cli("report", "old/run", "--by", "gender").err


def test_files_of_format_2_open_whole(cli):
    stored = ROOT / "tests/formats/2"
    saved, board = json.loads((stored / "run/run.json").read_text()), hsbench.load_run(stored / "run")
    for old, new in zip(saved["results"], board.record["results"], strict=True):
        assert {name: new[name] for name in old} == old
    assert board.predictions().groupby("dataset")["class_scores"].count().to_dict() == {"plain": 0, "posts": 180}
    rescored = hsbench.load_run(stored / "run", resamples=200).typed.results
    assert [each.score for each in rescored] == pytest.approx([each["score"] for each in saved["results"]])
    assert board.fit("posts@lr").classes_.tolist() == ["hate", "neither", "rude"]
    assert "side=north" in cli("embed", "neighbours", stored / "embedding.npz", "w1ni").out


def test_verdicts_and_outside_rows_of_format_2_open_whole(cli):
    stored = ROOT / "tests/formats/2/verdicts"
    saved, opened = json.loads((stored / "run.json").read_text()), hsbench.load_run(stored).record
    for key in ("results", "effects", "overall", "inputs"):
        assert saved[key]
        for old, new in zip(saved[key], opened[key], strict=True):
            assert {name: new[name] for name in old if name != "path"} == {
                name: old[name] for name in old if name != "path"
            }
    assert cli("report", stored, "--paper", "paper").code == 0
