import heapq
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hsbench
from hsbench import embeddings
from hsbench.embeddings import Batch, Donors, Embedding, Settings, skipgram
from hsbench_datasets.demo.generator import generate
from support import ROOT, quick, same_predictions, scores

KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors


def paths(counts):
    starts, steps = skipgram.huffman(counts)
    return [[divmod(int(step), 2) for step in steps[starts[word] : starts[word + 1]]] for word in range(len(counts))]


def test_the_tree_is_a_huffman_code():
    counts = np.sort(np.random.default_rng(0).zipf(1.5, 200))[::-1]
    heap, optimum = sorted(counts.tolist()), 0
    while len(heap) > 1:
        optimum += (merged := heapq.heappop(heap) + heapq.heappop(heap))
        heapq.heappush(heap, merged)
    codes = sorted("".join(str(turn) for _, turn in path) for path in paths(counts))
    assert counts @ list(map(len, paths(counts))) == optimum
    assert not any(later.startswith(code) for code, later in zip(codes, codes[1:], strict=False))  # noqa: RUF007


@pytest.mark.parametrize("copied", [0, 2])
def test_one_step_of_the_kernel_is_the_gradient(copied):
    rng, counts, dim, rate, l2 = np.random.default_rng(0), np.array([9, 7, 5, 3, 2, 1]), 10, 0.1, 0.5
    common, deviations, output = weights = tuple(skipgram.zeros(rows, dim) for rows in (6, 3, 9))
    for matrix in weights:
        matrix[:, :dim] = rng.normal(0, 0.5, (len(matrix), dim))
    output[5:] = 0
    want = [matrix.astype(float) for matrix in weights]
    # Word 2 has deviations for groups 0, 1 and 3. Its author is in 0, 3, 2 and an unknown one.
    pairs, groups = (np.array([0, 0, 0, 3, 3, 3, 3]), np.int32([0, 1, 3])), np.int32([[0, 3, 2, -1]])
    ids, reach = np.int32([1, 5, 4, 2, 0, 4, 3]), np.int32([0, 0, 0, 2, 0, 0, 0])

    summed, gradient = want[0][2] + want[1][0] + want[1][2], 0
    for context in (5, 4, 0, 4):
        for node, turn in paths(counts)[context]:
            error = rate * (turn - 1 / (1 + np.exp(-summed @ output[node])))
            gradient = gradient + error * output[node]
            want[2][node] += error * summed
    want[0][2] += gradient
    want[1][[0, 2]] = (1 - rate * l2) * want[1][[0, 2]] + gradient

    skipgram.learn(
        ids,
        np.array([0, 7]),
        reach,
        groups,
        skipgram.huffman(counts),
        pairs,
        weights,
        np.array([rate]),
        l2,
        (5, copied, 8),
        (0,),
    )
    for found, expected in zip((common, deviations, output[:5]), want, strict=True):
        np.testing.assert_allclose(found, expected[: len(found)], atol=3e-4)


