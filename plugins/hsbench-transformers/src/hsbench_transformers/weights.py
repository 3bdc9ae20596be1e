"""Finding a model, and naming its weights."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import hsbench


@dataclass(frozen=True)
class Weights:
    """`source` is a name on the Hub, with its `commit`, or a folder. `revision` tells these weights from any others."""

    name: str
    source: str
    commit: str | None
    revision: str

    def load(self, loader: Any, **options: Any) -> Any:
        """Through one of the library's Auto classes. No code of the model's is ever run."""
        try:
            with _quiet():
                return loader.from_pretrained(self.source, revision=self.commit, trust_remote_code=False, **options)
        except (OSError, ValueError) as error:
            raise hsbench.Error(f"The model {self.name} could not be loaded.", str(error).partition("\n")[0]) from None


@contextmanager
def _quiet() -> Iterator[None]:
    from transformers.utils import logging

    level, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if has_bars:
            logging.enable_progress_bar()


def find(model: str, revision: str | None) -> Weights:
    """What a name stands for now: a folder's files, or a commit on the Hub (offline, the last one downloaded)."""
    if (folder := Path(model).expanduser().absolute()).is_dir():
        if not (config := folder / "config.json").is_file():
            raise hsbench.Error(f"The folder {model} holds no config.json.", "Give one that save_pretrained wrote.")
        found = Weights(folder.name, str(folder), None, f"files {_hash(folder)}")
    elif model.startswith((".", "~")) or Path(model).is_absolute():
        raise hsbench.Error(f"{model} is not a folder.", "Give one that save_pretrained wrote, or a name on the Hub.")
    else:
        config = _from_hub(model, revision)
        # The path holds the commit.
        found = Weights(model, model, config.parent.name, f"commit {config.parent.name}")
    _refuse_own_code(found.name, config)
    return found


def _from_hub(model: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, "config.json", revision=revision))
    except Exception as error:
        at = f" at {revision}" if revision else ""
        cause = f"{model}{at} is not a folder, and the Hugging Face Hub did not give it ({type(error).__name__})."
        raise hsbench.Error(cause, "Check its name and the network. A gated model needs `hf auth login`.") from None


def _refuse_own_code(name: str, config: Path) -> None:
    from transformers.models.auto.configuration_auto import CONFIG_MAPPING_NAMES

    try:
        about = json.loads(config.read_bytes())
    except ValueError:
        raise hsbench.Error(f"The config.json of {name} is damaged.", "Save or download the model again.") from None
    # The library would put its own class in the place of the model's, and leave unmatched weights at random.
    if about.get("auto_map"):
        raise hsbench.Error(f"The model {name} would run code of its own, which is never done here.", "Choose another.")
    if about.get("model_type") not in CONFIG_MAPPING_NAMES:
        raise hsbench.Error(
            f"transformers does not know the kind of model that {name} is.", "Upgrade it, or choose another."
        )


def _hash(folder: Path) -> str:
    files = sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith("."))
    stamps = ((file, file.stat()) for file in files)
    each = [(file.name, _content(file, at.st_size, at.st_mtime_ns, at.st_ctime_ns)) for file, at in stamps]
    return hashlib.sha256(repr(each).encode()).hexdigest()[:16]


@lru_cache(maxsize=256)
def _content(file: Path, *stamp: int) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
