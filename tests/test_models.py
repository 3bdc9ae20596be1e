import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import hsbench
from hsbench_plugins import models
from hsbench_plugins.fitted import products
from support import quick


def test_lr_on_a_large_sparse_matrix_is_scikit_learns_optimum(monkeypatch):
    rng = np.random.default_rng(0)
    rows = sparse.random(2000, 3000, 0.05, "csr", rng=rng) / 7
    labels = (rows @ rng.normal(size=3000) + rng.normal(0, 0.3, 2000) > 0.5).astype(int)
    passes, kernel = [], products._there_and_back
    monkeypatch.setattr(products, "_there_and_back", lambda *arrays: passes.append(1) or kernel(*arrays))
    ours = models.lr(hsbench.Context()).fit(rows, labels)
    penalty = {"alpha": 0.1} if "alpha" in ours.get_params() else {"C": 10}
    optimum = LogisticRegression(**penalty, class_weight="balanced", tol=1e-10, max_iter=5000).fit(rows, labels)
    np.testing.assert_allclose(ours.decision_function(rows), optimum.decision_function(rows), atol=0.05)
    assert passes, "scikit-learn no longer takes the quick path"


def test_no_built_in_warns(posts):
    features = [
        "char-tfidf",
        "word-tfidf+gender+age+location",
        "network+activity+profile",
        "demographic-embedding:dim=16",
    ]
    results = quick(posts, features, ["lr", "svm", "majority", "lr:c=1000,balanced=false"]).record["results"]
    assert [(result["status"], result["notes"]) for result in results] == [("ok", [])] * 16


def test_the_majority_model_scores_the_majority_line(posts):
    record = quick(posts, models="majority").record
    assert record["results"][0]["score"] == pytest.approx(record["datasets"][0]["majority"])
    assert record["results"][0]["metrics"]["auc"] == 0.5
