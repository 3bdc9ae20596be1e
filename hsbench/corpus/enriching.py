"""Adding the author's age, gender and country to each post that lacks them."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from hsbench.authors import gender
from hsbench.authors.lexica import Evidence, Lexica
from hsbench.authors.places import Gazetteer
from hsbench.monitor import Monitor
from hsbench.readers import columns
from hsbench.readers.authorship import names_in
from hsbench.readers.sources import Source
from hsbench.readers.streams import Piece, pieces, writer
from hsbench.readers.values import UNKNOWN


def enrich(
    source: Source, out: Path, language: str, sap: bool, fewest_words: int, force: bool, monitor: Monitor
) -> dict[str, Counter[str]]:
    """Write the posts with `age`, `gender` and `country`, each with a column that marks what was inferred.

    `language` is that of the posts with no `lang` of their own. Returns, for each column, how many values came whence.
    """
    origins: dict[str, Counter[str]] = {column: Counter() for column in ("age", "gender", "country")}
    with writer(out, force, [source.path]) as write:
        places = Gazetteer()
        lexica = Lexica.fetch(monitor) if sap else None
        authors = _evidence(source, lexica, language, monitor) if lexica else {}
        for piece in pieces(source, monitor):
            languages = _languages(piece, language)
            ages, genders = _from_words(piece, languages, lexica, authors, fewest_words)
            profiles = zip(*(piece[name].tolist() for name in ("name", "handle", "bio")), languages, strict=True)
            profiled = np.array([gender.from_profile(*profile) or "" for profile in profiles], object)
            country, profile = _country_and_profile(piece)
            clues = [piece[name] for name in ("text", "geo_country", "latitude", "longitude")] + [profile]
            located = [places.country(*row) for row in zip(*(clue.tolist() for clue in clues), strict=True)]
            countries, rules = np.array(located, object).reshape(-1, 2).T
            guesses = {
                "age": (piece.found.get("age", "age"), ages, "words"),
                "gender": (
                    piece.found.get("gender", "gender"),
                    np.where(profiled != "", profiled, genders),
                    np.where(profiled != "", "profile", "words"),
                ),
                "country": (country, countries, rules),
            }
            added = {}
            for column, (name, guess, origin) in guesses.items():
                given = ~piece[name].str.strip().str.lower().isin(UNKNOWN) | (
                    (piece[name] == "NA") & (column == "country")
                )
                inferred = ~given & (guess != "")
                added[name] = piece[name].mask(inferred, pd.Series(guess, given.index))
                mark = f"{column}_inferred"
                added[mark] = np.where(inferred | (piece[mark].str.lower() == "true"), "true", "false")
                origins[column].update(np.where(given, "given", np.where(inferred, origin, "unknown")).tolist())
            write(piece.table.assign(**added))
    return origins


def _languages(piece: Piece, default: str) -> list[str]:
    return [language.lower()[:2] if language not in ("", "und") else default for language in piece["lang"].tolist()]


def _country_and_profile(piece: Piece) -> tuple[str, pd.Series]:
    """The name of the country column, and the free text of the profile's location."""
    names = list(piece.table.columns)
    country = next((name for name in names if columns.plain(name) == "country"), "country")
    if "location" in piece.found and piece.found["location"] != country:
        return country, piece["location"]
    others = [name for name in names if name != country and columns.plain(name) in columns.USUAL["location"]]
    return country, piece.table[others[0]] if others else piece[""]


def _evidence(source: Source, lexica: Lexica, language: str, monitor: Monitor) -> dict[str, Evidence]:
    """What all of each author's own English posts weigh."""
    authors: dict[str, Evidence] = {}
    for piece in pieces(source, monitor):
        for author, post, spoken in zip(
            _authors(piece), piece["text"].tolist(), _languages(piece, language), strict=True
        ):
            if author and _is_own_english(post, spoken):
                authors[author] = lexica.weigh(post, authors.get(author, (0, 0.0, 0.0)))
    return authors


def _authors(piece: Piece) -> list[str]:
    return names_in(piece["author"]).fillna("").tolist()


def _is_own_english(post: str, language: str) -> bool:
    return language == "en" and not post.startswith("RT @")


def _from_words(
    piece: Piece, languages: list[str], lexica: Lexica | None, authors: dict[str, Evidence], fewest_words: int
) -> np.ndarray:
    guesses = np.full((len(languages), 2), "", object)
    rows = zip(_authors(piece), piece["text"].tolist(), languages, strict=True)
    for row, (author, post, spoken) in enumerate(rows):
        if lexica and (author in authors or (not author and _is_own_english(post, spoken))):
            guesses[row] = lexica.guess(authors[author] if author else lexica.weigh(post), fewest_words)
    return guesses.T
