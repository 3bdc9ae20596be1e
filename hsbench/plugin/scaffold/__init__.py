"""Writing the folder of a new plugin."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from hsbench.errors import Error
from hsbench.plugin.registry import Registry
from hsbench.storage.atomic import replacing


def scaffold(name: str, kind: str, parent: Path) -> Path:
    if not re.fullmatch(r"[a-z][a-z0-9]*(?:[-_][a-z0-9]+)*", name):
        raise Error(
            f"'{name}' cannot be a plugin's name.", "Use lower-case letters, digits and hyphens, as in word-shape."
        )
    module, folder, registry = f"hsbench_{name.replace('-', '_')}", parent / f"hsbench-{name}", Registry()
    if folder.exists():
        raise Error(f"{folder} exists.", "Choose another name, or move that folder.")
    template, kind = kind, kind.removeprefix("text-")
    if name in registry.names(kind) or module in (plugin.module for plugin in registry.plugins):
        raise Error(f"The name '{name}' is taken by an installed plugin.", "Choose another.")
    layout = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"src/{module}/__init__.py": template,
        f"tests/test_{module}.py": "test",
    }
    with replacing(folder) as partial:
        for path, source in layout.items():
            text = files("hsbench.plugin.scaffold").joinpath("templates", f"{source}.txt").read_text(encoding="utf-8")
            (partial / path).parent.mkdir(parents=True, exist_ok=True)
            (partial / path).write_text(
                Template(text).substitute(name=name, module=module, kind=kind, flag=kind[0]), "utf-8"
            )
    return folder
