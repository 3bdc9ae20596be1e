"""Two systems head to head."""

from msgspec import structs

from hsbench.analysis.duel import Duel
from hsbench.reports import document as doc
from hsbench.reports.document import Bar, Entry, Report, Table, Text
from hsbench.stats.significance import FEW_GROUPS


def view(found: Duel) -> Report:
    sides = {"A": found.a, "B": found.b}
    scores: list[list[Entry]] = [
        [
            side,
            each.name,
            doc.number(each.score),
            doc.span(each.ci),
            Bar.of(side, each.score, each.ci),
        ]
        for side, each in sides.items()
    ]
    unit = "authors" if found.resampled_by == "author" else "distinct texts"
    headings = {"p_bootstrap": "p, bootstrap", "p_permutation": "p, permutation", "p_fits": "p, fits", "p_value": "p"}
    tests = {
        f">{heading}": doc.p_value(p) for key, heading in headings.items() if (p := getattr(found, key)) is not None
    }
    given = [
        f"{name} is taken as it is. For a claim about its method, give five seeds' answers in a `repeat` column."
        for name in found.taken_as_given
    ]
    given += [
        f"{name} gave no answer {doc.counted(count, 'time')}. Each counts as an error."
        for name, count in found.unanswered.items()
    ]
    blocks: list[doc.Block] = [
        Table(
            doc.titled(found.dataset, synthetic=found.synthetic),
            found.metric,
            ["", "system", ">score", ">95% CI", ""],
            scores,
            keys=2,
        ),
        Table(
            "Difference",
            f"Resampling and swapping {unit}; p is the largest of the tests, not adjusted for other comparisons.",
            [">A - B", ">95% CI", *tests],
            [[doc.number(found.delta, "+.3f"), doc.span(found.delta_ci, "+.3f"), *tests.values()]],
            given,
        ),
        doc.confusion_table(
            "Confusion matrices",
            {side: each.matrix for side, each in sides.items()},
            list(found.a.per_class),
            posts=found.posts,
        ),
        _verdict(found),
    ]
    row = structs.asdict(found) | {"a": found.a.name, "b": found.b.name}
    return Report("hsbench comparison", blocks, found, [{**row, "score_a": found.a.score, "score_b": found.b.score}])


def _verdict(found: Duel) -> Text:
    if found.winner:
        return Text(f"The winner is {found.winner}: its {found.metric} is better by {abs(found.delta):.3f}.", "best")
    if not found.inconclusive:
        return Text("There is no winner: the difference is not significant at the 5% level.")
    if found.weakness == "seeds":
        why = "with under three seeds, luck cannot be told from a gain. Use five."
    elif found.weakness == "groups":
        why = f"about {found.effective_groups:.0f} effective authors are too few to tell. Try --max-per-author 50."
    else:
        why = f"one class has under {FEW_GROUPS} test posts."
    return Text(f"There is no winner, and the test is inconclusive: {why}", "warn")
