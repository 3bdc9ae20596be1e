"""The references of a paper: just those that its text cites."""

from hsbench.citations import Bibliography, entries

OURS = Bibliography("hsbench.reports.manuscript")


class Citations:
    def __init__(self) -> None:
        self._entries: dict[str, str] = {}

    def __call__(self, bibtex: str, *more: str) -> str:
        """Brackets that cite these entries and say `more`. Two works under one key are told apart."""
        keys = []
        for key, entry in entries(bibtex).items():
            while self._entries.get(key, entry).split() != entry.split():
                key, entry = f"{key}x", entry.replace(key, f"{key}x", 1)
            self._entries[key] = entry
            keys.append(key)
        if not (said := "; ".join(filter(None, more))):
            return rf" \citep{{{','.join(keys)}}}" if keys else ""
        return rf" (\citealp{{{','.join(keys)}}}; {said})" if keys else f" ({said})"

    def __str__(self) -> str:
        return "\n\n".join(self._entries.values()) + "\n"
