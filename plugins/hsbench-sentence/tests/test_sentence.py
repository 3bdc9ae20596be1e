import hsbench_sentence
import numpy as np
import pandas as pd
import pytest

import hsbench
import hsbench.testing


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HSBENCH_CACHE_DIR", str(tmp_path))


def test_it_keeps_the_plugin_contract():
    hsbench.testing.check("sentence")


def test_each_row_gets_its_own_posts_vector():
    texts = ["a much longer post about the weather", "short", "one in between", "short"]
    found = hsbench_sentence.embed(
        hsbench.PrepareContext(), pd.DataFrame({"text": texts}), hsbench_sentence.DEFAULT_MODEL, "none"
    )
    np.testing.assert_allclose(
        found, hsbench_sentence._encoder(hsbench_sentence.DEFAULT_MODEL).encode(texts), atol=2e-3
    )


def test_each_post_is_embedded_once_for_all_folds_cells_and_later_runs(monkeypatch):
    name = hsbench_sentence.DEFAULT_MODEL
    encoder, seen = hsbench_sentence._encoder(name, hsbench_sentence._weights(name)), []
    encode = encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda texts, **options: seen.extend(texts) or encode(texts, **options))
    for model in ("lr", "svm"):
        hsbench_sentence._vectors.cache_clear()
        board = hsbench.run("demo-en:rows=200", ["sentence", "sentence+char-tfidf"], model, jobs=1)
        assert board.to_frame()["status"].tolist() == ["ok", "ok"]
    assert len(seen) == len(set(seen)) == 200


def test_it_carries_over_to_another_language():
    board = hsbench.run(
        "demo-en:rows=600", ["word-tfidf", "sentence"], "svm", test_on="demo-de:rows=600", metric="auc", jobs=1
    )
    words, sentences = board.to_frame()["score"]
    assert sentences > max(words, 0.6)


def test_numbered_text_is_skipped():
    with pytest.raises(hsbench.Skip):
        hsbench_sentence.sentence(hsbench.Context(numbered=True))


def test_other_weights_in_the_same_folder_are_not_served_from_the_cache(tmp_path_factory):
    from sentence_transformers import SentenceTransformer

    model, folder = SentenceTransformer(hsbench_sentence.DEFAULT_MODEL), str(tmp_path_factory.mktemp("model"))

    def scores():
        model.save(folder)
        return hsbench.run("demo-en:rows=60", {"name": "sentence", "model": folder}, "lr", jobs=1).predictions()[
            "score"
        ]

    before = scores()
    next(model.parameters()).data.neg_()
    assert not np.allclose(before, scores())
