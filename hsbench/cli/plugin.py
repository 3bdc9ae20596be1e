"""`plugin new` and `plugin check`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from hsbench.cli import common
from hsbench.cli.console import show, working
from hsbench.reports.document import TONES, Entry, Report, Table, Text, printable


def new(
    name: Annotated[str, typer.Argument(help="The component's name: lower-case letters, digits and hyphens.")],
    kind: Annotated[
        Literal["feature", "model", "text-model", "dataset"], typer.Option(help="What the plugin adds.")
    ] = "feature",
) -> None:
    """Write the folder hsbench-NAME: an installable package with a working component, a test and a README."""
    from hsbench.plugin.scaffold import scaffold

    folder, flag = scaffold(name, kind, Path()), kind.removeprefix("text-")[0]
    typer.echo(printable(f"Wrote {folder}. Next:"))
    typer.echo(f"  pip install ./{folder}\n  hsbench plugin check {name}\n  hsbench run -{flag} {name}")


def check(
    name: Annotated[
        str | None, typer.Argument(help="A component with its parameters, or a plugin. [default: all]")
    ] = None,
    format: common.FormatOption = "table",
    plugins: common.PluginOption = None,
) -> None:
    """Test components against the plugin contract. Exits with 1 if a check fails."""
    with working(format) as monitor:
        from hsbench import testing

        found = testing.run_checks(name, plugins or (), monitor)
    rows: list[list[Entry]] = []
    for kind, component in dict.fromkeys((each.kind, each.component) for each in found):
        own = [each for each in found if (each.kind, each.component) == (kind, component)]
        for each in own:
            if each.status != "pass" or name:
                rows.append(
                    [
                        Text(each.status, TONES[each.status]),
                        f"{kind} {component}",
                        f"{each.name}: {each.detail}".removesuffix(": "),
                    ]
                )
        if not name and all(each.status == "pass" for each in own):
            rows.append([Text("pass", "good"), f"{kind} {component}", f"all {len(own)} checks"])
    data = [vars(each) for each in found]
    show(
        Report(
            "Plugin checks",
            [Table("Plugin checks", "", ["status", "component", "check"], rows, keys=2)],
            {"checks": data},
            data,
        ),
        format,
    )
    raise typer.Exit(int(any(each.status == "fail" for each in found)))
