"""How the library reports on long work without printing."""


class Monitor:
    """Hears notices and progress. This one ignores them; the CLI's draws them."""

    def notice(self, text: str) -> None:
        """Something that the user should know now."""

    def progress(self, label: str, done: float, total: float | None) -> None:
        """The step called `label` has come this far. It ends when `done` reaches `total`."""


SILENT = Monitor()
