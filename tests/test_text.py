import pickle
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from hsbench import Range, bigrams, text
from hsbench.readers.terms import Phrases, Terms
from hsbench.tokens import Tokens
from hsbench_plugins.fitted import ngrams
from hsbench_plugins.fitted.weighting import BigramTfidf, Tfidf
from support import CASES, quick, scores


@pytest.mark.parametrize(
    ("post", "mode", "cleaned"),
    [
        ("RT @some_one: Ｂig &amp;amp; #Bad https://t.co/x f*ck 🙂", "tweet", "big & bad f*ck 🙂"),
        ("art starts at me@home q&notes awww.so", "tweet", "art starts at me@home q&notes awww.so"),
        ("'@friend hello", "tweet", "hello"),
        ("The Zorblins :) are a #menace! 🙂", "unsvag", "zorblins menace"),
        ("Room 101, costs $4.50!", "hovy", "room 0 costs 0"),
        ("Keep\n  @THIS", "none", "Keep @THIS"),
    ],
)
def test_cleaning(post, mode, cleaned):
    assert text.clean([post], mode, "en") == [cleaned]


@pytest.mark.parametrize("mode", ["tweet", "unsvag", "hovy", "none"])
def test_numbered_words_stay_distinct(mode):
    assert text.clean(["10 39 7"], mode, "en", numbered=True) == ["10 39 7"]


@pytest.mark.parametrize(
    ("post", "language", "words"),
    [
        ("नमस्ते दुनिया", "hi", ["नमस्ते", "दुनिया"]),
        ("مَرْحَبًا بِكُم", "ar", ["مَرْحَبًا", "بِكُم"]),
        ("IŞIK İstanbul'da", "tr", ["ışık", "istanbul'da"]),
        (unicodedata.normalize("NFD", "Não, ação!"), "pt", ["não", "ação"]),
        ("so👩‍👩‍👧👍🏽 🇧🇷 f*ck", "en", ["so", "👩‍👩‍👧", "👍🏽", "🇧🇷", "f*ck"]),
        ("你好ok", "zh", ["你好", "ok"]),
    ],
)
def test_every_script_survives_tokenising(post, language, words):
    assert Tokens.of(text.clean([post], "tweet", language)).lists() == [
        [unicodedata.normalize("NFKC", word) for word in words]
    ]


def test_chinese_works_with_character_ngrams():
    rng = np.random.default_rng(0)
    rows = [
        ("".join(rng.choice(list("天地山水风云日月"), 12)) + ("善良", "可恶")[row % 2], row % 2) for row in range(100)
    ]
    assert scores(quick(pd.DataFrame(rows, columns=["text", "label"]), "char-tfidf")) > [0.95]


def in_order(transformer, matrix):
    names = transformer.get_feature_names_out()
    return sorted(names), matrix.toarray()[:, np.argsort(names)]


@given(
    posts=st.lists(st.text("ab é🙂", max_size=14), min_size=4, max_size=10),
    low=st.integers(1, 3),
    more=st.integers(0, 3),
    min_df=st.integers(1, 2),
    flags=st.tuples(st.booleans(), st.booleans(), st.booleans()),
    seed=st.integers(0, 9),
)
def test_a_folds_matrix_is_that_of_tfidfvectorizer_on_its_training_rows(posts, low, more, min_df, flags, seed):
    characters, sublinear, idf = flags
    posts = np.array(text.clean(["ab ab ab ab", "ab ab ab ab", *posts], "none"), object)
    order = np.r_[0, 1, 2 + np.random.default_rng(seed).permutation(len(posts) - 2)]
    train, test = order[:-2], order[-2:]
    symbols = ngrams.symbols_of(posts, characters)
    counts = ngrams.count(symbols, Range(1, 7), min_df, characters)
    ours = Tfidf(Range(low, low + more), min_df, sublinear, idf, False).fit(counts[train])
    unit = {"analyzer": "char"} if characters else {"tokenizer": text.words, "token_pattern": None}
    theirs = TfidfVectorizer(ngram_range=(low, low + more), min_df=min_df, sublinear_tf=sublinear, use_idf=idf, **unit)
    theirs.fit(posts[train])
    for rows in (train, test):
        names, matrix = in_order(ours, ours.transform(counts[rows]))
        assert names == list(theirs.get_feature_names_out())
        np.testing.assert_allclose(matrix, theirs.transform(posts[rows]).toarray(), atol=1e-12)
        apart = ngrams.count(ngrams.symbols_of(posts[rows], characters), Range(low, low + more), min_df, characters)
        for fitted in (ours, pickle.loads(pickle.dumps(ours))):
            assert np.array_equal(in_order(fitted, fitted.transform(apart))[1], matrix)