def dialect(rows, effect, seed=0):
    """Posts in which `glump` is hostile from the north and `snarv` from the south or, with no effect, noisy ones."""
    rng = np.random.default_rng(seed)
    author, label = rng.integers(rows // 4, size=rows), rng.integers(2, size=rows)
    north = author % 2 == 0
    word = np.where((label == 1) == north if effect else (label == 1) ^ (rng.random(rows) < 0.25), "glump", "snarv")
    texts = [" ".join(rng.permutation([each, *(f"w{n}" for n in rng.integers(60, size=7))])) for each in word]
    return pd.DataFrame(
        {"text": texts, "label": label, "author": author, "location": np.where(north, "north", "south")}
    )


BY_LOCATION = "demographic-embedding:by=location,dim=32"


def test_a_word_whose_sense_depends_on_location_needs_the_demographic_embedding():
    ours, *controls = scores(
        quick(dialect(1500, True), [BY_LOCATION, "word2vec:dim=32+location", BY_LOCATION + ",shuffle=true"], "svm")
    )
    assert ours - max(controls) >= 0.15


def test_with_no_such_effect_it_does_not_beat_its_control():
    control, ours = (
        quick(dialect(1500, False), [BY_LOCATION + ",shuffle=true", BY_LOCATION], "svm", resamples=2000)
        .to_frame()
        .itertuples()
    )
    assert 0.6 < control.score < 0.8
    assert ours.delta <= 0 or ours.p_value >= 0.05


@pytest.fixture
def model(posts):
    settings = Settings(by=("age", "location"), dim=12, locations=3, clean="hovy")
    return embeddings.train([Batch.of(posts, settings)], settings)


def test_ages_are_split_and_rare_locations_are_unknown(model, posts):
    assert sorted(model.values["age"]) == ["35 and over", "under 35"]
    assert model.values["location"] == posts["location"].value_counts().index[:3].tolist()


def test_pooling_is_five_statistics_of_the_concatenated_vectors(model):
    posts = pd.DataFrame(
        {"text": ["zorblins glumpy unheard ferry", "unheard"], "age": [20.0, 50], "location": "Nowhere"}
    )
    words = model.words.get_indexer(["zorblins", "glumpy", "ferry"])
    parts = [model.common[words], (model.vectors(age="under 35") - model.common)[words], np.zeros((3, 12))]
    expected = [(v.min(0), v.max(0), v.mean(0), v.mean(0) + v.std(0), v.mean(0) - v.std(0)) for v in parts]
    batch = Batch.of(posts, model.settings)
    np.testing.assert_allclose(embeddings.pool(model, batch), [np.ravel(expected), np.zeros(180)], atol=1e-5)
    np.testing.assert_allclose(embeddings.pool(model, batch, True)[0], np.ravel([v.mean(0) for v in parts]), atol=1e-5)
    np.testing.assert_array_equal(
        embeddings.pool(model.only(["ferry", "glumpy", "zorblins"]), batch), embeddings.pool(model, batch)
    )


def test_the_control_gives_each_author_another_training_authors_whole_set():
    posts = pd.DataFrame({"text": "x", "author": [f"a{n % 60}" for n in range(120)], "age": np.arange(120) % 60})
    batch = Batch.of(posts.assign(gender=posts["age"] + 100), Settings(by=("age", "gender"), shuffle=True))
    given = Donors.among([batch[np.arange(40)]], 0).shuffle(batch).attributes
    assert (given["gender"] == given["age"] + 100).all()
    assert (given["age"] != posts["age"]).all()
    assert given["age"].max() < 40
    assert given["age"][:60].tolist() == given["age"][60:].tolist()
    assert not given.equals(Donors.among([batch[np.arange(40)]], 1).shuffle(batch).attributes)


def test_a_model_file_holds_no_pickle_and_comes_back_whole(model):
    model.save(Path("m.npz"))
    with np.load("m.npz", allow_pickle=False) as saved:
        assert all(saved[name].dtype != object for name in saved)
    again = Embedding.load(Path("m.npz"))
    assert (again.settings, again.bigrams, again.values) == (model.settings, model.bigrams, model.values)
    assert again.bigrams
    np.testing.assert_array_equal(again.keyed_vectors(age="under 35").vectors, model.vectors(age="under 35"))


def test_train_look_export_and_use(cli):
    posts = generate("en", 8000, 1)
    posts.to_csv("corpus.csv", index=False)
    for name in "ab":
        assert (
            "reproducible"
            in cli("embed", "train", "corpus.csv", "--by", "location", "--dim", 16, "--jobs", 1, "--out", name).err
        )
    with zipfile.ZipFile("a") as one, zipfile.ZipFile("b") as other:
        assert all(one.read(name) == other.read(name) for name in one.namelist())
    assert cli("embed", "train", "corpus.csv", "--by", "location", "--out", "a").code == 2

    shifts = cli("embed", "neighbours", "a", "--top", 2, "--format", "json").json["shifts"]
    assert {each["word"] for each in shifts} == {"glumpy", "snarvish"}
    shown = cli("embed", "neighbours", "a", "Glumpy").out
    assert all(name in shown for name in ("overall", "location=Northmere", "location=Southfen"))
    assert "Did you mean 'glumpy'" in cli("embed", "neighbours", "a", "glumpyy").err
    cli("embed", "export", "a", "--group", "location=Northmere", "--out", "north.bin")
    exported = KeyedVectors.load_word2vec_format("north.bin", binary=True)
    np.testing.assert_array_equal(exported.vectors, Embedding.load(Path("a")).vectors(location="Northmere"))
    features = [f"demographic-embedding:by={by},vectors=a" for by in ("location", "none")]
    located, plain = scores(quick("demo-en", features))
    assert located > plain
    with pytest.raises(hsbench.Error, match="no deviations by author"):
        quick(posts, "demographic-embedding:by=author,vectors=a")


@pytest.mark.parametrize("feature", ["word2vec:dim=8", "demographic-embedding:dim=8,by=location,shuffle=true"])
def test_a_corpus_is_trained_once_without_the_evaluated_posts(posts, feature):
    others = dialect(100, True)
    others["text"] += " zorblins " + posts["text"][:100]
    others.to_csv("clean.csv", index=False)
    pd.concat([others, posts[:7].assign(text=posts["text"].str.upper())[list(others)]]).to_csv("mixed.csv", index=False)
    clean, mixed = (quick(posts, f"{feature},corpus={name}.csv") for name in ("clean", "mixed"))
    assert "7 posts of the corpus" in mixed.render()
    assert same_predictions(clean.predictions(), mixed.predictions())
    files = {path: path.stat().st_mtime_ns for path in Path("cache/hsbench-files").iterdir()}
    assert "7 posts of the corpus" in quick(posts, f"{feature},corpus=mixed.csv", "svm").render()
    assert files == {path: path.stat().st_mtime_ns for path in Path("cache/hsbench-files").iterdir()}


# Gensim leaves a file with no header open.
@pytest.mark.filterwarnings("ignore:unclosed file.*glove:ResourceWarning")
def test_other_programs_vectors_are_read_whole_or_refused(model):
    keyed = model.keyed_vectors()
    for name, form in {
        "a.vec": {},
        "a.bin": {"binary": True},
        "a.txt.gz": {},
        "glove.txt": {"write_header": False},
    }.items():
        keyed.save_word2vec_format(name, **form)
        np.testing.assert_allclose(embeddings.read_vectors(Path(name), Settings()).common, model.common, rtol=1e-6)
    model.save(Path("a.npz"))
    for name in ("a.vec", "a.bin", "a.txt.gz", "a.npz"):
        for kept in (0, 3, 300, -40):
            Path(f"cut-{name}").write_bytes(Path(name).read_bytes()[:kept])
            with pytest.raises(hsbench.Error, match="truncated"):
                embeddings.read_vectors(Path(f"cut-{name}"), Settings())


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "is empty"),
        ("text,age\nsome words,3\n", "no gender column"),
        ("text,age,gender,location\n@x,3,f,y\n", "0 words"),
    ],
)
def test_a_corpus_that_cannot_be_trained_on_is_refused(cli, content, said):
    Path("c.csv").write_text(content)
    done = cli("embed", "train", "c.csv", "--out", "m")
    assert (done.code, said in done.err, [path.name for path in Path().iterdir()]) == (2, True, ["c.csv"])


