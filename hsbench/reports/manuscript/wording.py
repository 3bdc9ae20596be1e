"""Names and lists, as a paper writes them."""

import re
from collections.abc import Iterable, Sequence

from hsbench.reports.latex import escape
from hsbench.results.record import ProtocolRecord, Record

METRICS = {
    "macro-f1": "macro-F1",
    "weighted-f1": "class-weighted F1",
    "hate-f1": "F1 of the hate class",
    "precision": "precision of the hate class",
    "recall": "recall of the hate class",
    "accuracy": "accuracy",
    "auc": "ROC AUC",
}
STARS = r"$^{*}p<.05$, $^{**}p<.01$, $^{***}p<.001$"


def anonymous(text: str) -> str:
    """Without any parameter that is a server's address, which could name the authors' institution."""
    address = r"[\w-]+=https?://[^,\s]*"
    return re.sub(f"[,:]?{address}", "", re.sub(rf"{address},(?=\S)", "", text))


def code(name: str) -> str:
    """A name as it is typed, which may break after its signs."""
    written = escape(anonymous(name))
    for sign in "+,:/=":
        written = written.replace(sign, sign + r"\allowbreak{}")
    return rf"\texttt{{{written}}}"


def listed(items: Iterable[str], separator: str = ",") -> str:
    *first, last = [*items] or [""]
    return f"{f'{separator} '.join(first)}{separator * (separator != ',')} and {last}" if first else last


def column(record: Record, protocol: ProtocolRecord) -> str:
    """A dataset by its language, if that tells it from the others."""
    languages = [each.language for each in record.datasets]
    is_enough = len(set(languages) - {"und"}) == len(languages) > 1
    source, tested = (record.dataset(name).language if is_enough else name for name in protocol.pair[::-1])
    return f"{source} → {tested}" if protocol.split == "transfer" else tested


def codes(names: Sequence[str]) -> str:
    return listed(map(code, dict.fromkeys(names)))


def of_some(names: Sequence[str], record: Record) -> str:
    """The datasets of which something holds, unless it does of all."""
    return "" if set(names) >= {each.dataset for each in record.protocols} else f" of {codes(names)}"
