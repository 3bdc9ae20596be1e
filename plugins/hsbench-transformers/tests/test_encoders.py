import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import hsbench
import hsbench.testing

SMALLEST = "sentence-transformers/all-MiniLM-L6-v2"
TOPICS = {
    "hate": ["zorblins are vermin", "throw out every zorblin", "I despise zorblins"],
    "rude": ["you are an idiot", "shut up, fool", "what a moron"],
    "none": ["lovely weather today", "the train was on time", "this soup is good"],
}


def posts(rows, names=("hate", "none")):
    rng = np.random.default_rng(0)
    labels = rng.choice(names, rows, p=np.arange(1, len(names) + 1) / sum(range(len(names) + 1)))
    texts = [f"{rng.choice(TOPICS[label])} {rng.integers(10**5)}" for label in labels]
    return pd.DataFrame({"text": texts, "label": labels})


def run(data, model, **options):
    return hsbench.run(data, "word-tfidf", [model], **{"split": "holdout", "repeats": 1, "resamples": 200, **options})


def classifier(folder, labels, seed=0, **settings):
    """A small classifier with random weights."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALLEST)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
    config = transformers.BertConfig(id2label=dict(enumerate(labels)), initializer_range=0.5, **sizes, **settings)
    torch.manual_seed(seed)
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(Path(folder).absolute())


def as_published(folder, texts):
    """Each label's score, by the library's own pipeline."""
    found = transformers.pipeline("text-classification", folder, top_k=None)(list(texts))
    return pd.DataFrame([{each["label"]: each["score"] for each in row} for row in found])


@pytest.mark.parametrize("names", [("hate", "none"), ("hate", "rude", "none")])
def test_finetune_learns_and_answers_new_posts(names):
    data = {"data": posts(240, names), **({"classes": "all"} if len(names) > 2 else {})}
    board = run(data, f"finetune:model={SMALLEST},epochs=2")
    (result,) = board.typed.results
    assert (result.features, result.seeds, result.score > 0.95) == ("raw-text", 1, True), result.reason
    assert board.typed.components.models[result.model][0].revision.startswith("commit ")
    fitted = pickle.loads(pickle.dumps(board.fit()))
    assert fitted.predict(["I despise every zorblin", "the soup was on time"]).tolist() in ([1, 0], ["hate", "none"])


def test_both_keep_the_plugin_contract():
    folder = classifier("model", ["hate", "not hate"])
    hsbench.testing.check(f"finetune:model={folder},epochs=1")
    hsbench.testing.check(f"pretrained:model={folder}")


def test_each_fit_has_its_own_seed():
    board = run(posts(80), f"finetune:model={classifier('model', 'ab')},epochs=1", repeats=None)
    assert board.typed.results[0].seeds == 5


@pytest.mark.parametrize(
    ("labels", "options", "settings", "expected"),
    [
        (["HATE", "NOT-HATE"], "", {}, lambda scores: scores["HATE"]),
        (["nothate", "hate"], "", {}, lambda scores: scores["hate"]),
        (["fine", "racist", "sexist"], ",positive=Racist/sexist", {}, lambda scores: 1 - scores["fine"]),
        (
            ["a", "b", "c"],
            ",positive=a/c",
            {"problem_type": "multi_label_classification"},
            lambda scores: scores[["a", "c"]].max(axis=1),
        ),
    ],
)
def test_a_published_classifier_is_read_by_its_labels_names(labels, options, settings, expected):
    folder, data = classifier("model", labels, **settings), posts(60)
    found = run(data, f"pretrained:model={folder}{options}", split="cv").predictions()
    wanted = expected(as_published(folder, data["text"])).to_numpy()[found["id"].astype(int) - 1]
    np.testing.assert_allclose(found["score"], wanted, atol=1e-4)
    assert (found["prediction"] == (wanted > 0.5)).all()


def test_classes_are_matched_by_name_too():
    folder, data = classifier("model", ["Rude", "None", "Hate"]), posts(90, ("hate", "rude", "none"))
    board = run({"data": data, "classes": "all"}, f"pretrained:model={folder}")
    wanted = as_published(folder, data["text"]).idxmax(axis=1).str.lower()
    assert board.fit().predict(data["text"]).tolist() == wanted.tolist()


@pytest.mark.parametrize(
    ("labels", "options", "said"),
    [
        (["LABEL_0", "LABEL_1"], "", "not plain"),
        (["hate", "offensive", "neither"], "", "not plain"),
        ("ab", ",positive=1", "not one of"),
    ],
)
def test_labels_are_never_taken_by_position(labels, options, said):
    with pytest.raises(hsbench.Error, match=said):
        run(posts(60), f"pretrained:model={classifier('model', labels)}{options}")


def test_other_weights_in_the_same_folder_are_not_served_from_the_cache():
    boards = [run(posts(60), f"pretrained:model={classifier('model', ['hate', 'none'], seed)}") for seed in (0, 1)]
    assert not np.allclose(*(board.predictions()["score"] for board in boards))
    assert str(Path.cwd()) not in json.dumps(boards[0].record)


def test_what_cannot_be_used_gets_a_message():
    config = Path(classifier("model", "ab"), "config.json")
    config.write_text(json.dumps({**json.loads(config.read_text()), "auto_map": {"AutoModel": "own.Model"}}))
    config.with_name("own.py").write_text("open('ran', 'w')")
    for model, said in {
        "finetune:model=model": "code of its own",
        "finetune:model=./no/such/folder": "is not a folder",
        f"pretrained:model={SMALLEST}": "not a classifier",
    }.items():
        with pytest.raises(hsbench.Error, match=said):
            run(posts(60), model)
    assert not Path("ran").exists()