def test_naive_bayes_weights_are_the_log_count_ratios():
    counts = ngrams.count(Tokens.of(["x y", "x", "y z", "y"]), Range(1, 1), 1, False)
    fitted = Tfidf(Range(1, 1), 1, False, False, True).fit(counts, np.array([1, 1, 0, 0]))
    np.testing.assert_allclose(fitted.weights_, np.abs(np.log([3 / 1, 2 / 3, 1 / 2])))


def test_bigrams_are_learned_and_joined_from_the_left():
    tokens = Tokens.of([f"w{n} new town x{n}" for n in range(6)] + ["", "town new"])
    assert bigrams.learn([tokens]) == ["new_town"]
    joined = bigrams.join(Tokens.of(["a a a b", "", "a", "a new town"]), ["a_a", "new_town"])
    assert joined.lists() == [["a_a", "a", "b"], [], ["a"], ["a", "new_town"]]


def test_the_bigrams_of_hovy_come_from_training_rows_alone():
    texts = [f"w{n} new town x{n}" for n in range(6)] + ["old mill", "mill old"] + ["old mill new town"] * 30
    posts = ngrams.Uncounted(Tokens.of(texts), characters=False)
    fitted = BigramTfidf(Tfidf(Range(1, 1), 2, False, False, False))
    train = fitted.fit_transform(posts[np.arange(8)])
    test = fitted.transform(posts[np.arange(8, 38)])
    assert list(fitted.get_feature_names_out()) == ["mill", "new_town", "old"]
    assert train.shape == (8, 3)
    np.testing.assert_allclose(test.toarray(), 3**-0.5)


@pytest.mark.parametrize(
    ("post", "words"),
    [
        ("วันนี้แมวทำงาน", ["วัน", "นี้", "แมว", "ทำงาน"]),
        ("今日は天気がいい", ["今日", "は", "天気", "が", "いい"]),
        ("今天天气很好ok", ["今天", "天气", "很好", "ok"]),
    ],
)
def test_unspaced_scripts_are_broken_into_words(post, words):
    assert text.words(text.clean([post])[0]) == [unicodedata.normalize("NFKC", word) for word in words]


def test_words_find_the_hate_in_thai():
    assert scores(quick(f"{CASES}/text/thai.csv:language=th", models="svm")) > [0.9]


@pytest.mark.parametrize(
    ("post", "cleaned"),
    [
        ("@小卓你们卓布族快点离开这里", "小卓你们卓布族快点离开这里"),
        ("@taroゾブ族はここから出ていけ", "ゾブ族はここから出ていけ"),
        ("看http://example.invalid/a卓布族快点离开", "看 卓布族快点离开"),
        ("你好@taro再见", "你好 再见"),
        ("回复@小卓：快点离开", "回复 :快点离开"),
        ("@小卓 快点离开", "快点离开"),
        ("@taro님은 가라", "님은 가라"),
        ("ดูwww.example.invalidไล่ชาวซอร์บลิง", "ดู ไล่ชาวซอร์บลิง"),
        ("https://example.invalid/a🙂 @joão_1 @Зорб hi", "🙂 hi"),
    ],
)
def test_a_mention_or_address_ends_where_its_own_characters_do(post, cleaned):
    assert text.clean([post]) == [cleaned]


@pytest.mark.parametrize(("term", "post"), [("卓布", "你们卓布族快点离开"), ("ซอร์บลิง", "ไล่ชาวซอร์บลิงเล่น")])
def test_a_term_is_found_wherever_a_dictionary_breaks_the_post(term, post):
    assert Terms(Phrases([term])).find(post) == [term]
