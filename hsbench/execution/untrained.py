"""Models that do not train: each answers a post once, and every fold, repeat and training set shares that answer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hsbench.data.posts import Posts
from hsbench.execution import planning, scheduling
from hsbench.execution.outcomes import Outcome
from hsbench.execution.planning import Plan
from hsbench.monitor import Monitor
from hsbench.plugin.fingerprints import Fingerprints
from hsbench.protocols.protocol import Protocol
from hsbench.protocols.splits import Fold
from hsbench.specs.options import Options


def outcomes(
    planned: Mapping[Protocol, Sequence[Plan]], known: Fingerprints, options: Options, monitor: Monitor
) -> dict[str, Outcome]:
    """The outcomes of all plans by key, where those that do not train are cut from one fit on each tested dataset."""
    idle = {
        protocol: untrained
        for protocol, plans in planned.items()
        if (untrained := [plan for plan in plans if not (plan.problem or plan.system.model.trains)])
    }
    wholes = {posts: _whole(posts, list(idle)) for posts in dict.fromkeys(protocol.tested for protocol in idle)}
    # Neither changes its answers, so neither is part of their key.
    plain = replace(options, tune=False, seed=0)
    stand_ins: dict[Protocol, dict[str, Plan]] = {whole: {} for whole in wholes.values()}
    for protocol, plans in idle.items():
        whole = wholes[protocol.tested]
        for plan in planning.plans(whole, [(each.features, each.model, each.system) for each in plans], plain, known):
            stand_ins[whole].setdefault(plan.model.label, plan)
    trained = {key: [plan for plan in plans if plan not in idle.get(key, ())] for key, plans in planned.items()}
    once = {whole: list(plans.values()) for whole, plans in stand_ins.items()}
    done = scheduling.outcomes(trained | once, known, options, monitor)
    for protocol, plans in idle.items():
        whole = wholes[protocol.tested]
        for plan in plans:
            stand_in = stand_ins[whole][plan.model.label]
            plan.problem = stand_in.problem
            for fit, key in zip(plan.fits, plan.keys, strict=True) if not plan.problem else ():
                rows = np.searchsorted(whole.folds[0].test, fit.fold.test - protocol.first_tested_row)
                done[key] = _part(done[stand_in.keys[0]], rows)
    return done


def _whole(posts: Posts, protocols: Sequence[Protocol]) -> Protocol:
    """No training rows, and all the posts that any fold tests."""
    own = (protocol for protocol in protocols if protocol.tested is posts)
    rows = np.unique(np.concatenate([fold.test - each.first_tested_row for each in own for fold in each.folds]))
    return Protocol(posts, posts, "transfer", "none", posts.groups, None, [Fold(rows[:0], rows)])


def _part(whole: Outcome, rows: np.ndarray) -> Outcome:
    if whole.status != "ok":
        return whole
    return replace(
        whole,
        score=whole.score[rows],
        prediction=whole.prediction[rows],
        by_class=whole.by_class[rows] if len(whole.by_class) else whole.by_class,
        seconds=whole.seconds * len(rows) / len(whole.score),
    )
