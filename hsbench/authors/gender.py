"""Gender from an author's name, handle and bio (Fehn Unsvåg and Gambäck 2018)."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache

import pandas as pd

from hsbench import text
from hsbench.authors import wordlists
from hsbench.authors.wordlists import fold
from hsbench.storage.dtypes import TEXT

_ROLES = {
    "en": (
        "mom mum mommy mummy mother grandma grandmother wife daughter",
        "dad daddy father grandpa grandfather husband son",
    ),
    "pt": ("mae mamae esposa filha casada", "pai papai marido esposo filho casado"),
    "de": ("mutter mama mami oma ehefrau tochter", "vater papa papi opa ehemann sohn"),
    "tr": ("anne annesi", "baba babasi"),
}
_TITLES = {"mr": "male", "herr": "male", "mrs": "female", "ms": "female", "miss": "female", "frau": "female"}
# Before a role, these make it somebody else's.
_POSSESSIVE = {
    "my",
    "our",
    "your",
    "his",
    "her",
    "meu",
    "minha",
    "mein",
    "meine",
    "meiner",
    "meinem",
    "meinen",
    "benim",
}
_LETTERS = re.compile(r"[^\W\d_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


@cache
def _given_names(language: str) -> Mapping[str, str]:
    """The language's own lists decide a name that they hold. A name used for both genders decides nothing."""
    genders: dict[str, str] = {}
    for locales in (wordlists.INTERNATIONAL, wordlists.LOCALES.get(language, ())):
        male, female = (wordlists.names(locales, f"first_names_{gender}") for gender in ("male", "female"))
        genders |= dict.fromkeys(male, "male") | dict.fromkeys(female, "female") | dict.fromkeys(male & female, "")
    own = {name for kind in ("male", "female") for name in wordlists.names(locales, f"first_names_{kind}")}
    ordinary = set(map(fold, text.stop_words(language))) | (wordlists.everyday_words() - own)
    return {name: gender for name, gender in genders.items() if gender and len(name) > 2 and name not in ordinary}


@cache
def _roles(language: str) -> Mapping[str, str]:
    lists = [_ROLES["en"], _ROLES.get(language, ("", ""))]
    return {
        word: gender
        for each in lists
        for gender, words in zip(("female", "male"), each, strict=True)
        for word in words.split()
    }


def _from_name(name: str, language: str) -> str | None:
    words = [word for word in _LETTERS.findall(fold(name)) if word not in ("dr", "prof")]
    return (_TITLES.get(words[0]) or _given_names(language).get(words[0])) if words else None


def _from_bio(bio: str, language: str) -> set[str]:
    lowered, roles = fold(bio), _roles(language)
    found = {gender for pronouns, gender in (("she/her", "female"), ("he/him", "male")) if pronouns in lowered}
    words = _LETTERS.findall(lowered)
    for place, word in enumerate(words):
        if word in roles and _POSSESSIVE.isdisjoint(words[max(place - 2, 0) : place]):
            found.add(roles[word])
    return found


@lru_cache(maxsize=1 << 16)
def from_profile(name: str, handle: str, bio: str, language: str) -> str | None:
    """`female` or `male`; None where the profile does not say, or says both."""
    named = _from_name(name, language) or _from_name(_HUMP.sub(" ", handle), language)
    signs = _from_bio(bio, language) | ({named} if named else set())
    return signs.pop() if len(signs) == 1 else None


def from_profiles(table: pd.DataFrame, language: str) -> pd.Series:
    """The gender of each row of a table with any of `name`, `handle` and `bio`. `author` stands in for a handle."""
    columns = ["name", "handle" if "handle" in table else "author", "bio"]
    profiles = table.reindex(columns=columns).astype(object).fillna("").to_numpy().tolist()
    return pd.Series([from_profile(*profile, language) for profile in profiles], table.index, dtype=TEXT)
