"""The published datasets, where HSBENCH_DATA_DIR holds them."""

import numpy as np
import pytest

from hsbench.protocols import schemes
from hsbench.specs.options import Options
from support import load, quick, scores

pytestmark = pytest.mark.usefixtures("real_data")

# The rows and hateful rows of the published files.
SIZES = {
    "fortuna": (5668, 1228),
    "fortuna:labels=binary": (5670, 1788),
    "ross": (469, 154),
    "ross:positive=both": (469, 54),
    "davidson": (24783, 1430),
    "germeval2018": (8541, 2890),
    "tweeteval-hate": (12970, 5462),
    "mayda": (10224, 2336),
    "huang-en": (25363, 12168),
    "huang-es": (4926, 1952),
    "huang-it": (5778, 1129),
    "huang-pl": (10919, 977),
    "huang-pt": (1898, 385),
    "hatecheck-en": (3728, 2563),
    "hatecheck-de": (3645, 2550),
    "hatecheck-pt": (3691, 2581),
    "waseem-hovy": (16907, 5348),
    "cold": (37480, 18041),
    "beep": (8367, 2033),
    "ibrohim": (13169, 5561),
    "mlma-en": (5647, 1278),
    "mlma-fr": (4014, 399),
    "mlma-ar": (3353, 755),
    "ruhsold": (10013, 4664),
    "mold": (2499, 876),
    "edos": (20000, 4854),
    "gahd": (10996, 4666),
}
# The same files as a user's own.
RAW = {
    "cold": "cold:files=*.csv,label=label",
    "beep": "beep:text=comments,label=hate,positive=hate",
    "ibrohim": "ibrohim:encoding=cp1252,label=HS",
    **{
        f"mlma-{language}": f"mlma/hate_speech_mlma.zip:files={language}_dataset.csv,label=sentiment,positive=hateful"
        for language in ("en", "fr", "ar")
    },
    "ruhsold": "ruhsold:text=1,label=2,positive=0",
    "mold": "mold:positive=offensive",
    "edos": "edos:label=label_sexist,positive=sexist",
    "gahd": "gahd:group=contrastive_gahd_id",
    "davidson": "davidson:label=class,positive=0",
    "tweeteval-hate": "tweeteval-hate:files=*_text.txt,join=*_labels.txt",
}


@pytest.mark.parametrize("name", SIZES)
def test_every_published_row_is_kept_or_counted(name):
    posts = load(name)
    lost = [sum(counts[kind] for counts in posts.dropped.values()) for kind in ("hate", "other")]
    assert (len(posts.table) + sum(lost), posts.labels.sum() + lost[0]) == SIZES[name]


@pytest.mark.parametrize("name", ["mayda", "davidson", "fortuna", "germeval2018", "waseem-hovy"])
def test_real_posts_saved_as_csv_load_as_they_were(name):
    table = load(name).to_frame()
    for separator, columns in ((",", list(table)), (";", ["label", "text"]), ("\t", ["text", "label"])):
        table[columns].to_csv("posts.csv", sep=separator, index=False)
        again = load("posts.csv").to_frame()
        assert again["text"].str.split().tolist() == table["text"].str.split().tolist()
        assert again["label"].equals(table["label"])


@pytest.mark.parametrize("name", RAW)
def test_the_published_files_load_by_options_alone(real_data, name):
    ours, theirs = load(name), load(f"{real_data}/{RAW[name]}")
    assert theirs.table["text"].tolist() == ours.table["text"].tolist()
    assert (theirs.labels.tolist(), theirs.groups.tolist()) == (ours.labels.tolist(), ours.groups.tolist())
    assert theirs.has("split") == ours.has("split")


def test_gahds_pairs_stay_together():
    posts = load("gahd")
    groups, twins = dict(zip(posts.table["id"], posts.groups, strict=True)), posts.table["contrastive_gahd_id"]
    pairs = [(groups[one], groups[two]) for one, two in zip(posts.table["id"], twins, strict=True) if two in groups]
    assert len(pairs) > 1280
    assert all(one == two for one, two in pairs)


def test_ibrohims_escapes_are_decoded():
    assert not load("ibrohim").table["text"].str.contains(r"\\xf0|\\n").any()


