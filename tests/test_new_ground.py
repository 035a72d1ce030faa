"""Beyond the data, in its gaps, without noise, and with more columns than rows."""

import numpy as np
import pytest
from scipy.signal import lfilter

from ibr_nb import (
    AutoIBRRegressor,
    ForwardSelector,
    IBRRegressor,
    LocalPolynomialRegressor,
    SemiparametricRegressor,
)

JOINT = [IBRRegressor, AutoIBRRegressor]
EVERY = pytest.mark.parametrize(
    "estimator", [*JOINT, SemiparametricRegressor, LocalPolynomialRegressor]
)


def seasons(t):
    return 20 + 10 * np.sin(2 * np.pi * t)


def noisy(t):
    return seasons(t) + np.random.default_rng(0).normal(0, 2, len(t))


@EVERY
@pytest.mark.parametrize("years", [4, 4.25, 4.6])
def test_a_forecast_is_plausible_and_its_interval_useful(estimator, years):
    t, later = np.linspace(0, years, 500), years + np.linspace(0.01, 1.5, 100)
    model = estimator().fit(t[:, None], noisy(t))
    assert (abs(model.predict(later[:, None]) - 20) < 20).all()
    low, high = model.predict_interval(later[:, None]).T
    assert np.mean((low < seasons(later)) & (seasons(later) < high)) >= 0.8
    assert (high - low).max() < 80


@EVERY
def test_the_band_opens_across_a_gap(estimator):
    t = np.r_[np.linspace(0, 2, 250), np.linspace(3.2, 5, 250)]
    gap = np.linspace(2.05, 3.15, 50)
    model = estimator().fit(t[:, None], noisy(t))
    assert (abs(model.predict(gap[:, None]) - 20) < 25).all()
    low, high = model.predict_interval(gap[:, None]).T
    assert np.mean((low < seasons(gap)) & (seasons(gap) < high)) >= 0.8


@pytest.mark.parametrize("estimator", JOINT)
@pytest.mark.parametrize("d", [2, 4])
@pytest.mark.filterwarnings("error::UserWarning")
def test_without_noise_the_fit_interpolates_and_knows_its_error(estimator, d):
    X, new = np.random.default_rng(1).uniform(size=(2, 40 * d, d))
    y, truth = (np.sin(3 * x.sum(axis=1)) * np.exp(x[:, 0]) for x in (X, new))
    model = estimator().fit(X, y)
    error, se = model.predict(new) - truth, model.predict_se(new)
    exact = IBRRegressor(n_iter=10**8).fit(X, y)
    assert np.std(error) < 1.2 * np.std(exact.predict(new) - truth)
    assert np.median(model.predict_se(X)) < np.median(se)
    assert np.sqrt(np.mean(error**2)) / 3 < np.sqrt(np.mean(se**2)) < 0.15 * np.std(y)


@pytest.mark.parametrize("shape", [(30, 100), (50, 60)])
def test_with_more_columns_than_rows_auto_knows_how_little_it_knows(shape):
    rng = np.random.default_rng(2)
    X, new = rng.normal(size=shape), rng.normal(size=(300, shape[1]))
    y, later = (0.5 * x[:, 0] + rng.normal(size=len(x)) for x in (X, new))
    model = AutoIBRRegressor().fit(X, y)
    assert np.mean((model.predict(new) - later) ** 2) < 1.15 * np.mean(
        (y.mean() - later) ** 2
    )
    low, high = model.predict_interval(new, kind="prediction").T
    assert np.mean((low < later) & (later < high)) > 0.85


def test_the_default_selector_finds_columns_that_matter_only_together():
    rng = np.random.default_rng(3)
    X = rng.uniform(-1, 1, (200, 5))
    y = X[:, 1] * X[:, 3] + rng.normal(0, 0.1, 200)
    assert {1, 3} <= set(ForwardSelector().fit(X, y).selected_)


@pytest.mark.filterwarnings("ignore:.*concurvity")
@pytest.mark.parametrize("seed", range(5))
def test_shares_that_add_to_one_after_rounding_do_not_amplify_noise(seed):
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet([4, 1, 1, 0.5, 3], 900).round(4)
    X = np.c_[shares, rng.integers(2, size=900)]
    y = 3 * X[:, 0] + X[:, -1] + rng.normal(size=900)
    model = SemiparametricRegressor().fit(X[:300], y[:300])
    assert np.mean((model.predict(X[300:]) - y[300:]) ** 2) < 1.3


@pytest.mark.filterwarnings("ignore:.*concurvity")
def test_curves_that_cancel_on_the_rows_are_not_followed_off_them():
    rng = np.random.default_rng(0)
    a, b, noise = rng.random((3, 300))
    X, y = np.c_[a, np.sin(4 * a) + 1e-4 * b], np.sin(3 * a) + noise
    model = SemiparametricRegressor(bandwidth=[0.01, 0.02]).fit(X, y)
    new, truth = np.c_[a, rng.permutation(X[:, 1])], np.sin(3 * a) + 0.5
    curves = model.intercept_ + model.predict_components(new).sum(axis=1)
    errors = [np.mean((fit - truth) ** 2) for fit in (model.predict(new), curves)]
    assert errors[0] < errors[1] / 30
    assert model.prediction_weights(new) @ y == pytest.approx(model.predict(new))


@pytest.mark.filterwarnings("ignore")
def test_a_kernel_does_not_read_back_a_curve_that_follows_the_weather():
    rng, day = np.random.default_rng(0), np.arange(1700)
    y = seasons(day / 365) + lfilter([1], [1, -0.7], rng.normal(0, 4, 1700))
    X, seen = np.c_[day, day % 365], (day % 10 > 0) & (day < 1500)
    model = AutoIBRRegressor().fit(X[seen], y[seen])
    low, high = model.predict_interval(X, kind="prediction").T
    covered = (low < y) & (y < high)
    assert covered[~seen & (day < 1500)].mean() > 0.8 and covered[1500:].mean() > 0.8
