"""`corpus select`, `enrich`, `sample` and `vote`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from hsbench.cli import common
from hsbench.cli.console import show, working
from hsbench.errors import Error
from hsbench.reports.document import Entry, Report, Table, number
from hsbench.specs.options import Format

PostsArgument = Annotated[str, typer.Argument(help="A file of posts, as for -d.")]
OutOption = Annotated[Path, Option(metavar="FILE", help="A .jsonl, .csv or .tsv file to write; add .gz to compress.")]


def _show(
    out: Path, tallies: Mapping[str, Mapping[str, int]], format: Format, caption: str = "", **more: float
) -> None:
    flat: list[dict[str, Any]] = [
        {"of": name, "kind": kind, "posts": count, "share": count / max(sum(counts.values()), 1)}
        for name, counts in tallies.items()
        for kind, count in sorted(counts.items())
    ]
    rows: list[list[Entry]] = [
        [str(each["of"]), str(each["kind"]), number(each["posts"], ","), number(each["share"], ".1%")] for each in flat
    ]
    table = Table(f"Wrote {out}", caption, ["", "", ">posts", ">share"], rows, keys=2)
    show(Report(table.title, [table], {"out": str(out), "counts": tallies, **more}, flat), format)


def select(
    dump: PostsArgument,
    out: OutOption,
    terms: Annotated[Path | None, Option(metavar="FILE", help="Words or phrases, one a line.")] = None,
    modifiers: Annotated[
        Path | None, Option(metavar="FILE", help="Words that match just before or after a group.")
    ] = None,
    groups: Annotated[Path | None, Option(metavar="FILE", help="Names of groups.")] = None,
    rest: Annotated[float, Option(min=0, max=1, help="The share of the other posts to keep, at random.")] = 0.1,
    language: common.LanguageOption = "und",
    seed: common.SeedOption = 0,
    force: common.ForceOption = False,
    format: common.FormatOption = "table",
) -> None:
    """Keep the posts that match your lists, and a random sample of the rest. The `pool` column tells them apart."""
    if bool(modifiers) != bool(groups) or not (terms or groups):
        raise Error(
            "There is nothing to match: hsbench ships no list.", "Give --terms, or both --modifiers and --groups."
        )
    with working(format) as monitor:
        from hsbench.corpus.selecting import select
        from hsbench.readers.sources import Source
        from hsbench.readers.terms import Phrases, Terms

        listed = Terms(*(Phrases.read(path, language) for path in (terms, modifiers, groups)))
        fates = select(Source.of(dump), listed, out, rest, language, seed, force, monitor)
    _show(out, {"pool": fates}, format)


def enrich(
    posts: PostsArgument,
    out: OutOption,
    sap: Annotated[
        bool, Option("--sap", help="Guess age and gender from English text. Downloads lexica for non-commercial use.")
    ] = False,
    min_words: Annotated[int, Option(min=1, help="The fewest words of an author's own that --sap guesses from.")] = 10,
    language: common.LanguageOption = "en",
    force: common.ForceOption = False,
    format: common.FormatOption = "table",
) -> None:
    """Guess the gender, country and, with --sap, age that posts lack. Given values are kept."""
    with working(format) as monitor:
        from hsbench.corpus.enriching import enrich
        from hsbench.readers.sources import Source

        origins = enrich(Source.of(posts), out, language, sap, min_words, force, monitor)
    caption = "Where each value came from. Inferred values are noisy guesses, not facts about a person."
    _show(out, origins, format, caption + ("" if sap else " Add --sap to guess age."))


def sample(
    posts: PostsArgument,
    out: OutOption,
    size: Annotated[int, Option(min=1, help="Posts for each gender and each age group of each pool.")] = 1000,
    raters: Annotated[int, Option(min=3, max=100, help="Empty columns of votes.")] = 3,
    seed: common.SeedOption = 0,
    force: common.ForceOption = False,
    format: common.FormatOption = "table",
) -> None:
    """Draw stratified samples as a sheet for raters, with a key beside it that they should not see."""
    with working(format) as monitor:
        from hsbench.corpus import sampling
        from hsbench.readers.sources import Source

        drawn = sampling.sample(Source.of(posts), out, size, raters, seed, force, monitor)
    pools = {
        pool: {group: count for (each, group), count in drawn.items() if each == pool} for pool, _ in sorted(drawn)
    }
    short = f" Some groups had fewer than {size:,} distinct posts." if min(drawn.values()) < size else ""
    _show(out, pools, format, f"Raters write Yes, No or Unsure. Keep {sampling.key_of(out)} for `corpus vote`.{short}")


def vote(
    sheets: Annotated[list[str], typer.Argument(help="The filled sheet, or each rater's copy of it.")],
    out: OutOption,
    key: Annotated[
        Path | None, Option(metavar="FILE", help="The key that `sample` wrote. [default: beside the sheet]")
    ] = None,
    force: common.ForceOption = False,
    format: common.FormatOption = "table",
) -> None:
    """Read raters' votes, measure their agreement, and write a file for racism-gold:path=FILE."""
    with working(format):
        from hsbench.corpus.voting import vote
        from hsbench.readers.sources import Source

        found = vote(list(map(Source.of, sheets)), key, out, force)
    rated = found.agreement
    caption = f"Fleiss' kappa is {number(rated.kappa).value}, over the {rated.posts:,} posts with {rated.raters} votes."
    _show(
        out,
        {"verdict": found.verdicts},
        format,
        f"{caption} Next: hsbench run -d racism-gold:path={out}",
        kappa=rated.kappa,
    )
