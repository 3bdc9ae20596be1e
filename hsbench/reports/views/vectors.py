"""A word's neighbours, and the words that shift between groups."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import zip_longest

from hsbench.embeddings.neighbours import MIN_USES, Shift
from hsbench.reports import document as doc
from hsbench.reports.document import Entry, Report, Table


def neighbours(word: str, found: Mapping[tuple[str, str] | None, Sequence[tuple[str, float]]]) -> Report:
    named = {"=".join(group) if group else "overall": words for group, words in found.items()}
    cells = [[f"{other} {cosine:.2f}" for other, cosine in words] for words in named.values()]
    rows: list[list[Entry]] = [
        [doc.number(rank, "d", "dim"), *row] for rank, row in enumerate(zip_longest(*cells, fillvalue=""), 1)
    ]
    table = Table(
        f"Nearest to '{word}'", "By cosine, overall and for each group that used the word.", [">#", *named], rows
    )
    flat = [
        {"group": group, "word": other, "cosine": cosine} for group, words in named.items() for other, cosine in words
    ]
    return Report(table.title, [table], {"word": word, "neighbours": flat}, flat)


def shifts(found: Sequence[Shift]) -> Report:
    rows: list[list[Entry]] = [
        [each.word, each.column, " / ".join(each.between), doc.number(each.distance), doc.number(each.uses, ",")]
        for each in found
    ]
    caption = f"Cosine distance between two groups that each used the word {MIN_USES} times; rare words rank lower."
    table = Table("Words whose meaning shifts most", caption, ["word", "column", "between", ">distance", ">uses"], rows)
    return Report(table.title, [table], {"shifts": list(map(asdict, found))}, list(map(asdict, found)))
