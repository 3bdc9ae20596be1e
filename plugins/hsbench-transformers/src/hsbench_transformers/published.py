"""A published classifier, whose labels are matched to the task's by their names."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

import hsbench
from hsbench_transformers.encoding import Encoded
from hsbench_transformers.weights import Weights

_HATE = r"hate(?:ful|speech)?"
_NOT_HATE = rf"(?:no[nt]?){_HATE}|normal|neutral|none|neither|other"


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


class Published(Encoded):
    def __init__(
        self, ctx: hsbench.ModelContext, weights: Weights, max_length: int, clean: str, positive: Sequence[str]
    ) -> None:
        super().__init__(ctx, weights, max_length, clean)
        if not any(name.endswith("ForSequenceClassification") for name in self.config.architectures or ()):
            raise hsbench.Error(f"{weights.name} is not a classifier of texts.", "Train it with `finetune`.")
        self.labels = [self.config.id2label[place] for place in range(self.config.num_labels)]
        self.is_by_label = len(self.labels) == 1 or self.config.problem_type == "multi_label_classification"
        self.of_class = self._two_sides(positive) if ctx.classes == ("other", "hate") else self._by_name(positive)

    def _refusal(self, cause: str, hint: str) -> hsbench.Error:
        return hsbench.Error(f"{cause} The labels of {self.weights.name} are {', '.join(self.labels)}.", hint)

    def _two_sides(self, positive: Sequence[str]) -> np.ndarray:
        """Which of its labels belong to each class. They are taken unasked only where all their names are plain."""
        names = list(map(_plain, self.labels))
        if strange := [name for name in positive if _plain(name) not in names]:
            raise self._refusal(f"{strange[0]} is not one of its labels.", "Give positive= some of those.")
        is_hate = np.array(
            [name in map(_plain, positive) if positive else bool(re.fullmatch(_HATE, name)) for name in names]
        )
        is_plain = all(re.fullmatch(f"{_HATE}|{_NOT_HATE}", name) for name in names)
        if not (is_hate.any() and (positive or is_plain)) or (is_hate.all() and not self.is_by_label):
            raise self._refusal("It is not plain which labels mean hate.", "Name them, and no others, as positive=A/B.")
        return np.array([~is_hate, is_hate])

    def _by_name(self, positive: Sequence[str]) -> np.ndarray:
        ours, theirs = (list(map(_plain, each)) for each in (self.ctx.classes, self.labels))
        if positive or self.is_by_label or sorted(ours) != sorted(theirs):
            told = f"its labels ({', '.join(self.labels)}) are not the classes of this task, each by its name"
            raise hsbench.Skip(
                "positive= parts hate from the rest, and this task has other classes" if positive else told
            )
        return np.equal.outer(np.array(ours), np.array(theirs))

    @cached_property
    def network(self) -> Any:
        return self.weights.load(AutoModelForSequenceClassification, dtype=torch.float32).to(self.device)

    def logits(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        return self.network(**batch).logits

    def probabilities(self, logits: torch.Tensor) -> np.ndarray:
        if not self.is_by_label:
            return logits.softmax(dim=1).numpy() @ self.of_class.T
        hate = logits.sigmoid().numpy()[:, self.of_class[1]].max(axis=1)
        return np.column_stack([1 - hate, hate])
