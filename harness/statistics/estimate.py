"""A score and its uncertainty over sentences and training seeds.

With S seeds, a score is the mean of the seeds' scores, and its variance has two terms:

    sentences   the bootstrap variance of that mean
    seeds       s^2 / S, less the part of s^2 that sentence noise alone would cause

Resampling three seeds would understate the second term, so it enters through Student's t with
Satterthwaite's degrees of freedom. Those count the seeds' term three times over, since a few seeds
often agree by chance. The tests hold the resulting coverage and error rates by simulation.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import hypot, inf, sqrt
from typing import NamedTuple

import numpy as np

from harness.metric import Floats, Metric
from harness.statistics.bootstrap import Resampler

_SEED_CAUTION = 3
_NORMAL_QUANTILE = 1.959963984540054


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    value: float
    #: The score on each resample of the sentences.
    draws: Floats
    #: The seeds' own term of the variance.
    seed_variance: float = 0.0
    #: The seeds' share of Satterthwaite's numerator and of his denominator.
    seed_weight: float = 0.0
    seed_doubt: float = 0.0

    @classmethod
    def over_seeds(cls, values: Floats, draws: Floats) -> "Estimate":
        """From each seed's score, and its scores `(resamples, seeds)`."""
        seeds = len(values)
        if seeds == 1:
            return cls(float(values[0]), draws[:, 0])
        spread = values.var(ddof=1) / seeds
        noise = (draws - draws.mean(0)).var(1, ddof=1).mean() / seeds
        weight = _SEED_CAUTION * float(spread)
        excess = max(0.0, float(spread - noise))
        return cls(float(values.mean()), draws.mean(1), excess, weight, weight**2 / (seeds - 1))

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value - other.value,
            self.draws - other.draws,
            self.seed_variance + other.seed_variance,
            self.seed_weight + other.seed_weight,
            self.seed_doubt + other.seed_doubt,
        )

    def _freedom(self, variance: float) -> float:
        return (variance + self.seed_weight) ** 2 / self.seed_doubt if self.seed_doubt else inf

    def interval(self) -> Interval:
        """The 95% percentile interval, widened for the seeds."""
        low, high = np.percentile(self.draws, [2.5, 97.5])
        below, above = max(0, self.value - low), max(0, high - self.value)
        if self.seed_doubt:
            from scipy.special import stdtrit

            stretch = stdtrit(self._freedom(self.draws.var()), 0.975) / _NORMAL_QUANTILE
            seeds = _NORMAL_QUANTILE * sqrt(self.seed_variance)
            below, above = stretch * hypot(below, seeds), stretch * hypot(above, seeds)
        return Interval(self.value, float(self.value - below), float(self.value + above))

    def p_value(self) -> float:
        """Two-sided, against zero. It comes from the standard error, not from counting resamples,
        which could never get small enough for hundreds of corrected tests."""
        from scipy.special import stdtr

        variance = float(self.draws.var())
        error = sqrt(variance + self.seed_variance)
        if abs(self.value) < 1e-9:
            return 1.0
        return float(2 * stdtr(self._freedom(variance), -abs(self.value) / error)) if error else 0.0


def estimate(
    metrics: Sequence[Metric],
    statistics: Sequence[Floats],
    resampler: Resampler,
    directions: Mapping[str, slice],
) -> tuple[dict[str, Estimate], dict[str, dict[str, Estimate]]]:
    """Each column's estimate, overall and by direction. `statistics` holds an array
    `(seeds, sentences, k)` per metric. A score that is undefined is left out."""
    joined = np.concatenate(statistics, 2).transpose(1, 0, 2)
    flat = joined.reshape(len(joined), -1)
    bounds = np.cumsum([own.shape[2] for own in statistics])[:-1]

    def scores(sums: Floats) -> dict[str, Estimate]:
        found = {}
        for metric, own in zip(
            metrics, np.split(sums.reshape(-1, *joined.shape[1:]), bounds, 2), strict=True
        ):
            with np.errstate(all="ignore"):
                table = metric.score(own)
            for column, values in zip(metric.columns, np.moveaxis(table, 2, 0), strict=True):
                if np.isfinite(values[0]).all():
                    # A resample may hold nothing but empty outputs.
                    draws = np.where(np.isfinite(values[1:]), values[1:], values[0])
                    found[column.name] = Estimate.over_seeds(values[0], draws)
        return found

    # Row 0 is the test set itself.
    sums = {
        name: np.vstack([flat[sentences].sum(0), resampler.sums(flat, sentences)])
        for name, sentences in directions.items()
    }
    overall = scores(np.sum(list(sums.values()), 0))
    return overall, {name: scores(own) for name, own in sums.items()}
