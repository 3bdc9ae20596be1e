"""Cleaning and tokenising posts. Everything here looks at one post alone."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Literal

import regex
from icu4py.breakers import WordBreaker

from hsbench.storage import spreadsheet

Cleaning = Literal["tweet", "unsvag", "hovy", "none"]

# Thai, Lao, Myanmar, Khmer, kana and Chinese characters: the scripts that put no space between words.
UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u31f0-\u31ff"
    "\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
_LATIN = "0-9A-Za-z_\u00c0-\u024f\u1e00-\u1eff"
# Another spaced script goes on an address only where a part of it starts.
_ADDRESS = rf"[!-~{_LATIN}]*(?:(?<=[/=_])[^\W{_LATIN}{UNSPACED}\uac00-\ud7af]+[!-~{_LATIN}]*)*"
# A name ends where its script does. In an unspaced script, only a colon or an early space shows where that is.
_MENTION = (
    rf"@(?<![{_LATIN}]@)(?:[{_LATIN}]+(?:@[a-z0-9.-]+)?|[^\W{UNSPACED}]+"
    rf"|[\w{UNSPACED}]{{1,20}}(?=:(?!//))|[{UNSPACED}]{{1,4}}(?=\s)|(?=[{UNSPACED}]))"
)
# Every branch starts with a literal, which lets `re` skip ahead: this pattern is the cost of loading a dataset.
_TWITTER = re.compile(
    rf"https?://{_ADDRESS}|www\.(?<![{_LATIN}]www\.)(?=[!-~]){_ADDRESS}|pic\.twitter\.com/{_ADDRESS}"
    rf"|rt(?<![\w*'’]rt)(?:\s*{_MENTION}:?|(?![\w*'’]))|{_MENTION}|#"
)
_ENTITY = re.compile(r"&#?\w+;")
_EMOJI = r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X"
_SPACE_IN_UNSPACED = re.compile(f" (?<=[{UNSPACED}] )(?=[{UNSPACED}])")
_WHOLE = {unicodedata.normalize("NFKC", letter): letter for letter in "\u0e33\u0eb3\u0edc\u0edd"}
_TAKEN_APART = re.compile("|".join(_WHOLE))
_OPENS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_EMOTICON = regex.compile(rf"(?<!\S)(?:[:;=][-^']?[()\[\]dpo/\\|*3]+|x-?d+|<3+|\^_*\^)(?!\S)|{_EMOJI}")
_SPECIAL = regex.compile(r"[^\p{L}\p{M}\p{N}\u200c\s]+|[\ufe0f\u20e3]")
_NUMBER = regex.compile(r"\d+(?:[.,]\d+)*")


def _word_pattern(apart: str, repeat: str = "") -> regex.Pattern[str]:
    letter, rest = rf"[[\p{{L}}\p{{N}}_]--[{apart}]]", rf"[\w--[{apart}]--\ufe0f]*"
    return regex.compile(rf"{letter}{rest}(?:(?:\*+|['’]){letter}{rest})*|[\w&&[{apart}]]{repeat}|{_EMOJI}", regex.V1)


_WORD = _word_pattern(UNSPACED, "+")
_WORD_OR_LETTER = _word_pattern(UNSPACED)
_WORD_OR_HAN = _word_pattern(r"\p{Han}")


def words(text: str) -> list[str]:
    """The words and emoji of a text. `f*ck` and `don't` are one word each. ICU breaks up unspaced scripts."""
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
    return [word for run in _WORD.findall(piece) for word in (_broken(run) if _OPENS_UNSPACED(run) else (run,))]


def _broken(run: str) -> list[str]:
    # NFKC takes these Thai and Lao letters apart, and ICU's dictionaries know them only whole.
    whole = _TAKEN_APART.sub(lambda parts: _WHOLE[parts[0]], run)
    found = list(WordBreaker(whole, "und"))
    return found if whole == run else [unicodedata.normalize("NFKC", word) for word in found]


def words_or_letters(text: str) -> list[str]:
    """`words`, with each letter of an unspaced script alone: a dictionary's breaks shift with the context."""
    if text.isascii():
        return words(text)
    return _WORD_OR_LETTER.findall(text)


def joined(parts: Iterable[str]) -> str:
    """The text of some `words_or_letters`."""
    return _SPACE_IN_UNSPACED.sub("", " ".join(parts))


def words_or_han(text: str) -> list[str]:
    """`words` with no dictionary, and each Chinese character alone: the vocabulary of an embedding of format 1."""
    return _WORD_OR_HAN.findall(text)


def lower(text: str, language: str = "und") -> str:
    """NFKC and lower case, with the dotted and dotless i of Turkish and Azerbaijani kept apart."""
    text = unicodedata.normalize("NFKC", text)
    if language in ("tr", "az"):
        text = text.replace("I", "ı")
    return text.replace("İ", "i").lower()


def fold(text: str) -> str:
    """`lower` for telling whether two texts or names are the same, which no language may change."""
    return lower(text).replace("ı", "i").casefold()


def _tweet(text: str, language: str) -> str:
    text = spreadsheet.unguard(text)
    if "&" in text:
        # Twice, for the `&amp;amp;` of exports; only closed entities, since `q&notes` is not `q¬es`.
        for _ in range(2):
            text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join(_TWITTER.sub(" ", lower(text, language)).split())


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
