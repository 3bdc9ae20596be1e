"""Given names and everyday words, from Faker's locales and the stop-word lists."""

import unicodedata
from functools import cache
from importlib import import_module

from hsbench import text

LOCALES = {"en": ("en_US", "en_GB"), "pt": ("pt_BR", "pt_PT"), "de": ("de_DE", "de_AT"), "tr": ("tr_TR",)}
INTERNATIONAL = (*(locale for each in LOCALES.values() for locale in each), "es_ES", "fr_FR", "it_IT", "nl_NL", "pl_PL")


def fold(word: str) -> str:
    """Lower case with no accents, as names are often typed."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word).casefold().replace("ı", "i")
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@cache
def names(locales: tuple[str, ...], kind: str) -> frozenset[str]:
    """`kind` is `first_names_male`, `first_names_female` or `last_names`."""
    providers = (import_module(f"faker.providers.person.{locale}").Provider for locale in locales)
    return frozenset(fold(name) for provider in providers for name in getattr(provider, kind, ()))


@cache
def stop_words() -> frozenset[str]:
    return frozenset(fold(word) for language in LOCALES for word in text.stop_words(language))


@cache
def everyday_words() -> frozenset[str]:
    """Words of English and German, and the stop words of four languages."""
    english, german = (import_module(f"faker.providers.lorem.{locale}").Provider for locale in ("en_US", "de_DE"))
    listed = [
        *english.word_list,
        *german.word_list,
        *(word for each in english.parts_of_speech.values() for word in each),
    ]
    return stop_words() | frozenset(map(fold, listed))
