"""A plain `Trainer` script on a dataset's official split: the peer of `finetune`. It prints the macro-F1."""

import sys
import tempfile

from sklearn.metrics import f1_score
from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments, set_seed

import hsbench

if __name__ == "__main__":
    dataset, name = sys.argv[1:]
    posts, tokenizer = hsbench.load(dataset), AutoTokenizer.from_pretrained(name)
    encoded = tokenizer(posts["text"].tolist(), truncation=True, max_length=128)["input_ids"]
    rows = [{"input_ids": ids, "label": label} for ids, label in zip(encoded, posts["label"].tolist(), strict=True)]
    train, test = (
        [row for row, part in zip(rows, posts["split"], strict=True) if (part == "test") == is_test]
        for is_test in (False, True)
    )
    set_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        settings = TrainingArguments(
            folder,
            per_device_train_batch_size=16,
            per_device_eval_batch_size=64,
            num_train_epochs=3,
            save_strategy="no",
        )
        model = AutoModelForSequenceClassification.from_pretrained(name, num_labels=2)
        trainer = Trainer(model, settings, train_dataset=train, processing_class=tokenizer)
        trainer.train()
        answers = trainer.predict(test)
    print(f"macro-F1 {f1_score(answers.label_ids, answers.predictions.argmax(axis=1), average='macro'):.3f}")
