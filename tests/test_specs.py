from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hsbench
from hsbench.specs.syntax import Spec, parse, parse_joined
from support import load, quick, same_predictions

NAMES = {"a", "b", "word2vec"}
keys = st.from_regex(r"[a-z][a-z-]{0,5}", fullmatch=True)
values = st.text("abz 019/\\:,.+-()[]é", max_size=12).map(str.strip)


@given(st.from_regex(r"[A-Za-z][\w .\\/:()-]{0,15}[a-z]", fullmatch=True), st.dictionaries(keys, values, max_size=4))
def test_a_spec_is_read_back_as_it_was_written(name, options):
    assert parse(str(Spec(name, options))) == Spec(name, options)


@given(st.text(max_size=25))
def test_any_text_parses_or_gets_a_message(text):
    try:
        assert all(spec.name or spec.options for spec in parse_joined(text, NAMES))
    except hsbench.Error as error:
        assert error.hint


def test_a_path_keeps_its_drive_spaces_brackets_and_commas():
    found = parse(r"C:\my data [2]\a,b.csv:text=Tweet, body,positive=racism/sexism")
    assert found == Spec(r"C:\my data [2]\a,b.csv", {"text": "Tweet, body", "positive": "racism/sexism"})


def test_a_plus_in_a_value_joins_only_before_a_feature():
    assert parse_joined("word2vec:vectors=c++/x+y.vec+a:n=1", NAMES) == [
        Spec("word2vec", {"vectors": "c++/x+y.vec"}),
        Spec("a", {"n": "1"}),
    ]


def test_the_order_of_a_set_and_its_spelled_defaults_do_not_matter(posts):
    board = quick(posts, ["network+word-tfidf", "word-tfidf:n=1-2+network"])
    assert board.to_frame()["features"].tolist() == ["network+word-tfidf"]
    assert same_predictions(board.predictions(), quick(posts, "word-tfidf+network", cache=False).predictions())


def test_a_mapping_stands_for_a_spec(posts):
    mapped = quick(
        {"data": posts, "as": "mine"}, [[{"name": "word-tfidf", "n": "1-1"}, "age"]], {"name": "svm", "c": 1}
    )
    assert mapped.to_frame().loc[0, ["dataset", "features", "model"]].tolist() == [
        "mine",
        "word-tfidf:n=1-1+age",
        "svm:c=1",
    ]


def test_a_file_may_have_an_awkward_name(posts):
    posts.to_csv("my posts (v2) [x]+y.CSV", index=False)
    assert (
        load(Path("my posts (v2) [x]+y.CSV")).name
        == load("my posts (v2) [x]+y.CSV:language=en").name
        == "my posts (v2) [x]+y"
    )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("-f char-tfdif", "Did you mean 'char-tfidf'?"),
        ("-d demo-eng", "Did you mean 'demo-en'?"),
        ("-m svn", "Did you mean 'svm'?"),
        ("-f char-tfidf:m=2", "n, min-df, sublinear, idf, nb, clean"),
        ("-f char-tfidf:n=5-1", "rising range"),
        ("-f char-tfidf:n=1-500", "from 1 to 12"),
        ("-f char-tfidf:clean=all", "tweet, unsvag, hovy, none"),
        ("-f network:only=likes", "followers, friends"),
        ("-f char-tfidf+", "lacks a feature's name"),
        ("-f age+age", "twice"),
        ("-m svm:0.3", "name:key=value"),
        ("-m svm:c=nan", "a number"),
        ("-m svm:c=0", "from 1e-06"),
        ("-d demo-en -d demo-en", "as="),
        ("-d absent.csv", "There is no file"),
        ("-d ~$posts.xlsx", "There is no file"),
        ("--folds 1", "from 2 to"),
        ("--resamples 99999999999", "1,000,000"),
        ("--space svm:c=1/2", "Add --tune"),
        ("-d hatecheck-xx", "hatecheck-"),
        ("-d demo-en --split official", "no official split"),
        ("-d demo-en -f demographic-embedding:vectors=absent.npz", "There is no file"),
    ],
)
def test_bad_usage_exits_with_2_and_the_way_out(cli, arguments, said):
    done = cli("run", *arguments.split())
    assert (done.code, done.out) == (2, "")
    assert said in done.err


def test_too_many_cells_are_refused_before_any_data_is_read():
    with pytest.raises(hsbench.Error, match="limit is 10,000"):
        hsbench.run(
            ["racism-gold"], [f"word-tfidf:min-df={n}" for n in range(1, 102)], [f"lr:c={c}" for c in range(1, 101)]
        )


def test_an_experiment_file_holds_every_option_and_its_paths_start_beside_it(cli, posts):
    Path("study").mkdir()
    posts.to_csv("study/posts.csv", index=False)
    Path("study/e.toml").write_text(
        'version = 1\ndatasets = [{file = "posts.csv", language = "en"}]\n'
        'features = ["word-tfidf", ["word-tfidf", "age"]]\n'
        'models = "svm"\nfolds = 3\ngroup-by = "text"\nresamples = 200\n'
        'out = "result"\nformat = "json"\nno-cache = true\n'
    )
    record = cli("run", "study/e.toml", "--folds", 4).json
    assert (record["options"]["folds"], record["datasets"][0]["grouped_by"], len(record["results"])) == (4, "text", 2)
    assert Path("study/result/run.json").exists()
    assert not Path("cache").exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("fold = 3", "Did you mean 'folds'?"),
        ("folds = 'many'", "whole number"),
        ("folds = ", "TOML"),
        ("version = 9", "Upgrade"),
    ],
)
def test_a_bad_experiment_file_is_refused(cli, text, said):
    Path("e.toml").write_text(text)
    done = cli("run", "e.toml")
    assert done.code == 2
    assert said in done.err
