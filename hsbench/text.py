"""Cleaning and tokenising posts. Everything here looks at one post alone."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Literal

import regex

from hsbench import spreadsheet

Cleaning = Literal["tweet", "unsvag", "hovy", "none"]

# Every branch starts with a literal, which lets `re` skip ahead: this pattern is the cost of loading a dataset.
_TWITTER = re.compile(
    r"https?://\S*|www\.(?<!\wwww\.)\S+|pic\.twitter\.com/\S*"
    r"|rt(?<![\w*'’]rt)(?:\s*@\w+:?|(?![\w*'’]))|@(?<!\w@)\w+|#"
)
_ENTITY = re.compile(r"&#?\w+;")
_LETTER = r"[[\p{L}\p{N}_]--\p{Han}]"
_REST = r"[\w--\p{Han}--\ufe0f]*"
_EMOJI = r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X"
_WORD = regex.compile(rf"{_LETTER}{_REST}(?:(?:\*+|['’]){_LETTER}{_REST})*|\p{{Han}}|{_EMOJI}", regex.V1)
_EMOTICON = regex.compile(rf"(?<!\S)(?:[:;=][-^']?[()\[\]dpo/\\|*3]+|x-?d+|<3+|\^_*\^)(?!\S)|{_EMOJI}")
_SPECIAL = regex.compile(r"[^\p{L}\p{M}\p{N}\u200c\s]+|[\ufe0f\u20e3]")
_NUMBER = regex.compile(r"\d+(?:[.,]\d+)*")


def words(text: str) -> list[str]:
    """The words and emoji of a text. `f*ck` and `don't` are one word each, and so is each Chinese character."""
    found: list[str] = []
    for piece in text.split():
        # Most pieces are plain words, and the pattern costs ten times this test.
        if piece.isascii() and piece.isalnum():
            found.append(piece)
        else:
            found += _pieces(piece)
    return found


@lru_cache(maxsize=1 << 15)
def _pieces(piece: str) -> list[str]:
    return _WORD.findall(piece)


def lower(text: str, language: str = "und") -> str:
    """Lower case, with the dotted and dotless i of Turkish and Azerbaijani kept apart."""
    if language in ("tr", "az"):
        text = text.replace("I", "ı")
    return text.replace("İ", "i").lower()


def _tweet(text: str, language: str) -> str:
    text = spreadsheet.unguard(text)
    if "&" in text:
        # Twice, for the `&amp;amp;` of exports; only closed entities, since `q&notes` is not `q¬es`.
        for _ in range(2):
            text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join(_TWITTER.sub(" ", lower(unicodedata.normalize("NFKC", text), language)).split())


def _unsvag(text: str, language: str) -> str:
    stop = stop_words(language)
    return " ".join(word for word in words(_EMOTICON.sub(" ", _tweet(text, language))) if word not in stop)


def _hovy(text: str, language: str) -> str:
    return " ".join(_SPECIAL.sub(" ", _NUMBER.sub("0", _tweet(text, language))).split())


_CLEANERS: dict[str, Callable[[str, str], str]] = {
    "tweet": _tweet,
    "unsvag": _unsvag,
    "hovy": _hovy,
    "none": lambda text, language: " ".join(text.split()),
}


@cache
def stop_words(language: str) -> frozenset[str]:
    """The Stopwords ISO list of a language; empty where there is none."""
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(language))


def clean(texts: Iterable[str], mode: Cleaning = "tweet", language: str = "und", numbered: bool = False) -> list[str]:
    """Clean each post, and leave one space between its words.

    `tweet` applies NFKC, decodes HTML entities, lowers the case, and drops URLs, mentions, RT and `#`.
    `unsvag` (Fehn Unsvåg and Gambäck 2018) also drops emoticons, emoji, punctuation and stop words.
    `hovy` (Hasanuzzaman et al. 2017) also drops special characters and writes every number as 0. Its frequent
    bigrams must be learned from training rows, so they are joined later, by `hsbench.bigrams`.
    `none` changes only white space. `numbered` text, whose words are numbers, is left as it is in every mode.
    """
    posts = texts.tolist() if hasattr(texts, "tolist") else texts
    return list(_clean(tuple(posts), "none" if numbered else mode, language))


# A run cleans the same posts to find duplicates and again for each text feature.
@lru_cache(maxsize=1)
def _clean(texts: tuple[str, ...], mode: str, language: str) -> list[str]:
    cleaner = _CLEANERS[mode]
    return [cleaner(text, language) for text in texts]
