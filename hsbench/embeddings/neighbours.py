"""Looking into an embedding: a word's nearest words, and the words that groups use most differently."""

from dataclasses import dataclass

import numpy as np

from hsbench import text
from hsbench.embeddings.model import Embedding
from hsbench.errors import Error, unknown

# A deviation learned from fewer uses is noise.
MIN_USES = 10


@dataclass(frozen=True)
class Shift:
    word: str
    column: str
    between: tuple[str, str]
    distance: float
    uses: int


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def find_word(model: Embedding, word: str) -> int:
    for form in (word, "_".join(text.clean([word], model.settings.clean, model.settings.language)[0].split())):
        if form in model.words:
            return int(model.words.get_loc(form))
    guess = unknown("word", word, model.words[:50_000]).hint.partition("Choose from")[0]
    raise Error(f"The embedding has no vector for '{word}'.", guess + "Words rarer than its min-count have none.")


def nearest(model: Embedding, word: int, count: int) -> dict[tuple[str, str] | None, list[tuple[str, float]]]:
    """The nearest words by cosine: overall, under the key None, and for each group that used the word."""

    def among(words: np.ndarray, vectors: np.ndarray) -> list[tuple[str, float]]:
        vectors = _unit(vectors)
        cosines = vectors @ vectors[np.searchsorted(words, word)]
        order = [row for row in np.argsort(-cosines)[: count + 1] if words[row] != word][:count]
        return [(model.words[words[row]], float(cosines[row])) for row in order]

    found: dict[tuple[str, str] | None, list[tuple[str, float]]] = {
        None: among(np.arange(len(model.words)), model.common)
    }
    for group in model.groups:
        words, rows = model.deviation_rows(*group)
        if word in words:
            found[group] = among(words, model.common[words] + model.deviations[rows])
    return found


def shifts(model: Embedding, count: int) -> list[Shift]:
    """The words whose vectors lie furthest apart between two values of a column, weighed by their use."""
    if not model.groups:
        raise Error("This embedding has no groups, so no word shifts between them.", "Name a word, or train with --by.")
    found = []
    for column, values in model.values.items():
        used = {}
        for value in values:
            words, rows = model.deviation_rows(column, value)
            often = model.pair_counts[rows] >= MIN_USES
            used[value] = words[often], rows[often]
        for position, first in enumerate(values):
            for second in values[:position]:
                words, *places = np.intersect1d(used[first][0], used[second][0], return_indices=True)
                rows_of = [used[value][1][place] for value, place in zip((first, second), places, strict=True)]
                one, other = (_unit(model.common[words] + model.deviations[rows]) for rows in rows_of)
                distance, uses = (
                    1 - (one * other).sum(axis=1),
                    np.minimum(*(model.pair_counts[rows] for rows in rows_of)),
                )
                merit = distance * uses / (uses + 5 * MIN_USES)
                for row in np.argsort(-merit)[:count]:
                    shift = Shift(
                        model.words[words[row]], column, (second, first), float(distance[row]), int(uses[row])
                    )
                    found.append((merit[row], shift))
    best: dict[str, Shift] = {}
    for _, shift in sorted(found, key=lambda each: -each[0]):
        best.setdefault(shift.word, shift)
    return list(best.values())[:count]
