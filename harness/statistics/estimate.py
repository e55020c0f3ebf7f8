"""A score and its uncertainty over sentences and training seeds.

With S seeds, a score is the mean of the seeds' scores, and its variance has two terms:

    seeds       s^2 / S
    sentences   the bootstrap variance of that mean, less the noise that s^2 / S holds already

Resampling three seeds would understate their term, so it enters through Student's t with
Satterthwaite's degrees of freedom. Those count the seeds' term four times over, since a few seeds
often agree by chance. The tests hold the resulting coverage and error rates by simulation.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from harness.core.metric import Column, Floats, Metric
from harness.statistics.bootstrap import FEW_UNITS, Resampler, Sample

_SEED_WEIGHT = 4
_ROUNDING = 1e-9


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class _Variance(NamedTuple):
    """The terms of a score's variance. Each may be an array, to test many pairs at once."""

    draws: Floats
    degrees_of_freedom: Floats
    seed_variance: Floats
    seed_noise: Floats
    seed_term: Floats

    @property
    def sentences(self) -> Floats:
        return np.maximum(0, self.draws - self.seed_noise)

    def error(self, seed_variance: Floats | float) -> Floats:
        return np.sqrt(self.sentences * (1 + 1 / self.degrees_of_freedom) + seed_variance)

    @np.errstate(all="ignore")
    def satterthwaite(self) -> Floats:
        terms = self.sentences**2 / self.degrees_of_freedom + self.seed_term
        freedom = (self.sentences + _SEED_WEIGHT * self.seed_variance) ** 2 / terms
        return np.where(terms > 0, freedom, inf)

    @np.errstate(all="ignore")
    def p_value(self, gap: Floats | float, units: Floats | float) -> Floats:
        """Two-sided, against zero. It comes from the standard error, not from counting resamples,
        which could never get small enough for hundreds of corrected tests."""
        from scipy.special import chdtri, stdtr

        def t_test(seed_variance: Floats, freedom: Floats) -> Floats:
            return 2 * stdtr(freedom, -np.abs(gap) / self.error(seed_variance))

        p = t_test(self.seed_variance, self.satterthwaite())
        # With few seeds t has such long tails that no gap passes a correction. A gap also counts
        # if it stands with the seeds' variance at its upper 95% confidence limit. With one seed
        # that limit is NaN, which fmin ignores.
        freedom = (_SEED_WEIGHT * self.seed_variance) ** 2 / self.seed_term
        upper_limit = self.seed_variance * freedom / chdtri(freedom, 0.95)
        p = np.fmin(p, t_test(upper_limit, self.degrees_of_freedom))
        # No paired test can say more than that all the sentences fell the same way by chance.
        return np.where(np.abs(gap) < _ROUNDING, 1.0, np.maximum(p, 0.5 ** (units - 1)))