def test_fortunas_cut_retweets_are_kept_out_of_training():
    posts = load("fortuna")
    openings = np.array([post[:60] if len(post) >= 60 else row for row, post in enumerate(posts.cleaned)], str)
    folds = schemes.within(posts, Options()).folds
    assert sum(np.isin(openings[fold.test], openings[fold.train]).sum() for fold in folds) <= 2


def test_hatechecks_templates_do_not_chain():
    assert np.bincount(load("hatecheck-en").groups).max() <= 30


def test_maydas_authors_and_counts_are_recovered():
    table = load("mayda").table
    assert table["author"].nunique() == 8346
    assert table[["followers", "friends", "statuses", "favourites"]].notna().all(axis=None)


def test_character_ngrams_reach_the_known_scores():
    fortuna, ross = scores(quick(["fortuna", "ross"], "char-tfidf"))
    assert fortuna >= 0.79
    assert ross >= 0.65


def test_waseem_hovy_falls_apart_under_the_defaults():
    default = quick("waseem-hovy", ["char-tfidf", "word-tfidf"], resamples=2000)
    assert scores(default)[0] < 0.62
    assert sorted(default.to_frame()["standing"]) == ["best", "inconclusive"]
    assert "hsbench audit waseem-hovy" in default.render()
    assert scores(quick("waseem-hovy", "char-tfidf", max_per_author=50)) == pytest.approx([0.75], abs=0.02)


def audit(cli, name):
    done = cli("audit", name, "--format", "json", "--jobs", 1)
    return done.code, {check["name"]: check for check in done.json["checks"]}


def test_the_audit_finds_waseem_hovys_authors(cli):
    code, checks = audit(cli, "waseem-hovy")
    leakage = checks["author-leakage"]
    assert (code, checks["author-concentration"]["status"], leakage["status"]) == (1, "fail", "fail")
    found = [leakage[key] for key in ("random_split", "author_split", "author_only")]
    assert found == pytest.approx([0.82, 0.56, 0.69], abs=0.03)


def test_the_audit_passes_maydas_authors_and_finds_tweetevals_overlap(cli):
    _, checks = audit(cli, "mayda")
    assert checks["author-concentration"]["status"] == checks["author-leakage"]["status"] == "pass"
    overlap = audit(cli, "tweeteval-hate")[1]["split-overlap"]
    assert overlap["status"] == "fail"
    assert overlap["rows"] >= 231
    assert overlap["conflicting"] >= 90


def test_a_test_suite_is_sliced_worst_first_and_never_trained_on(cli):
    assert cli("run", "-d", "hatecheck-en").code == 2
    assert (
        cli("run", "-d", "davidson", "--test-on", "hatecheck-en", "-f", "word-tfidf", "-m", "svm", "--out", "run").code
        == 0
    )
    for sliced in cli("report", "run", "--by", "functionality", "--by", "target_ident", "--format", "json").json[
        "slices"
    ]:
        accuracies = [group["score"] for group in sliced["groups"]]
        assert (sliced["metric"], sum(group["size"] for group in sliced["groups"])) == ("accuracy", 3728)
        assert accuracies == sorted(accuracies)


def test_the_recipe_reaches_its_scores():
    recipe = "char-tfidf:nb=true+word-tfidf:n=1", "svm:c=0.1"
    means = np.mean([scores(quick(["fortuna", "ross"], *recipe, seed=seed)) for seed in range(5)], axis=0)
    assert means == pytest.approx([0.805, 0.688], abs=0.003)
    assert scores(quick("germeval2018", *recipe, split="official"))[0] >= 0.72


@pytest.mark.parametrize("name", ["huang-es", "davidson"])
def test_the_kernel_with_no_groups_scores_as_gensim_does(name):
    gensim, kernel = scores(quick(name, ["word2vec", "demographic-embedding:by=none"]))
    assert kernel == pytest.approx(gensim, abs=0.02)


def test_unsvag2018_is_reproduced(cli):
    rows = cli("reproduce", "unsvag2018", "--format", "json", "--resamples", 200).json["rows"]
    measured = {(row["dataset"], row["row"]): row["measured"] for row in rows if row["table"] == 5}
    assert measured["waseem-hovy", "n-grams"] == pytest.approx(0.83, abs=0.02)
    assert measured["waseem-hovy", "n-grams + network"] == pytest.approx(0.84, abs=0.02)
    assert measured["fortuna", "n-grams"] and measured["ross", "n-grams"]
    assert measured["waseem-hovy", "n-grams + gender"] is None
