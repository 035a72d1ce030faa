"""The shared core: every estimator is one kind of linear smoother."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

from ibr_nb import (
    DuchonSpline,
    GaussianKernel,
    IBRRegressor,
    LocalPolynomialRegressor,
    PenalizedSmoother,
    Sample,
    SemiparametricRegressor,
    ibr_filter,
)

pytestmark = pytest.mark.filterwarnings("ignore::ibr_nb.BoundWarning")
rng = np.random.default_rng(0)
X, W = rng.random((90, 3)), rng.uniform(0.5, 2, 90)
Y, OTHER = np.sin(5 * X[:, 0]) + X[:, 2] + 0.2 * rng.normal(size=90), rng.random(90)
FIXED = pytest.mark.parametrize(
    "estimator",
    [
        IBRRegressor(n_iter=30, linear=2),
        IBRRegressor("gaussian", n_iter=300, linear=2, rank=25),
        SemiparametricRegressor([0, 1], bandwidth=0.1),
        SemiparametricRegressor([0, 1], "backfit", bandwidth=0.1),
        LocalPolynomialRegressor(0.1, column=0),
    ],
    ids=repr,
)


@FIXED
def test_the_linear_fit_smooths_another_response_as_a_refit_would(estimator):
    linear = estimator.fit(X, Y, W).model_.fits[0].linear
    refit = estimator.fit(X, OTHER, W)
    mean = np.average(OTHER, weights=W)
    found = mean + linear.smooth(OTHER[:, None] - mean)[:, 0]
    assert_allclose(found, refit.fitted_values_, atol=1e-7)

    R = linear.project(np.eye(90))
    assert_allclose(linear.adjoint(np.eye(len(R))), R.T, atol=1e-9)
    variances = OTHER / W * W.mean()
    assert_allclose(linear.noise(OTHER), R * variances @ R.T, atol=1e-9)


@pytest.mark.parametrize("rank", [None, 25])
@pytest.mark.parametrize("pilot", [DuchonSpline(), GaussianKernel()], ids=repr)
def test_a_spectrum_holds_no_y(pilot, rank):
    own, other = (Sample.of(X[:, :2], y, X[:, 2:], W) for y in (Y, OTHER))
    spectrum = pilot.decompose(own, 1.5, rank).spectrum
    found, expected = spectrum.project(other.rows), pilot.decompose(other, 1.5, rank)
    filters = ibr_filter(spectrum.eigenvalues, [1, 10, 1000])
    assert_allclose(found.rss(filters), expected.rss(filters), rtol=1e-6)


@FIXED
def test_the_predictor_is_plain_data(estimator):
    def walk(thing):
        assert not (callable(thing) or isinstance(thing, Sample))
        if dataclasses.is_dataclass(thing):
            for field in dataclasses.fields(thing):
                walk(getattr(thing, field.name))

    model = estimator.fit(X, Y).model_
    walk(model.fits[0].predictor)
    assert_allclose(model.function.predict(X), estimator.fitted_values_)


@pytest.mark.parametrize("extrapolation", ["linear", "constant"])
@pytest.mark.parametrize("smoother", ["duchon", "gaussian"])
@pytest.mark.parametrize("n_iter", [None, 4321])
def test_cross_validation_scores_what_predict_returns(smoother, extrapolation, n_iter):
    t = np.linspace(0, 6, 150)
    table, cv = np.c_[t, np.cos(7 * t), t**2 % 1], TimeSeriesSplit(4)
    y = t + np.sin(2 * t) + 0.3 * np.random.default_rng(1).normal(size=150)
    options = dict(df=1.1, extrapolation=extrapolation, linear=2)
    model = IBRRegressor(smoother, criterion="cv", cv=cv, n_iter=n_iter, **options)
    model.fit(table, y)
    refit = IBRRegressor(smoother, n_iter=model.n_iter_, **options)
    errors = -cross_val_score(refit, table, y, cv=cv, scoring="neg_mean_squared_error")
    tolerance = 1e-7 if n_iter else 1e-3
    assert model.criterion_value_ == pytest.approx(errors.mean(), rel=tolerance)


@pytest.mark.parametrize("rank", ["exact", 10, 60])
@pytest.mark.parametrize(
    "profile",
    [lambda r: np.sqrt(r * r + 9), lambda r: -(r**3), lambda r: np.cos(2 * r)],
    ids=["multiquadric", "cubic", "cosine"],
)
def test_an_indefinite_kernel_is_refused_at_every_rank(profile, rank):
    class Wrong(PenalizedSmoother):
        def kernel(self, A, B):
            return profile(cdist(A, B))

    with pytest.raises(ValueError, match="not positive definite"):
        IBRRegressor(Wrong(), rank=rank).fit(X, Y)


@pytest.mark.parametrize("kind", [IBRRegressor, SemiparametricRegressor])
@pytest.mark.parametrize("rate", [0.05, 0.5])
@pytest.mark.parametrize("levels", [6, 40, 300])
def test_discrete_rows_that_agree_by_chance_all_count(kind, rate, levels):
    rng = np.random.default_rng(levels)
    table = rng.integers(levels, size=(900, 2))
    y = 1.0 * (rng.random(900) < 2 * rate * table[:, 0] / levels)
    assert kind().fit(table, y).summary().facts["rows"] == 900