@dataclass(frozen=True)
class Estimate:
    value: float
    #: The score on each resample of the sentences.
    draws: Floats
    #: Those of the draws' variance.
    degrees_of_freedom: float
    #: s^2 / S, and the part of it that noise in the sentences alone would cause.
    seed_variance: float = 0.0
    seed_noise: float = 0.0
    #: The seeds' term in the denominator of Satterthwaite's formula.
    seed_term: float = 0.0
    #: The count of independent sentences.
    units: float = inf
    #: The ends of the score's scale.
    least: float = -inf
    most: float = inf

    @classmethod
    def over_seeds(
        cls, values: Floats, draws: Floats, sample: Sample, least: float = -inf, most: float = inf
    ) -> Estimate:
        """From each seed's score, and its scores `(resamples, seeds)`."""
        variance = noise = term = 0.0
        if (seeds := len(values)) > 1:
            variance = float(values.var(ddof=1)) / seeds
            noise = float((draws - draws.mean(0)).var(1, ddof=1).mean()) / seeds
            term = (_SEED_WEIGHT * variance) ** 2 / (seeds - 1)
        mean, freedom = float(values.mean()), sample.degrees_of_freedom
        return cls(mean, draws.mean(1), freedom, variance, noise, term, sample.units, least, most)

    def __sub__(self, other: Estimate) -> Estimate:
        is_small = self.units < FEW_UNITS
        return Estimate(
            self.value - other.value,
            self.draws - other.draws,
            self.degrees_of_freedom,
            self.seed_variance + other.seed_variance,
            self.seed_noise + other.seed_noise,
            self.seed_term + other.seed_term,
            self.units,
            # On a test set of any size, rows that wrote the same differ by exactly nothing.
            self.least - other.most if is_small else -inf,
            self.most - other.least if is_small else inf,
        )

    def interval(self) -> Interval:
        """The 95% percentile interval, stretched from the sentences' error to the whole one."""
        from scipy.special import ndtri, stdtrit

        sentence_error = sqrt(self._variance.draws)
        error = self._variance.error(self.seed_variance)
        below = above = stdtrit(self._variance.satterthwaite(), 0.975) * error
        if sentence_error > _ROUNDING:
            low, high = map(float, np.percentile(self.draws, [2.5, 97.5]))
            stretch = below / (ndtri(0.975) * sentence_error)
            below, above = stretch * max(0, self.value - low), stretch * max(0, high - self.value)
        room_below, room_above = max(0, self.value - self.least), max(0, self.most - self.value)
        if self.units < FEW_UNITS or below + above < _ROUNDING:
            is_constant = below + above < _ROUNDING
            below = max(below, self._unseen(room_below, is_constant))
            above = max(above, self._unseen(room_above, is_constant))
        low, high = self.value - min(below, room_below), self.value + min(above, room_above)
        return Interval(self.value, float(low), float(high))

    def p_value(self) -> float:
        return float(self._variance.p_value(self.value, self.units))

    @cached_property
    def _variance(self) -> _Variance:
        seeds = self.seed_variance, self.seed_noise, self.seed_term
        return _Variance(*np.array([self.draws.var(), self.degrees_of_freedom, *seeds]))

    def _unseen(self, room: float, is_constant: bool) -> float:
        """How far the score may move for a kind of sentence that the test set happens to lack.
        Clopper and Pearson bound the share of such sentences."""
        if room < inf:
            return room * (1 - 0.025 ** (1 / self.units))
        return inf if is_constant and self.units < FEW_UNITS else 0.0


def paired_p_values(estimates: Sequence[Estimate]) -> Floats:
    """`(first - second).p_value()` for each pair, in the order of `itertools.combinations`."""
    if len(estimates) < 2:
        return np.zeros(0)
    first, second = np.triu_indices(len(estimates), 1)
    covariance = np.cov([estimate.draws for estimate in estimates], bias=True)
    draws = covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
    values, units, freedom, *seeds = np.array(
        [
            (e.value, e.units, e.degrees_of_freedom, e.seed_variance, e.seed_noise, e.seed_term)
            for e in estimates
        ]
    ).T
    variance = _Variance(draws, freedom[first], *(term[first] + term[second] for term in seeds))
    return variance.p_value(values[first] - values[second], units[first])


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
    bounds = np.cumsum([array.shape[2] for array in statistics])[:-1]

    def estimates(sums: Floats, sample: Sample) -> dict[str, Estimate]:
        found = {}
        by_metric = np.split(sums.reshape(-1, *joined.shape[1:]), bounds, 2)
        for metric, metric_sums in zip(metrics, by_metric, strict=True):
            with np.errstate(all="ignore"):
                table = metric.score(metric_sums)
            for column, values in zip(metric.columns, np.moveaxis(table, 2, 0), strict=True):
                if np.isfinite(values[0]).all():
                    # A resample may hold nothing but empty outputs.
                    draws = np.where(np.isfinite(values[1:]), values[1:], values[0])
                    scale = _scale(column, draws)
                    found[column.name] = Estimate.over_seeds(values[0], draws, sample, *scale)
        return found

    # Row 0 is the test set itself.
    with np.errstate(invalid="ignore"):  # The worst value of an open range is infinite.
        sums = {
            name: np.vstack([flat[sentences].sum(0), resampler.sums(flat, sentences)])
            for name, sentences in directions.items()
        }
    by_direction = {
        name: estimates(sums[name], resampler.sample(sentences))
        for name, sentences in directions.items()
    }
    return estimates(np.sum(list(sums.values()), 0), resampler.sample()), by_direction


def _scale(column: Column, draws: Floats) -> tuple[float, float]:
    """The column's range. An end that the scores pass was left at its default, and is open."""
    least, most = column.range
    slack = 1e-3
    return (
        least if least is not None and draws.min() >= least - slack else -inf,
        most if most is not None and draws.max() <= most + slack else inf,
    )
