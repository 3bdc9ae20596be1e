"""What a record says of two systems beyond a table's gains: a feature's own effect, and verdicts over datasets."""

from msgspec import Struct, structs

from hsbench.stats.pooling import Direction, Verdict
from hsbench.stats.scores import Number, Span

_OPPOSITE = {"better": "worse", "worse": "better"}


class Effect(Struct, frozen=True):
    """The gain of `features` over `baseline`, which lacks only the feature `added`, in one table."""

    dataset: str
    trained_on: str
    features: str
    model: str
    baseline: str
    added: str
    delta: Number
    delta_ci: Span
    p_value: float
    p_adjusted: float


class Gain(Struct, frozen=True):
    """One dataset's part in a verdict. `p_adjusted` is corrected over the datasets."""

    dataset: str
    language: str
    delta: float
    delta_ci: Span
    p_value: float
    p_adjusted: float
    direction: Direction


class Overall(Struct, frozen=True):
    """A comparison over datasets. `trained_on` is None where each dataset trained its own systems.

    `p_adjusted` is corrected over the run's comparisons. `left_out` says why a dataset does not count.
    """

    features: str
    model: str
    baseline: str
    baseline_model: str
    added: str | None
    trained_on: str | None
    synthetic: bool
    datasets: int
    delta: float
    delta_ci: Span | None
    p_value: float
    p_adjusted: float
    better: int
    tied: int
    worse: int
    verdict: Verdict
    gains: list[Gain]
    left_out: dict[str, str]

    @property
    def sides(self) -> tuple[tuple[str, str], tuple[str, str]]:
        return (self.features, self.model), (self.baseline, self.baseline_model)

    def reversed(self) -> "Overall":
        """The same comparison, from the baseline's side."""
        gains = [
            structs.replace(each, **_turned(each), direction=_OPPOSITE.get(each.direction, each.direction))
            for each in self.gains
        ]
        return structs.replace(
            self,
            **dict(zip(("baseline", "baseline_model"), self.sides[0], strict=True)),
            **dict(zip(("features", "model"), self.sides[1], strict=True)),
            **_turned(self),
            added=None,
            better=self.worse,
            worse=self.better,
            verdict=_OPPOSITE.get(self.verdict, self.verdict),
            gains=gains,
        )


def _turned(figures: Gain | Overall) -> dict[str, object]:
    bounds = figures.delta_ci and tuple(None if each is None else 0.0 - each for each in figures.delta_ci[::-1])
    return {"delta": 0.0 - figures.delta, "delta_ci": bounds}
