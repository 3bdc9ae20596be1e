"""Fine-tuning an encoder."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch
from transformers import AutoModel, get_linear_schedule_with_warmup

import hsbench
from hsbench_transformers.encoding import Encoded
from hsbench_transformers.weights import Weights

# The usual rates of small, base and large encoders, by the least width of each.
_RATES = {1024: 1e-5, 512: 2e-5, 0: 6e-5}
_HEAD_RATE, _WARM_UP, _DECAY = 1e-3, 0.1, 0.01
# So many batches' posts are sorted by length together.
_POOL = 50


class FineTuned(Encoded):
    """A linear layer on the mean of the tokens' vectors. Classes are weighted equally, and no epoch is picked."""

    def __init__(
        self,
        ctx: hsbench.ModelContext,
        weights: Weights,
        max_length: int,
        clean: str,
        epochs: int,
        lr: float | None,
        batch: int,
    ) -> None:
        super().__init__(ctx, weights, max_length, clean)
        usual = next(rate for width, rate in _RATES.items() if self.config.hidden_size >= width)
        self.epochs, self.lr, self.batch = epochs, lr or usual, batch

    def logits(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        vectors, mask = self.network["encoder"](**batch).last_hidden_state, batch["attention_mask"][..., None]
        return self.network["head"]((vectors * mask).sum(dim=1) / mask.sum(dim=1))

    def fit(self, posts: Any, labels: np.ndarray) -> Self:
        with torch.random.fork_rng(range(torch.cuda.device_count())):
            torch.manual_seed(self.ctx.seed)
            self._build()
            self._train(self.tokens(posts["text"].tolist()), labels)
        self._last = None
        return self

    def _build(self) -> None:
        encoder = self.weights.load(AutoModel, dtype=torch.float32)
        # Most of a multilingual model's weights, of which a batch meets hardly any.
        encoder.get_input_embeddings().requires_grad_(False)
        head = torch.nn.Linear(self.config.hidden_size, len(self.classes_))
        # A random start would have to be unlearned, which a few hundred posts give no time for.
        for weights in head.parameters():
            torch.nn.init.zeros_(weights)
        self.network = torch.nn.ModuleDict({"encoder": encoder, "head": head}).to(self.device)

    def _train(self, tokens: Sequence[list[int]], labels: np.ndarray) -> None:
        own = [each for each in self.network["encoder"].parameters() if each.requires_grad]
        groups = [
            {"params": [each for each in own if each.ndim > 1], "weight_decay": _DECAY},
            {"params": [each for each in own if each.ndim == 1]},
            {"params": list(self.network["head"].parameters()), "lr": max(_HEAD_RATE, self.lr)},
        ]
        optimiser = torch.optim.AdamW(groups, self.lr, weight_decay=0, fused=True)
        rng, lengths = np.random.default_rng(self.ctx.seed), np.array(list(map(len, tokens)))
        batches = [rows for _ in range(self.epochs) for rows in _batches(lengths, self.batch, rng)]
        schedule = get_linear_schedule_with_warmup(optimiser, math.ceil(_WARM_UP * len(batches)), len(batches) + 1)
        weights = len(labels) / len(self.classes_) / np.bincount(labels)[labels]
        truth, weights = (
            torch.tensor(labels, device=self.device),
            torch.tensor(weights, dtype=torch.float32, device=self.device),
        )
        is_half = self.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        self.network.train()
        for done, rows in enumerate(batches, 1):
            with torch.autocast(self.device.type, torch.bfloat16, enabled=is_half):
                logits = self.logits(self.padded([tokens[row] for row in rows]))
            losses = torch.nn.functional.cross_entropy(logits.float(), truth[rows], reduction="none")
            (losses @ weights[rows] / self.batch).backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            self.ctx.monitor.progress("Fine-tuning", done, len(batches))


def _batches(lengths: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[list[int]]:
    """Every row once, in batches of like length and in random order."""
    order = rng.permutation(len(lengths))
    pools = (order[start : start + size * _POOL] for start in range(0, len(order), size * _POOL))
    rows = np.concatenate([pool[np.argsort(lengths[pool], kind="stable")] for pool in pools])
    return (rows[start : start + size].tolist() for start in rng.permutation(np.arange(0, len(rows), size)))
