"""Small groups and gaps."""

import numpy as np
import pytest

from support import SIGNALS, plugin, quick


def sliced(cli, signals):
    signals.to_csv("posts.csv", index=False)
    quick("posts.csv", "noisy:size=0", plugins=[plugin(SIGNALS)], out="run")
    (found,) = cli("report", "run", "--by", "kind", "--format", "json").json["slices"]
    return {group["group"]: group for group in found["groups"]}, found["gaps"]


def test_three_missed_posts_make_no_headline(cli, signals):
    signals["kind"] = np.where((signals.index < 9) | ((signals.index < 100) & (signals["label"] == 0)), "few", "rest")
    signals.loc[signals["kind"] == "few", "good"] = 0
    groups, gaps = sliced(cli, signals)
    few = groups["few"]
    assert (few["positives"], few["recall"], few["tiny"], few["recall_tiny"], few["false_positive_rate_tiny"]) == (
        3,
        0,
        True,
        True,
        False,
    )
    assert few["recall_ci"] == pytest.approx([0, 1 - 0.025 ** (1 / 3)])
    assert not any(gaps.values())
    assert "few (tiny in hateful posts)" in cli("report", "run", "--by", "kind").out


def test_several_cells_can_be_sliced(cli, signals):
    signals.to_csv("posts.csv", index=False)
    quick("posts.csv", "weak", ["lr", "svm", "majority"], plugins=[plugin(SIGNALS)], out="run")
    found = cli("report", "run", "--by", "split", "--cell", "svm", "--cell", "lr", "--format", "json").json
    assert [each["model"] for each in found["slices"]] == ["svm", "lr"]


def test_a_real_gap_is_named(cli, signals):
    signals["kind"] = signals.index // 100
    signals.loc[:99, "good"] = signals["weak"][:100]
    gap = sliced(cli, signals)[1]["recall"]
    assert (gap["lowest"], gap["p_adjusted"] < 0.001) == ("0", True)
    assert "Largest significant gap in recall" in cli("report", "run", "--by", "kind").out
