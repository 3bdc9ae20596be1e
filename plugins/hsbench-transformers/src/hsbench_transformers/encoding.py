"""What both local models share: from posts to batches of tokens, and from a network's output to answers."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoTokenizer

import hsbench
from hsbench import text
from hsbench_transformers.weights import Weights

_LINK, _MENTIONS = re.compile(r"https?://[!-~]+"), re.compile(r"(?<!\w)@\w+(?:\s+@\w+)*", re.ASCII)
_TOKENS_AT_ONCE = 2048


class Encoded:
    """A classifier whose `network` maps a batch of tokens to `logits`."""

    network: Any

    def __init__(self, ctx: hsbench.ModelContext, weights: Weights, max_length: int, clean: str) -> None:
        self.ctx, self.weights, self.clean = ctx, weights, clean
        self.classes_ = np.arange(len(ctx.classes))
        self.config, self.tokenizer = weights.load(AutoConfig), weights.load(AutoTokenizer)
        if self.tokenizer.pad_token is None or self.config.is_encoder_decoder:
            raise hsbench.Error(
                f"{weights.name} is not an encoder.", "Give a model such as BERT or XLM-R, or use `prompt`."
            )
        if len(self.tokenizer) <= 2 * len(self.tokenizer.all_special_tokens):
            raise hsbench.Error(f"{weights.name} has no tokenizer's files.", "Save its tokenizer in the same folder.")
        # RoBERTa keeps two of its positions for itself.
        positions = getattr(self.config, "max_position_embeddings", max_length + 2) - 2
        self.max_length = min(max_length, self.tokenizer.model_max_length, positions)
        self.device = (
            torch.accelerator.current_accelerator() if torch.accelerator.is_available() else torch.device("cpu")
        )
        self._last: tuple[list[str], np.ndarray] | None = None

    def tokens(self, posts: Sequence[str]) -> list[list[int]]:
        if self.clean == "links":
            posts = [_MENTIONS.sub("@user", _LINK.sub("http", post)) for post in posts]
        elif self.clean == "tweet":
            posts = text.clean(posts, "tweet", self.ctx.language)
        # A post that spells a special token, such as </s>, means the letters.
        found = self.tokenizer(list(posts), truncation=True, max_length=self.max_length, split_special_tokens=True)
        return found["input_ids"]

    def padded(self, tokens: Sequence[list[int]]) -> dict[str, torch.Tensor]:
        lengths = torch.tensor(list(map(len, tokens)))
        mask = torch.arange(int(lengths.max())) < lengths[:, None]
        ids = torch.full(mask.shape, self.tokenizer.pad_token_id)
        ids[mask] = torch.tensor([token for each in tokens for token in each])
        return {"input_ids": ids.to(self.device), "attention_mask": mask.long().to(self.device)}

    def logits(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        raise NotImplementedError

    def probabilities(self, logits: torch.Tensor) -> np.ndarray:
        return logits.softmax(dim=1).numpy()

    def predict_proba(self, posts: Any) -> np.ndarray:
        texts = posts["text"].tolist()
        # hsbench asks for predictions, and then for scores.
        if self._last is None or self._last[0] != texts:
            self._last = texts, self.probabilities(self._answers(texts).double())
        return self._last[1]

    def predict(self, posts: Any) -> np.ndarray:
        return self.predict_proba(posts).argmax(axis=1)

    def _answers(self, texts: list[str]) -> torch.Tensor:
        distinct = list(dict.fromkeys(texts))
        tokens, found = self.tokens(distinct), dict[str, torch.Tensor]()
        # Posts of like length together, so that little of a batch is padding.
        waiting = sorted(range(len(distinct)), key=lambda row: len(tokens[row]))
        self.network.eval()
        with torch.inference_mode():
            while waiting:
                rows = waiting[-max(_TOKENS_AT_ONCE // len(tokens[waiting[-1]]), 1) :]
                del waiting[-len(rows) :]
                logits = self.logits(self.padded([tokens[row] for row in rows])).float().cpu()
                found.update(zip((distinct[row] for row in rows), logits, strict=True))
                self.ctx.monitor.progress("Answering", len(found), len(distinct))
        return torch.stack([found[each] for each in texts])
