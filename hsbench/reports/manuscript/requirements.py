"""The versions behind a run, for pip."""

import re
from importlib import metadata

from hsbench.results.record import Record

_PIN = re.compile(r"([A-Za-z0-9][\w.-]*) (\d[\w.!+-]*)")


def render(record: Record) -> str:
    versions = [f"{name} {version}" for name, version in record.versions.items() if name != "python"]
    found = filter(None, map(_PIN.fullmatch, [*versions, *record.origins.values()]))
    pins = {re.sub(r"[-_.]+", "-", each[1].lower()): each[2] for each in found}
    own = {origin.partition(" ")[0] for origin in record.origins.values()} | {"hsbench"}
    # Under such a name, an index could hold a stranger's package.
    unlisted = [name for name in pins if name in own and not _is_from_index(name)]
    python = re.sub(r"[^\w.]", "", record.versions.get("python") or "")
    lines = [
        f"# For Python {python}. First install these from their source, which is not on a package index:",
        *(f"#   {name}=={pins[name]}" for name in unlisted),
        # A local label, such as +cpu, names a build that no index has.
        *(f"{name}=={pins[name].partition('+')[0]}" for name in sorted(pins) if name not in unlisted),
    ]
    return "\n".join(lines if unlisted else [f"# For Python {python}.", *lines[1:]]) + "\n"


def _is_from_index(name: str) -> bool:
    try:
        return metadata.distribution(name).read_text("direct_url.json") is None
    except metadata.PackageNotFoundError:
        return False
