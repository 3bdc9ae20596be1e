"""Features of a post's author."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

import hsbench
from hsbench import Bounds
from hsbench_plugins.citing import bibtex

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


def _feature(build: Callable[..., Any], needs: Any, title: str, *cited: str) -> hsbench.Feature:
    name, about = build.__name__.replace("_", "-"), f"the author's {title}"
    return hsbench.Feature(name, build, needs, light=True, steady=True, title=about, bibtex=bibtex(*cited))


FEATURES = [
    _feature(gender, ("gender",), "gender", "unsvag2018"),
    _feature(age, ("age",), "age group"),
    _feature(location, ("location",), "location"),
    _feature(network, _picked, "network", "unsvag2018"),
    _feature(activity, _picked, "activity", "unsvag2018"),
    _feature(profile, _picked, "profile", "unsvag2018"),
    _feature(author_id, ("author",), "identity"),
]
