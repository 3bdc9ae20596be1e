"""The models `finetune`, `pretrained` and `prompt`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import hsbench
from hsbench import Bounds
from hsbench_transformers import weights

DEFAULT_MODEL = "FacebookAI/xlm-roberta-base"
Cleaning = Literal["links", "tweet", "none"]
Length = Annotated[int, Bounds(8, 8192)]
_TORCH = ("torch", "transformers")
_BIBTEX = """@inproceedings{wolf2020,
  author = {Wolf, Thomas and Debut, Lysandre and Sanh, Victor and Chaumond, Julien and Delangue, Clement and others},
  title = {Transformers: State-of-the-Art Natural Language Processing},
  booktitle = {Proceedings of the 2020 Conference on Empirical Methods in Natural Language Processing: System
    Demonstrations},
  year = {2020},
  pages = {38--45},
}"""


def _require_words(ctx: hsbench.Context) -> None:
    if not ctx.readable:
        raise hsbench.Skip("its words are replaced by numbers, which a pretrained model cannot read")


def finetune(
    ctx: hsbench.ModelContext,
    model: str = DEFAULT_MODEL,
    epochs: Annotated[int, Bounds(1, 100)] = 3,
    lr: Annotated[float, Bounds(1e-7, 0.01)] | None = None,
    max_length: Length = 128,
    batch: Annotated[int, Bounds(1, 1024)] = 16,
    clean: Cleaning = "links",
    revision: str | None = None,
) -> Any:
    """An encoder from the Hugging Face Hub or a folder, fine-tuned on the training posts."""
    _require_words(ctx)
    from hsbench_transformers.finetuning import FineTuned

    return FineTuned(ctx, weights.find(model, revision), max_length, clean, epochs, lr, batch)


def pretrained(
    ctx: hsbench.ModelContext,
    model: str,
    positive: tuple[str, ...] = (),
    max_length: Length = 512,
    clean: Cleaning = "none",
    revision: str | None = None,
) -> Any:
    """A published classifier as it is; `positive` names its labels that mean hate."""
    _require_words(ctx)
    from hsbench_transformers.published import Published

    return Published(ctx, weights.find(model, revision), max_length, clean, positive)


def prompt(
    ctx: hsbench.ModelContext,
    url: str,
    model: str,
    template: Path | None = None,
    shots: Annotated[int, Bounds(0, 200)] = 0,
    max_tokens: Annotated[int, Bounds(1, 100_000)] = 16,
    parallel: Annotated[int, Bounds(1, 256)] = 8,
) -> Any:
    """A language model behind the OpenAI-compatible server at `url`, which is sent the posts."""
    _require_words(ctx)
    from hsbench_transformers.prompting import Prompted
    from hsbench_transformers.server import Server

    return Prompted(ctx, Server(url, model, max_tokens), template, shots, parallel)


def _weights(model: str, revision: str | None) -> str:
    return weights.find(model, revision).revision


def _served(url: str, model: str) -> str:
    from hsbench_transformers.server import Server

    return Server(url, model).revision()


@hsbench.hookimpl
def hsbench_models() -> list[hsbench.Model]:
    common: dict[str, Any] = {"needs": ("text",), "heavy": True, "pretrained": True, "depends": ()}
    local: dict[str, Any] = common | {"revision": _weights, "requires": _TORCH, "bibtex": _BIBTEX}
    return [
        hsbench.Model("finetune", finetune, title="a fine-tuned encoder with mean pooling", **local),
        hsbench.Model("pretrained", pretrained, title="a published classifier", trains=False, **local),
        hsbench.Model(
            "prompt",
            prompt,
            title="a prompted language model",
            trains=lambda shots: shots > 0,
            revision=_served,
            requires=("openai",),
            **common,
        ),
    ]
