"""Each rule that has a constant in it, on data where the fit is wrong without it."""

import numpy as np
import pytest

from ibr_nb import AutoIBRRegressor, IBRRegressor, SemiparametricRegressor
from ibr_nb.fitting.stack import stack_weights
from ibr_nb.studies.additive import draw_additive

pytestmark = pytest.mark.filterwarnings("ignore::ibr_nb.BoundWarning")


def coverage(estimator, truth, n, d, noise, replicates):
    """The share of the domain that 95% confidence intervals cover."""
    shares = []
    for rng in map(np.random.default_rng, range(replicates)):
        X = rng.random((n + 300, d))
        m = truth(X.T)
        y = m[:n] + noise * m.std() * rng.normal(size=n)
        low, high = estimator.fit(X[:n], y).predict_interval(X[n:]).T
        shares.append(np.mean((low < m[n:]) & (m[n:] < high)))
    return np.mean(shares)


def test_the_rank_grows_until_it_no_longer_matters():
    rng = np.random.default_rng(0)
    x = rng.random((20_000, 1))
    m = np.sin(2 * np.pi * 45 * x[:, 0] ** 2)
    model = IBRRegressor().fit(x, m + 0.1 * rng.normal(size=20_000))
    assert np.std(model.fitted_values_ - m) < 0.02


def test_bands_allow_for_the_noise_in_k():
    def truth(x):
        return np.cos(6 * x[0]) + np.sqrt(x[1] + 0.1) + x[2] ** 3

    assert coverage(IBRRegressor(), truth, 200, 4, 0.32, 60) > 0.875


def test_bands_allow_for_the_gaps_between_rows():
    def truth(x):
        return np.sin(3 * x[:5]).prod(axis=0) + np.cos(4 * x[5:]).sum(axis=0) / 5

    assert coverage(IBRRegressor(), truth, 150, 10, 0.1, 20) > 0.9


def test_learned_bands_allow_for_the_learning():
    def truth(x):
        return np.sin(2 * x[:4].sum(axis=0))

    assert coverage(AutoIBRRegressor(["index"]), truth, 80, 8, 0.3, 40) > 0.9


def test_a_few_extreme_rows_move_weight_to_the_plain_pilot():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(200, 1))
    errors = shared + 0.1 * rng.normal(size=(200, 2))
    errors[0] = [12, 20]
    evidence = np.array([0.0, -np.inf])
    assert stack_weights(errors, evidence)[1] > 0.4
    errors[0] = [0, 16]  # the same defeat for the plain pilot, but ordinary tails
    assert stack_weights(errors, evidence)[1] < 0.1


def test_a_long_tail_is_undersmoothed():
    biases = []
    for rng in map(np.random.default_rng, range(20)):
        X, y, mean = draw_additive(rng, 200, 1, "sin log", x="lognormal")
        model = SemiparametricRegressor([0]).fit(X, y)
        step = np.diff(model.prediction_weights([[1, 0], [1, 1]]), axis=0)[0]
        biases.append((step @ mean - 1) / model.coef_se_[0])
    assert abs(np.mean(biases)) < 0.3