def test_memory_does_not_follow_the_length_of_the_corpus():
    settings = Settings(by=("location",), dim=16, epochs=1)
    batch = Batch.of(dialect(4000, True), settings)

    def peak(batches):
        tracemalloc.start()
        embeddings.train((batch[np.arange(len(batch))] for _ in range(batches)), settings)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(1)
    assert peak(50) <= 1.3 * peak(5)


def test_a_fold_is_trained_once_for_all_the_cells_that_use_it(posts, monkeypatch):
    trainings, train = [], embeddings.train
    monkeypatch.setattr(embeddings, "train", lambda *arguments: trainings.append(1) or train(*arguments))
    feature = "demographic-embedding:dim=7"
    assert len(scores(quick(posts, [feature, "age", f"{feature},pool=mean", f"{feature}+age"], ["lr", "svm"]))) == 8
    assert len(trainings) == 5


def test_a_shuffled_model_hands_out_in_pooling_what_it_did_in_training(posts):
    settings = Settings(by=("age", "location"), dim=4, epochs=1, shuffle=True)
    batch = Batch.of(posts, settings)
    embeddings.train([batch], settings).save(Path("m"))
    model = Embedding.load(Path("m"))
    trained, pooled = (
        model.groups_of(each.shuffle(batch).attributes)
        for each in (Donors.among([batch], 0), Donors.of_groups(model.donors, 0))
    )
    # They differ only for an author who would have drawn their own attributes.
    assert (trained == pooled).all(axis=1).mean() > 0.95


def test_a_zip_and_a_fasttext_model_are_read(model):
    from gensim.models import fasttext

    model.keyed_vectors().save_word2vec_format("a.vec")
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write("a.vec", "inner/a.vec")
    np.testing.assert_allclose(embeddings.read_vectors(Path("a.zip"), Settings()).common, model.common, rtol=1e-6)
    with zipfile.ZipFile("a.zip", "a") as archive:
        archive.write("a.vec", "b.vec")
    with pytest.raises(hsbench.Error, match=r"several files: inner/a.vec, b.vec.*Unpack"):
        embeddings.read_vectors(Path("a.zip"), Settings())

    trained = fasttext.FastText([["zorblins", "are", "kind"]] * 9, vector_size=6, bucket=50, workers=1)
    fasttext.save_facebook_model(trained, "fast.bin")
    found = embeddings.read_vectors(Path("fast.bin"), Settings())
    np.testing.assert_allclose(found.common, trained.wv[found.words.tolist()], atol=1e-6)


def test_vectors_are_lowered_as_posts_are():
    Path("a.vec").write_text("3 2\nIŞIK 1 0\nİstanbul 0 1\nＢig 1 1\n", encoding="utf-8")
    assert embeddings.read_vectors(Path("a.vec"), Settings(language="tr")).words.tolist() == ["ışık", "istanbul", "big"]


def test_a_compressed_export_is_binary_if_its_name_says_so(cli, model):
    model.save(Path("m.npz"))
    assert cli("embed", "export", "m.npz", "--out", "v.bin.gz").code == 0
    np.testing.assert_array_equal(KeyedVectors.load_word2vec_format("v.bin.gz", binary=True).vectors, model.common)


def test_a_model_of_format_1_still_gets_the_words_that_it_was_trained_on():
    settings = Embedding.load(ROOT / "tests" / "formats" / "1" / "embedding.npz").settings
    posts = pd.DataFrame({"text": ["今天 ok"], **dict.fromkeys(settings.by, "x")})
    assert Batch.of(posts, settings).tokens.lists() == [["今", "天", "ok"]]
