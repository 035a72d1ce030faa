"""Debiased coefficients, their errors, and estimate_effect."""

import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from scipy.special import expit

from ibr_nb import (
    AutoIBRRegressor,
    ForwardSelector,
    IBRRegressor,
    SemiparametricRegressor,
    estimate_effect,
    from_formula,
)
from ibr_nb.estimators.effect_report import robustness
from ibr_nb.inference.coefficients import Hat, cluster_covariance
from ibr_nb.inference.debiasing import Smoothing
from ibr_nb.inference.linear import Residuals
from ibr_nb.plots import plot_effect


def confounded(n=300, seed=0, binary=False):
    rng = np.random.default_rng(seed)
    a, b, u, noise = rng.normal(size=(4, n))
    shared = np.sin(2 * a) * b
    z = 1.0 * (rng.random(n) < expit(shared)) if binary else shared + u / 2
    return pd.DataFrame(dict(z=z, a=a, b=b)), z + 2 * shared + noise / 2


def test_debiasing_is_the_average_of_two_estimators():
    rng = np.random.default_rng(0)
    x, w = np.sort(rng.random(40)), rng.uniform(1, 2, 40)
    K, Z, y = (
        np.exp(-abs(x - x[:, None])),
        rng.normal(size=(40, 2)),
        rng.normal(size=40),
    )
    M, W = np.c_[np.sin(9 * x), x**3], np.diag(w)
    R = np.eye(40) - K @ np.linalg.inv(K + np.linalg.inv(W))
    plain = np.linalg.solve(Z.T @ W @ R @ Z, Z.T @ W @ R)
    H = np.eye(40) - R + R @ Z @ plain
    found = Smoothing(
        plain @ y, R @ Z, y - H @ y, 0.3, H.__matmul__, W.__matmul__
    ).debias(Z, Z - M)

    twice = np.linalg.solve((Z - M).T @ W @ R @ Z, (Z - M).T @ W @ R)
    both, ridge = np.c_[Z, M], np.diag([0, 0, *(0.3 * Z.var(axis=0))])
    beside = np.linalg.solve(both.T @ W @ R @ both + ridge, both.T @ W @ R)[:2]
    weights = (twice + beside) / 2
    assert_allclose(found.weights.T, weights, atol=1e-12)
    assert_allclose(
        [found.estimate, found.doubt], [weights @ y, (beside - twice) @ y / 2]
    )
    assert_allclose(found.bias, weights @ K @ weights.T)


@pytest.mark.parametrize("sizes", [[2, 3, 4, 5, 6], [30, 3, 9]])
def test_cr2_is_bell_and_mccaffreys(sizes):
    rng, groups = np.random.default_rng(1), np.repeat(np.arange(len(sizes)), sizes)
    n = len(groups := rng.permutation(groups))
    X, y = np.c_[np.ones(n), rng.normal(size=(n, 2))], rng.normal(size=n)
    Q, a = np.linalg.qr(X)[0], np.linalg.pinv(X).T
    left = np.eye(n) - Q @ Q.T
    found = cluster_covariance(a, Residuals(left @ y, 0 * y, y**0), groups, Hat(Q, Q))
    for j in range(3):
        columns = []
        for g in range(len(sizes)):
            values, vectors = np.linalg.eigh(left[groups == g][:, groups == g])
            columns.append(
                left[:, groups == g]
                @ (vectors * values**-0.5 @ vectors.T)
                @ a[groups == g, j]
            )
        G = np.array(columns)
        values = np.linalg.eigvalsh(G @ G.T)
        assert found.matrix[j, j] == pytest.approx(np.sum((G @ y) ** 2))
        assert found.df[j] == pytest.approx(
            min(values.sum() ** 2 / (values @ values), len(sizes) - 1)
        )


def test_with_no_smooth_the_errors_are_hc2():
    X, y = confounded()
    w = 1 + X.a**2
    table = from_formula("y ~ z + a + offset(b)", X.assign(y=y), w).coef_table()
    theirs = sm.WLS(y - X.b, sm.add_constant(X[["z", "a"]]), w).fit(cov_type="HC2")
    assert_allclose(
        table[["coef", "se"]].T, [theirs.params[1:], theirs.bse[1:]], rtol=1e-5
    )


MODELS = {
    "spline": lambda: IBRRegressor(linear="z"),
    "kernel": lambda: IBRRegressor("gaussian", linear="z"),
    "low rank": lambda: IBRRegressor(linear="z", rank=60),
    "stiff": lambda: IBRRegressor(linear="z", n_iter=30, df=1.1),
    "auto": lambda: AutoIBRRegressor(["scaled", "plain"], linear="z"),
    "selector": lambda: ForwardSelector(IBRRegressor(linear="z")),
    "sum": lambda: IBRRegressor(linear="z", family="robust"),
}


@pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
def test_every_table_is_debiased(make):
    found = []
    for seed in range(8):
        model = make().fit(*confounded(200, seed))
        table = model.coef_table()
        assert_allclose(model.linear_terms_, table.iloc[:, :4])
        found.append(
            [
                *table.loc["z", ["coef", "se"]],
                model.model_.own_coefficients.estimate.item(),
            ]
        )
    coef, se, plain = np.array(found).T
    assert abs(np.mean((coef - 1) / se)) < 1 and np.mean(se) < 0.3
    assert abs(np.mean(coef) - 1) < max(abs(np.mean(plain) - 1), 0.06)


def test_a_long_series_is_debiased_too():
    rng, t = np.random.default_rng(2), np.arange(6000.0)
    cycle = np.sin(t / 4)
    X = pd.DataFrame(dict(t=t, z=cycle + rng.normal(size=6000)))
    model = IBRRegressor(linear="z", time=False).fit(
        X, X.z + 2 * cycle + rng.normal(size=6000)
    )
    low, high = model.coef_table(0.99).loc["z", ["lower", "upper"]]
    assert (
        type(model.model_.fits[0]).__name__ == "SeriesFit"
        and low < 1 < high < low + 0.15
    )


@pytest.mark.parametrize(
    "formula", ["y ~ z + s(x)", "y ~ z + s(x, w)", "y ~ z + s(x, df=4)"]
)
def test_three_treated_clusters(formula):
    rng, held = np.random.default_rng(3), []
    for _ in range(40):
        g = np.sort(rng.choice(20, 160, p=rng.dirichlet(np.full(20, 9))))
        data = pd.DataFrame(
            dict(x=rng.random(160).round(1), w=rng.random(160), z=g < 3)
        )
        data["y"] = np.sin(4 * data.x) + rng.normal(size=20)[g] + rng.normal(size=160)
        held.append(from_formula(formula, data, groups=g).coef_table().p.item() > 0.05)
    assert np.mean(held) >= 0.875


def test_the_additive_model_says_when_confounders_interact():
    X, y = confounded(600)
    with pytest.warns(UserWarning, match="'z'.*estimate_effect"):
        assert (
            "estimate_effect" in SemiparametricRegressor(["a", "b"]).fit(X, y).summary()
        )
    with warnings.catch_warnings(action="error"):
        for seed in range(10):  # only the treatment has the interaction
            X, y = confounded(600, seed)
            SemiparametricRegressor(["a", "b"]).fit(
                X, y - 2 * np.sin(2 * X.a) * X.b + X.a**2
            )


@pytest.fixture(scope="module")
def effect():
    return estimate_effect(*confounded(), "z")


def test_the_front_door(effect):
    low, high = effect.conf_int()
    assert type(effect.estimate) is float and low < 1 < high and effect.se < 0.1
    assert effect.conf_int(0.99)[0] < low and 0.55 < effect.explained < 0.75
    assert "unmeasured confounder" in effect.summary() and "overlap" in effect.summary()
    path = effect.path()
    assert path.plain[0] > 1.5 and path.edf.is_monotonic_increasing
    assert path.coef[path.factor == effect.factor].item() == pytest.approx(
        effect.estimate
    )
    assert plot_effect(effect).get_ylabel() == "slope of z"
    plt.close("all")


def test_units_order_and_names_do_not_matter(effect):
    X, y = confounded()
    table = X.assign(z=1000 * X.z + 5, a=X.a / 60, out=y * 10).sample(
        frac=1, random_state=0
    )
    before, other = table.copy(), estimate_effect(table.iloc[:, ::-1], "out", "z")
    assert table.equals(before)
    assert_allclose(
        [100 * other.estimate, 100 * other.se], [effect.estimate, effect.se], rtol=0.01
    )


def test_a_treatment_of_two_values_in_any_form():
    X, y = confounded(200, binary=True)
    base = estimate_effect(X, y, "z")
    for z, unit in [
        (X.z > 0, 1),
        (X.z.map({0: "control", 1: "drug"}), 1),
        (10 + 5 * X.z, 5),
    ]:
        assert estimate_effect(X.assign(z=z), y, "z").estimate * unit == pytest.approx(
            base.estimate, 1e-4
        )


def test_many_idle_confounders_do_not_explain_the_treatment():
    X = np.random.default_rng(8).normal(size=(100, 61))
    found = estimate_effect(X[:, :60], X[:, 0] + X[:, 1] + X[:, 60], 0)
    assert abs(found.estimate - 1) < 2.5 * found.se < 0.5 and found.explained < 0.2


def test_serial_noise_in_the_treatment_is_not_explained_away():
    rng = np.random.default_rng(1)
    for _ in range(3):
        (a, b), t = rng.normal(size=(2, 300)), np.arange(300)
        u, noise = lfilter([0.51**0.5], [1, -0.7], rng.normal(size=(2, 300)))
        X = pd.DataFrame(dict(z=np.tanh(a * b) + u, a=a, b=b, t=t))
        found = estimate_effect(X, X.z + np.tanh(a * b) + noise, "z", time="t")
        assert found.explained < 0.5 and abs(found.estimate - 1) < 3 * found.se < 0.3


