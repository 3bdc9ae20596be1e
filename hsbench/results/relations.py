"""How the parts of a run are related: feature sets that differ by one feature, and datasets that are copies."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from hsbench.results.record import DatasetRecord, Record

# Of the smaller dataset's distinct texts. Unrelated collections share far fewer.
_SHARED = 0.05
# Of a sketch's 128 bytes. Unrelated ones agree in so many once in a hundred thousand times.
_ALIKE = 6


def additions(record: Record) -> Iterator[tuple[str, str, str]]:
    """Each feature set, one that lacks just one of its features, and that feature."""
    sets = {label: parts for label, parts in record.components.features.items() if parts}
    # Two sets with the same parts differ in what parts do not show, such as the code of an edited plugin.
    is_alone = {label: list(sets.values()).count(parts) == 1 for label, parts in sets.items()}
    for larger, smaller in permutations(sets, 2):
        more = [part for part in sets[larger] if part not in sets[smaller]]
        if len(more) == 1 == len(sets[larger]) - len(sets[smaller]):
            typed = [each for each in _pieces(larger) if each not in _pieces(smaller)]
            if len(typed) == 1 or (is_alone[larger] and is_alone[smaller]):
                named = [each for each in typed if each.partition(":")[0] == more[0].name]
                yield larger, smaller, named[0] if len(named) == 1 else more[0].name


def _pieces(label: str) -> list[str]:
    return [each.strip() for each in label.split("+")]


def copies(datasets: Sequence[DatasetRecord]) -> dict[str, str]:
    """Those that add no independent evidence, each with the dataset that stands for it.

    Of two copies the larger stays. A compilation gives way to the datasets that it was made of.
    """
    rivals = {one.name: [each.name for each in datasets if each is not one and overlap(one, each)] for one in datasets}
    kept: list[str] = []
    for dataset in sorted(datasets, key=lambda each: (len(rivals[each.name]), -each.rows)):
        kept += [] if set(rivals[dataset.name]) & set(kept) else [dataset.name]
    return {name: next(each for each in kept if each in rivals[name]) for name in rivals if name not in kept}


def overlap(one: DatasetRecord, other: DatasetRecord) -> bool:
    if other.name in one.overlaps and one.name in other.overlaps:
        return max(one.overlaps[other.name], other.overlaps[one.name]) >= _SHARED
    # They were never loaded together, as in merged runs, and their texts are not saved.
    alike = sum(one.sketch[at : at + 2] == other.sketch[at : at + 2] for at in range(0, len(one.sketch), 2))
    return alike >= _ALIKE or one.hash == other.hash or (_origin(one) is not None and _origin(one) == _origin(other))


def _origin(dataset: DatasetRecord) -> object:
    source = dataset.source or {}
    return (source.get("file", source.get("name")), source.get("files"), source.get("sheet")) if source else None
