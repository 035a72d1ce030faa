"""Landmarks, nodes and far values must not change the answer."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ibr_nb import (
    AutoIBRRegressor,
    ForwardSelector,
    IBRRegressor,
    LocalPolynomialRegressor,
    SemiparametricRegressor,
    load,
)

JOINT = [IBRRegressor, AutoIBRRegressor, ForwardSelector]
ADDITIVE = [SemiparametricRegressor, LocalPolynomialRegressor]
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def cycles(n, period, seed=0):
    t = np.arange(float(n))
    mean = np.sin(2 * np.pi * t / period) + t / n
    return t[:, None], mean + np.random.default_rng(seed).normal(0, 0.3, n), mean


@pytest.mark.parametrize("estimator", [IBRRegressor, AutoIBRRegressor, *ADDITIVE])
def test_a_short_cycle_is_found_past_the_exact_path(estimator):
    t, y, mean = cycles(3100, 100 if estimator is SemiparametricRegressor else 31)
    if estimator is LocalPolynomialRegressor:  # a limit that its chapter states
        warnings.filterwarnings("ignore", "The errors look serially")
    assert np.std(estimator().fit(t, y).fitted_values_ - mean) < 0.16


def test_the_switch_to_the_banded_path_makes_no_jump():
    t, y, mean = cycles(3001, 20)
    exact, banded = (IBRRegressor().fit(t[:n], y[:n]) for n in (3000, 3001))
    errors = [np.std(m.predict(t[:3000]) - mean[:3000]) for m in (exact, banded)]
    assert errors[1] == pytest.approx(errors[0], rel=0.15)


@pytest.fixture(scope="module")
def long_series():
    t, y, mean = cycles(12_000, 24)
    rng = np.random.default_rng(1)
    z, w = rng.normal(size=len(y)), rng.uniform(0.5, 2, len(y))
    X = pd.DataFrame({"t": t[:, 0], "z": z})
    y, mean = mean + 2 * z + (y - mean) / np.sqrt(w), mean + 2 * z
    return X, y, mean, IBRRegressor(linear="z").fit(X, y, w)


def test_a_long_series_has_its_curve_effect_and_band(long_series):
    X, _, mean, model = long_series
    assert np.std(model.fitted_values_ - mean) < 0.14
    estimate, se = model.coef_table().loc["z"].iloc[:2]
    assert abs(estimate - 2) < 3 * se < 0.01
    low, high = model.predict_interval(X[::10]).T
    assert 0.92 < np.mean((low < mean[::10]) & (mean[::10] < high)) < 0.995


def test_a_long_series_is_a_linear_smoother_that_pickles(long_series):
    X, y, _, model = long_series
    new = X[:20] + 0.5
    assert_allclose(model.prediction_weights(new) @ y, model.predict(new), atol=1e-6)
    again = pickle.loads(pickle.dumps(model))
    assert_allclose(again.predict_interval(new), model.predict_interval(new))


@pytest.mark.parametrize("estimator", JOINT + ADDITIVE)
@pytest.mark.parametrize("far", [[999999], [-9999] * 4, [1e3, 1e6, -1e9]])
def test_far_values_leave_the_fit_elsewhere_as_good(estimator, far):
    rng = np.random.default_rng(2)
    X = rng.uniform(size=(200, 1 if estimator is LocalPolynomialRegressor else 2))
    mean = np.sin(7 * X[:, 0])
    y, dirty, rest = mean + rng.normal(0, 0.2, 200), X.copy(), slice(len(far), None)
    dirty[: len(far), 0] = far
    clean, found = (estimator().fit(x, y).predict(X[rest]) for x in (X, dirty))
    # The far rows' y no longer go with their x, so they do add a little noise.
    assert np.std(found - mean[rest]) < np.std(clean - mean[rest]) + 0.04


def test_the_gradient_is_the_slope_on_both_sides_of_a_closed_gap():
    rng = np.random.default_rng(3)
    x = np.r_[rng.uniform(size=150), 5000 + rng.uniform(size=10)][:, None]
    model = IBRRegressor().fit(x, np.sin(5 * x[:, 0]) + rng.normal(0, 0.1, 160))
    new, step = np.array([[0.3], [0.8], [2500], [5000.5]]), 1e-5
    slopes = (model.predict(new + step) - model.predict(new - step)) / (2 * step)
    assert_allclose(model.gradient(new)[:, 0], slopes, atol=1e-3)


@pytest.mark.parametrize("estimator", ADDITIVE)
def test_a_small_sample_reaches_a_small_bandwidth(estimator):
    x = np.linspace(0, 1, 30)[:, None]
    mean = np.sin(16 * x[:, 0])
    y = mean + np.random.default_rng(4).normal(0, 0.03, 30)
    assert np.std(estimator().fit(x, y).fitted_values_ - mean) < 0.15


@pytest.mark.parametrize("time", [False, 0])
def test_a_local_line_follows_a_cycle_past_any_count_of_nodes(time, tmp_path):
    t, rng = np.arange(20_000.0)[:, None], np.random.default_rng(0)
    truth = np.sin(2 * np.pi * t[:, 0] / 24)
    y = truth + 0.2 * rng.normal(size=20_000)
    model = LocalPolynomialRegressor(time=time).fit(t, y)
    assert np.std(model.fitted_values_ - truth) < 0.12
    low, high = model.predict_interval(t).T
    assert np.mean((low < truth) & (truth < high)) > 0.92
    assert np.mean(high - low) < 0.7
    new = np.array([[10.3], [9000.5], [20_050]])
    assert np.allclose(model.prediction_weights(new) @ y, model.predict(new))
    model.save(tmp_path / "model.ibr")
    assert np.allclose(
        load(tmp_path / "model.ibr").predict_se(new), model.predict_se(new)
    )


def test_banded_errors_of_a_local_line_are_the_dense_ones():
    rng = np.random.default_rng(1)
    x, w = rng.random((2000, 1)), rng.uniform(0.5, 2, 2000)
    y = np.sin(9 * x[:, 0]) + rng.normal(size=2000) / w**0.5
    (fit,) = LocalPolynomialRegressor().fit(x, y, w).model_.fits
    P, relative = np.linspace(-1.5, 1.5, 50)[:, None], 1 + x[:, 0]
    banded = fit.linear.band_errors(fit.sample.rows, 0.7, relative, None)
    assert np.allclose(banded(P), fit.errors(0.7, relative)(P))
