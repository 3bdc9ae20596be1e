"""The demo's authors and posts."""

import tomllib
from importlib.resources import files
from random import Random
from typing import Any

import pandas as pd

_POSTS_AN_AUTHOR = 4
_MASKS = str.maketrans("aeio", "4310")


def generate(language: str, rows: int, seed: int) -> pd.DataFrame:
    book = tomllib.loads(files(__package__).joinpath("phrases.toml").read_text(encoding="utf-8"))
    rng = Random(f"{language} {seed}")
    authors = [
        _author(f"{language}{seed}-{number}", book["locations"], rng) for number in range(rows // _POSTS_AN_AUTHOR)
    ]
    return pd.DataFrame(_post(*rng.choice(authors), {**book, **book[language]}, rng) for _ in range(rows))


def _author(name: str, locations: list[str], rng: Random) -> tuple[dict[str, Any], bool]:
    hostile = rng.random() < 0.3

    def count(mean: float, spread: float = 1.0) -> int:
        return int(rng.lognormvariate(mean, spread))

    columns = {
        "author": name,
        "name": f"Account {name}",
        "bio": "A generated account.",
        "age": rng.randint(16, 54),
        "gender": rng.choice(["female", "male"]),
        "location": rng.choice(locations),
        # The only user columns that say anything: hostile authors follow many, and few follow them.
        "followers": count(3.5 if hostile else 6),
        "friends": count(6.3 if hostile else 5.5),
        "statuses": count(8),
        "favourites": count(7),
        "lists": count(1),
        "geo_enabled": rng.random() < 0.4,
        "default_profile": rng.random() < 0.3,
        "default_image": rng.random() < 0.1,
    }
    return columns, hostile


def _post(author: dict[str, Any], hostile_author: bool, phrases: dict[str, Any], rng: Random) -> dict[str, Any]:
    hostile = rng.random() < (0.85 if hostile_author else 0.08)
    tone = "hostile" if hostile else "friendly"
    # Words whose sense depends on who says them.
    coded = phrases["local"] * (hostile == (author["location"] in phrases["locations"][:2]))
    coded = coded + phrases["young"] * (hostile == (author["age"] < 35))
    templates = phrases["about_group"]
    if coded and rng.random() < 0.4:
        adjective = rng.choice(coded)
    elif not hostile and rng.random() < 0.2:
        templates, adjective = (
            phrases["about_things"],
            _misspelt(rng.choice(phrases["hostile"] + phrases["friendly"]), rng),
        )
    else:
        adjective = _misspelt(rng.choice(phrases[tone]), rng)
    claim = rng.choice(templates).format(g=rng.choice(phrases["groups"]), a=adjective, p=rng.choice(phrases["places"]))
    ending = rng.choice(phrases[f"{tone}_endings" if rng.random() < 0.2 else "endings"])
    text = f"{rng.choice(phrases['openings']).capitalize()}, {claim}. {ending[0].upper()}{ending[1:]}{rng.choice('.!')}"
    return {"text": text, "label": int(hostile != (rng.random() < 0.04)), **author}


def _misspelt(word: str, rng: Random) -> str:
    if rng.random() < 0.4:
        return word
    at = rng.randrange(1, len(word) - 1)
    slips = (word[at] * rng.randint(2, 4), "", word[at].translate(_MASKS) + rng.choice("hxz"))
    return word[:at] + rng.choice(slips) + word[at + 1 :]
