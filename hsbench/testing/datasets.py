"""The checks of a dataset."""

from collections.abc import Callable

from hsbench.data import loading
from hsbench.data.requests import request
from hsbench.errors import Skip
from hsbench.plugin.registry import Registered, Registry
from hsbench.specs.syntax import Spec
from hsbench.testing.estimators import expect


def checks(entry: Registered, spec: Spec, registry: Registry) -> dict[str, Callable[[], None]]:
    asked = request(entry.component if entry.plugin.own else spec, registry)
    # A check downloads nothing.
    if entry.lacks_download:
        raise Skip(f"it has not been fetched; run `hsbench fetch {spec.name}`")
    if entry.lacks_own_data and not spec.options:
        raise Skip(f"it needs {entry.component.bring}")
    posts = loading.load(asked)

    def both_classes() -> None:
        expect(not posts.classes.missing(posts.labels), "its posts are all of one class")

    def repeatable() -> None:
        expect(loading.load(asked).hash == posts.hash, "two loads give different tables")

    def language() -> None:
        code = posts.card.language
        expect(code.isalpha() and code.islower() and len(code) in (2, 3), f"'{code}' is not an ISO 639 code such as en")

    return {"table": both_classes, "same-twice": repeatable, "language": language}
