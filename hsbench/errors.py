"""What hsbench raises."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches


class Error(ValueError):
    """Bad usage or input: what is wrong, and what to do about it."""

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(cause, hint)
        self.cause = cause
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.cause} {self.hint}".strip()


class Unsettled(Error):
    """A dataset needs options: the `wanted` ones, each with a value or a word in capitals in place of one.

    `candidates` are the columns in question.
    """

    def __init__(self, cause: str, advice: str, source: str, wanted: Mapping[str, str], candidates: Iterable[str] = ()):
        options = ",".join(f"{key}={value}" for key, value in wanted.items())
        super().__init__(cause, f"{advice}, as in {source}:{options}")
        self.advice, self.source, self.wanted, self.candidates = advice, source, wanted, list(candidates)

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return Error, (self.cause, self.hint)

    @classmethod
    def together(cls, problems: Sequence["Unsettled"]) -> "Unsettled":
        wanted = {key: value for each in problems for key, value in each.wanted.items()}
        advice = ". ".join(dict.fromkeys(each.advice for each in problems))
        return cls(" ".join(each.cause for each in problems), advice, problems[0].source, wanted)


class Skip(Exception):
    """Raised by a component that cannot run on this dataset; the message is shown as the reason."""


def unknown(what: str, name: str, known: Iterable[str], where: str = "") -> Error:
    """The error for a misspelt name: it suggests the nearest and lists the rest."""
    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    guess = f"Did you mean '{nearest[0]}'? " if nearest else ""
    choices = f"Choose from: {', '.join(names)}." if names else "There are none to choose from."
    return Error(f"Unknown {what} '{name}'{where}.", guess + choices)


def summarise(error: BaseException) -> str:
    """One line that stands for an exception."""
    if isinstance(error, Error | Skip):
        return str(error)
    return f"{type(error).__name__}: {' '.join(str(error).split())}".removesuffix(": ")
