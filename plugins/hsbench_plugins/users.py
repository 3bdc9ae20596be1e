"""Features of a post's author."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

import hsbench
from hsbench import Bounds

Network = Literal["followers", "friends"]
Activity = Literal["statuses", "favourites"]
Profile = Literal["geo-enabled", "default-profile", "default-image", "lists"]


def _indicators(**settings: Any) -> Any:
    from hsbench_plugins.fitted.authors import Indicators

    return Indicators(**settings)


def _numbers() -> Any:
    from hsbench_plugins.fitted.authors import Numbers

    return Numbers()


def gender(ctx: hsbench.Context, only: tuple[str, ...] = ()) -> Any:
    """The author's gender, guessed from the name where the dataset has names alone."""
    return _indicators(only=tuple(value.lower() for value in only))


def age(ctx: hsbench.Context, split: Annotated[int, Bounds(10, 120)] = 35) -> Any:
    """The author's age group: under `split` years or not, or the dataset's own bands."""
    return _indicators(age_split=split)


def location(ctx: hsbench.Context, top: Annotated[int, Bounds(1)] = 20) -> Any:
    """The author's location, if it is among the `top` commonest."""
    return _indicators(top=top)


def network(ctx: hsbench.Context, only: tuple[Network, ...] = ("followers", "friends")) -> Any:
    """The author's numbers of followers and friends."""
    return _numbers()


def activity(ctx: hsbench.Context, only: tuple[Activity, ...] = ("statuses", "favourites")) -> Any:
    """The author's numbers of posts and favourites."""
    return _numbers()


def profile(
    ctx: hsbench.Context, only: tuple[Profile, ...] = ("geo-enabled", "default-profile", "default-image", "lists")
) -> Any:
    """Whether the author geotags and kept the default profile and image, and on how many lists they are."""
    return _numbers()


def author_id(ctx: hsbench.Context) -> Any:
    """A control: who wrote the post, and nothing else."""
    return _indicators()


def _picked(only: Sequence[str]) -> list[str]:
    return sorted(name.replace("-", "_") for name in only)


_NEEDS: dict[Callable[..., Any], Any] = {
    gender: ("gender",),
    age: ("age",),
    location: ("location",),
    network: _picked,
    activity: _picked,
    profile: _picked,
    author_id: ("author",),
}
FEATURES = [
    hsbench.Feature(build.__name__.replace("_", "-"), build, needs, quick=True, sparse=True, steady=True)
    for build, needs in _NEEDS.items()
]
