"""Datasets in several files: folders, zips, joins and a file for each post."""

import json
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import hsbench
from support import CASES, invented, load, plugin, quick

POSTS = pd.DataFrame({"id": range(1000, 1060), "text": invented(60, 8), "label": [1, 0, 0] * 20})
PARTS = {"train": POSTS[:36], "dev": POSTS[36:48], "test": POSTS[48:]}
SPLIT = ["train"] * 36 + ["dev"] * 12 + ["test"] * 12


def save(table, name, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(name, index=False, sep="\t" if name.endswith("tsv") else ",", **options)


def in_parts(name="data/{}.csv", change=lambda split, table: table, **options):
    for split, table in PARTS.items():
        save(change(split, table), name.format(split), **options)


def zipped(folder="data"):
    shutil.make_archive("packed", "zip", ".", folder)
    shutil.rmtree(folder)
    return "packed.zip"


def is_the_clean_file(spec):
    posts = hsbench.load(spec)
    return posts[["text", "label"]].to_dict("list") == POSTS[["text", "label"]].to_dict("list")


@pytest.mark.parametrize("pack", [str, zipped])
@pytest.mark.parametrize("name", ["data/{}.csv", "data/v1/Task_{}.tsv", "data/{}/posts.csv", "data/{}set.csv.gz"])
def test_parts_make_one_dataset_with_its_split(pack, name):
    in_parts(
        name, lambda split, table: table.rename(columns=str.upper)[["LABEL", "TEXT", "ID"]] if split == "dev" else table
    )
    for other in ("README.txt", "LICENSE", ".hidden.csv", "__MACOSX/._train.csv", "paper.pdf"):
        Path("data", other).parent.mkdir(exist_ok=True)
        Path("data", other).write_text("not, posts\n")
    assert is_the_clean_file(spec := pack("data"))
    assert hsbench.load(spec)["split"].tolist() == SPLIT
    assert quick(spec, split="official").typed.protocols[0].tested == {"hate": 4, "other": 8}


@pytest.mark.parametrize("files", ["a/train.csv/a/dev.csv/a/test.csv", "a/*.csv", "A/t*n.csv/a/dev.*/a/TEST.csv"])
def test_files_picks_by_name_or_glob(files):
    in_parts("data/a/{}.csv"), in_parts("data/b/{}.csv", lambda _, table: table.assign(label=0))
    assert is_the_clean_file(f"data:files={files}")
    with pytest.raises(hsbench.Error, match=r"several files called train.csv"):
        load("data:files=train.csv")
    with pytest.raises(hsbench.Error, match=r"files=valid.csv matches no file.*a/train.csv"):
        load("data:files=valid.csv")


def test_parts_whose_columns_differ_are_named():
    in_parts(change=lambda split, table: table.drop(columns="label") if split == "test" else table)
    with pytest.raises(hsbench.Error, match=r"columns differ.*test.csv: id, text.*data:files=FILE"):
        load("data")
    with pytest.raises(hsbench.Error, match=r"differ in their columns: test.csv has no label"):
        load("data:files=*.csv")
    assert len(load("data:files=train.csv/dev.csv").table) == 48
    in_parts(change=lambda split, table: table.rename(columns={"text": "tweet"}) if split == "test" else table)
    with pytest.raises(hsbench.Error, match=r"differ in their columns: test.csv has no text"):
        load("data:files=*.csv")


@pytest.mark.parametrize(("name", "said"), [("all.csv", "one may hold the others"), ("train.tsv", "several formats")])
def test_a_file_that_may_repeat_the_others_is_not_taken_silently(name, said):
    in_parts(), save(POSTS, f"data/{name}")
    with pytest.raises(hsbench.Error, match=said):
        load("data")


def test_a_fault_names_its_file_and_line():
    in_parts(change=lambda split, table: table.assign(followers="lots" if split == "dev" else 3))
    with pytest.raises(hsbench.Error, match=r"Line 2 \(dev.csv\) of data"):
        load("data")


def test_a_zip_past_the_limit_or_damaged_is_refused():
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("train.csv", "text,label\n" + "a,1\n" * 5_000_000)
    with pytest.raises(hsbench.Error, match="unpacks to over 200 times its size"):
        load("a.zip")
    Path("a.zip").write_bytes(Path("a.zip").read_bytes()[:500])
    with pytest.raises(hsbench.Error, match="cannot be read as a zip"):
        load("a.zip")


def test_a_zip_writes_nothing_outside_its_scratch_folder(tmp_path):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr(f"{tmp_path}/outside.csv", POSTS.to_csv(index=False))
    assert is_the_clean_file("a.zip")
    assert not Path("outside.csv").exists()


def test_the_joined_case(cli):
    posts = load(f"{CASES}/layouts/texts.tsv:join=labels.csv")
    assert (len(posts.table), posts.labels.sum()) == (60, 20)


JOINS = {
    "by id, in another order": (POSTS[["id", "text"]], POSTS[["label", "id"]][::-1], True),
    "by a shared heading": (
        POSTS[["id", "text"]].rename(columns={"id": "rev_id"}),
        POSTS[["id", "label"]].rename(columns={"id": "Rev ID"})[::-1],
        True,
    ),
    "the texts to the labels": (POSTS[["id", "label"]], POSTS[["id", "text"]][::-1], False),
    "line by line": (POSTS[["text"]], POSTS[["label"]], True),
    "line by line, with no header": (POSTS[["id", "text"]], POSTS[["label"]], False),
}


@pytest.mark.parametrize("name", JOINS)
def test_a_join(name):
    posts, other, header = JOINS[name]
    save(posts, "data/posts.tsv"), save(other, "data/other.csv", header=header)
    assert is_the_clean_file("data/posts.tsv:join=data/other.csv")
    assert is_the_clean_file({"data": posts, "join": "data/other.csv"})
    assert is_the_clean_file({"data": posts, "join": other})
    assert is_the_clean_file("data:join=other.csv")
    assert is_the_clean_file(f"{zipped()}:join=other.csv")


def test_lines_stay_aligned_past_a_blank_one():
    for split, table in PARTS.items():
        Path("data").mkdir(exist_ok=True)
        Path(f"data/{split}_text.txt").write_text("\n" + "".join(f"{post}\n" for post in table["text"]))
        Path(f"data/{split}_labels.txt").write_text("1\n" + "".join(f"{label}\n" for label in table["label"]))
    assert is_the_clean_file("data:join=*_labels.txt")
    assert load("data:join=*_labels.txt").dropped == {"no text": {"hate": 3, "other": 0}}
    Path("data/dev_labels.txt").write_text("1\n0\n")
    with pytest.raises(hsbench.Error, match=r"data has 13 and \S+ has 2 in dev"):
        load("data:join=*_labels.txt")


def test_missing_and_repeated_ids_are_named():
    save(POSTS[["id", "text"]][:57], "posts.csv"), save(POSTS[["id", "label"]][2:], "labels.csv")
    with pytest.raises(
        hsbench.Error, match=r"labels.csv lacks 2 .*1000.*posts.csv lacks 3 .*join=\S*labels.csv,unmatched=drop"
    ):
        load("posts.csv:join=labels.csv")
    posts = load("posts.csv:join=labels.csv,unmatched=drop")
    assert (len(posts.table), {reason: sum(each.values()) for reason, each in posts.dropped.items()}) == (
        55,
        {"no label": 2, "no post with its id": 3},
    )
    save(POSTS[["id", "label"]].iloc[[0, *range(57)]], "labels.csv")
    with pytest.raises(hsbench.Error, match=r"labels.csv repeats 1 of its ids \(1000\)"):
        load("posts.csv:join=labels.csv")


def test_joined_rows_may_be_votes():
    votes = pd.concat(POSTS[["id"]].assign(label=POSTS["label"] ^ (rater == 2), worker_id=rater) for rater in range(3))
    save(POSTS[["id", "text"]], "posts.csv"), save(votes, "votes.csv")
    assert is_the_clean_file("posts.csv:join=votes.csv")


@pytest.mark.parametrize(
    "spec", ["data/about.csv:texts=data/all", "data/about.csv:texts=all", "data:texts=all", "packed.zip:texts=all"]
)
def test_a_file_for_each_post(spec):
    save(POSTS[["id", "label"]].rename(columns={"id": "file_id"}), "data/about.csv")
    Path("data/all").mkdir()
    for post in POSTS.itertuples():
        Path(f"data/all/{post.id}.txt").write_text(post.text + "\n")
    shutil.make_archive("packed", "zip", ".", "data")
    assert is_the_clean_file(spec)
    with pytest.raises(hsbench.Error, match=r"data:texts=all$"):
        load("data")
    Path("data/all/1003.txt").unlink()
    with pytest.raises(hsbench.Error, match=r"no file for 1 ids .*1003"):
        load("data:texts=all")


def test_a_saved_run_reloads_its_files_and_names_no_folder(cli):
    save(POSTS[["id", "text"]], "private/posts.csv"), save(POSTS[["id", "label"]], "private/labels.csv")
    Path("private/study.toml").write_text(
        'datasets = [{ file = "posts.csv", join = "labels.csv", sample = 45 }]\nseed = 4\n'
    )
    assert cli("run", "private/study.toml", "-f", "word-tfidf", "--out", "run").code == 0
    assert "private" not in Path("run/run.json").read_text()
    assert cli("explain", "run").code == 0
    assert (
        "never overwritten"
        in cli("predict", "run", "best", "private/posts.csv", "--out", "private/labels.csv", "--force").err
    )


def test_posts_keyed_by_id_with_tokens_and_votes_as_objects():
    def post(row):
        said = ["hatespeech" if row.label else "normal"] * 2 + ["offensive"]
        said = ["hatespeech", "normal", "offensive"] if row.Index == 60 else said
        annotators = [{"label": label, "annotator_id": n, "target": ["Zorblins"]} for n, label in enumerate(said)]
        return {"annotators": annotators, "rationales": [[0, 1]], "post_tokens": row.text.split()}

    rows = pd.concat([POSTS, POSTS[:1].assign(id=7, text="no two raters agree on this")], ignore_index=True)
    Path("a.json").write_text(json.dumps({f"{row.id}_gab": post(row) for row in rows.itertuples()}))
    with pytest.raises(hsbench.Error, match=r"a.json:votes=annotators.label$"):
        load("a.json")
    assert is_the_clean_file("a.json:votes=annotators.label")
    posts = load("a.json:votes=annotators.label")
    assert (posts.table["id"][0], posts.dropped["tied votes"]["unlabelled"]) == ("1000_gab", 1)


def test_a_separator_in_an_unquoted_post():
    posts = load(f"{CASES}/layouts/bar-in-post.txt:text=1,label=2,quotes=false")
    assert (len(posts.table), posts.labels.sum(), posts.table["text"][30][-8:]) == (60, 20, "out | so")


def test_layouts_that_cannot_work_say_why():
    with pytest.raises(hsbench.Error, match="ARFF"):
        load(CASES / "layouts/weka.arff")
    with pytest.raises(hsbench.Error, match="has no test rows"):
        quick(CASES / "layouts/train-only.csv", split="official")
    same = CASES / "layouts/same-as-test.csv"
    with pytest.raises(hsbench.Error, match=r"^Every training post of same-as-test is also a test post"):
        quick(same, test_on=f"{same}:as=again")


def test_a_sample_is_stratified_seeded_and_counted():
    one, again, other = (quick({"data": POSTS, "sample": 30}, seed=seed) for seed in (0, 0, 1))
    dataset = one.typed.datasets[0]
    assert (dataset.classes, dataset.dropped) == (
        {"other": 20, "hate": 10},
        {"not in the sample": {"hate": 10, "other": 20}},
    )
    ids = [set(each.predictions()["id"]) for each in (one, again, other)]
    assert set(hsbench.load({"data": POSTS, "sample": 30})["id"]) == ids[0] == ids[1] != ids[2]


def test_a_group_column_may_hold_other_posts_ids():
    posts = load({"data": POSTS.assign(parent_id=[None, 1000, 1001] + [None] * 57), "group": "parent_id"})
    assert (len(set(posts.groups[:3])), len(set(posts.groups))) == (1, 58)


def test_a_suite_names_several_datasets_and_hands_on_its_options(cli):
    source = plugin('DATASETS = [hsbench.Suite("both", ["demo-en:rows=200", "demo-pt:rows=300"])]')
    board = quick("both:sample=150", plugins=[source])
    assert [(each.name, each.rows) for each in board.typed.datasets] == [("demo-en", 150), ("demo-pt", 150)]
    assert quick("demo-de:rows=200", test_on="both", plugins=[source]).typed.options.test_on == ["demo-en", "demo-pt"]
    assert cli("fetch", "both", "--plugin", source).err.count("is ready") == 2
    listed = cli("list", "datasets", "--plugin", source, "--format", "json").json["suites"]
    assert [(each["name"], each["status"], len(each["datasets"])) for each in listed] == [
        ("multilingual", "to fetch", 11),
        ("both", "ready", 2),
    ]
    assert "is a suite" in cli("audit", "multilingual").err


def test_a_loader_reaches_the_same_steps():
    in_parts("raw/{}.csv", lambda _, table: table.assign(a=table["label"], b=table["label"], c=1).drop(columns="label"))
    source = 'DATASETS = [hsbench.Dataset("mine", lambda ctx: ctx.read_dataset("raw", votes=["a", "b", "c"]))]'
    ours, theirs = hsbench.load("mine", [plugin(source)]), hsbench.load("raw:votes=a/b/c")
    pd.testing.assert_frame_equal(ours, theirs)
    assert ours["agreement"].round(2).tolist() == [1, 0.67, 0.67] * 20


def test_rows_are_never_paired_against_a_column_that_both_hold():
    posts, labels = POSTS[["id", "text"]], POSTS[::-1]
    for other in (
        labels[["id", "label"]].rename(columns={"id": "key"}),
        labels[["text", "label"]],
        labels.set_index("id")["label"],
        labels[["label"]],
    ):
        assert is_the_clean_file({"data": posts, "join": other})
        assert is_the_clean_file({"data": posts.set_index("id") if other.index.name else posts, "join": other})


@pytest.mark.parametrize("header", [True, False])
def test_a_join_fills_in_the_labels_of_a_test_part(header):
    named = POSTS.rename(columns={"label": "subtask_a"}).assign(subtask_b="x")
    save(named[:48], "data/olid-v1.tsv"), save(named[48:][["id", "text"]], "data/testset.tsv")
    save(named[48:][["id", "subtask_a"]][::-1], "data/gold.csv", header=header)
    spec = "data:files=*.tsv,join=gold.csv,label=subtask_a"
    assert is_the_clean_file(spec)
    assert hsbench.load(spec)["split"].tolist() == ["train"] * 48 + ["test"] * 12


def test_parts_that_spell_their_labels_differently_are_refused():
    in_parts(
        change=lambda split, table: (
            table.assign(label=table["label"].map({0: "none", 1: "hate"})) if split == "test" else table
        )
    )
    with pytest.raises(hsbench.Error, match=r"share no label.*test.csv has hate, none"):
        load("data:positive=hate")
