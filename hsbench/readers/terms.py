"""Finding listed words and phrases in posts, at a cost that does not grow with the list."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hsbench import text
from hsbench.errors import Error


class Phrases:
    """Phrases of whole words, compared as `clean=tweet` leaves them."""

    def __init__(self, phrases: Iterable[str] = (), language: str = "und", file: Path | None = None) -> None:
        self.file = file
        self._known = {tuple(text.words_or_letters(each)) for each in text.clean(phrases, "tweet", language)} - {()}
        self._lengths: dict[str, set[int]] = {}
        for phrase in self._known:
            self._lengths.setdefault(phrase[0], set()).add(len(phrase))

    @classmethod
    def read(cls, path: Path | None, language: str = "und") -> "Phrases":
        """From a file with a phrase a line; none for no file."""
        if path is None:
            return cls()
        try:
            phrases = cls(path.read_text(encoding="utf-8-sig").splitlines(), language, path)
        except UnicodeDecodeError:
            raise Error(f"{path} is not UTF-8 text.", "Save it as UTF-8, with one term a line.") from None
        if not phrases:
            raise Error(f"{path} lists no term.", "Write one word or phrase a line.")
        return phrases

    def __bool__(self) -> bool:
        return bool(self._known)

    def spans(self, words: Sequence[str]) -> Iterator[tuple[int, int]]:
        if not self._lengths.keys().isdisjoint(words):
            for start, word in enumerate(words):
                for end in sorted(start + length for length in self._lengths.get(word, ())):
                    if end <= len(words) and tuple(words[start:end]) in self._known:
                        yield start, end


@dataclass(frozen=True)
class Terms:
    """Listed terms, and any modifier just before or after the name of any group."""

    listed: Phrases
    modifiers: Phrases = Phrases()
    groups: Phrases = Phrases()

    @property
    def files(self) -> list[Path | None]:
        return [each.file for each in (self.listed, self.modifiers, self.groups)]

    def find(self, cleaned: str) -> list[str]:
        words = text.words_or_letters(cleaned)
        spans = list(self.listed.spans(words))
        for start, end in self.groups.spans(words):
            touching = (span for span in self.modifiers.spans(words) if span[1] == start or span[0] == end)
            spans += [(min(start, first), max(end, last)) for first, last in touching]
        return list(dict.fromkeys(text.joined(words[start:end]) for start, end in spans))