def test_a_table_as_it_comes():
    X, y = confounded(500, binary=True)
    rng = np.random.default_rng(4)
    X["site"], X["day"] = rng.choice([*"pqrs"], 500), pd.date_range("2020", periods=500)
    y = y + 2 * (X.site == "q")
    X["z"], X["rare"] = (
        np.where((X.site == "q") & (rng.random(500) < 0.5), 1, X.z),
        np.where(X.a > 1, np.nan, X.b),
    )
    found = estimate_effect(X, y - confounded(500, binary=True)[0].z + X.z, "z")
    assert (
        abs(found.estimate - 1) < 3 * found.se < 0.3
        and "missing values" in found.summary()
    )


def test_average_effects_differ_as_they_should():
    rng = np.random.default_rng(5)
    a, b, noise = rng.normal(size=(3, 2000))
    z = rng.binomial(1, expit(a + a * b / 2))
    y, X = (
        z * (1 + 2 * a) + np.sin(2 * a) * b + noise,
        pd.DataFrame(dict(z=z, a=a, b=b)),
    )
    w = np.where(a > 0, 3.0, 1.0)
    for options, weights in [
        ({}, None),
        (dict(estimand="att"), z),
        (dict(sample_weight=w), w),
    ]:
        found = estimate_effect(X, y, "z", **dict(estimand="ate") | options)
        assert (
            abs(found.estimate - np.average(1 + 2 * a, weights=weights))
            < 2.5 * found.se
            < 0.25
        )


def test_with_no_confounder_it_is_the_plain_comparison():
    X, y = confounded(binary=True)
    treated, others = pd.Series(y)[X.z > 0], pd.Series(y)[X.z == 0]
    se = np.hypot(treated.sem(), others.sem())
    for estimand in ["coefficient", "ate", "att"]:
        found = estimate_effect(X[["z"]], y, "z", estimand=estimand)
        assert_allclose(
            [found.estimate, found.se], [treated.mean() - others.mean(), se], rtol=0.02
        )


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_ratios(family):
    X, _ = confounded(2000, binary=True)
    rng, eta = np.random.default_rng(6), 0.7 * X.z + np.tanh(np.sin(2 * X.a) * X.b)
    y = (
        rng.binomial(1, expit(eta))
        if family == "binomial"
        else rng.poisson(np.exp(eta))
    )
    found = estimate_effect(X, y, "z", family)
    assert abs(found.estimate - 0.7) < 2.5 * found.se and " ratio" in found.summary()


def test_robustness_is_the_strength_that_removes_the_estimate():
    rng = np.random.default_rng(7)
    hidden, u, noise = np.linalg.qr(rng.normal(size=(500, 3)))[0].T
    z = 0.6 * hidden + 0.8 * u
    # With no true effect, hidden explains 36% of z, and of what z leaves of y.
    y = 0.75 / 0.8 * hidden + noise
    slope = z @ y
    assert robustness(slope, z, y - slope * z) == pytest.approx(0.36)


@pytest.mark.parametrize(
    ("z", "options", "message"),
    [
        (
            lambda X: X.a * X.b,
            {},
            "'z' is not identified: the other columns determine it",
        ),
        (
            lambda X: X.a > 0,
            {},
            "'z' is not identified: the other columns determine it",
        ),
        (lambda X: X.a > 0, dict(estimand="ate"), "'z' is not identified"),
        (lambda X: 0 * X.a, {}, "never varies"),
        (
            lambda X: (X.a > 0) & (X.index % 2 == 0),
            dict(estimand="ate"),
            "ATE of 'z' is not identified",
        ),
        (lambda X: X.z, dict(estimand="att"), "needs a treatment of two values"),
        (lambda X: np.resize([*"abc"], 300), {}, "Keep the rows of two"),
        (lambda X: X.z.mask(X.a > 2), {}, "missing='drop'"),
        (lambda X: X.z, dict(treatment="dose"), "treatment names 'dose'"),
        (lambda X: X.z, dict(estimand="ATE"), "estimand must be one of"),
    ],
)
def test_what_cannot_be_estimated_is_refused(z, options, message):
    X, y = confounded()
    with pytest.raises(ValueError, match=message):
        estimate_effect(X.assign(z=z(X)), y, **dict(treatment="z") | options)


def test_errors_are_right_where_the_influential_rows_are_the_noisy_ones():
    rng, found = np.random.default_rng(0), []
    for _ in range(400):
        x, u, noise = rng.uniform(1, 11, 100), *rng.normal(size=(2, 100))
        model = IBRRegressor(linear=1, n_iter=300).fit(np.c_[x, u / x], noise / x)
        found.append(model.coef_table().iloc[0, :2])
    estimates, se = np.transpose(found)
    assert 0.95 < np.mean(se**2) / np.mean(estimates**2) < 1.25
