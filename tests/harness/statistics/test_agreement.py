import krippendorff
import numpy as np
import pytest
from scipy import stats

from harness.statistics.agreement import krippendorff_alpha, spearman


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_alpha_equals_the_librarys(level, seed):
    rng = np.random.default_rng(seed)
    marks = np.clip(rng.integers(1, 6, 30) + rng.integers(-1, 2, (4, 30)), 1, 5).astype(float)
    marks[rng.random(marks.shape) < 0.4] = np.nan
    units = [[int(mark) for mark in unit if not np.isnan(mark)] for unit in marks.T]
    expected = krippendorff.alpha(marks, level_of_measurement=level)
    assert krippendorff_alpha(units, level == "ordinal") == pytest.approx(expected)


def test_spearman_equals_scipys():
    pairs = np.random.default_rng(0).integers(5, size=(50, 2))
    assert spearman(pairs.tolist()) == pytest.approx(stats.spearmanr(pairs).statistic)


def test_neither_is_made_up_from_too_little():
    assert krippendorff_alpha([[1], [2]], ordinal=True) is None
    assert spearman([(1, 1), (2, 1), (3, 1)]) is None
