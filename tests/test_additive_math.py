"""The additive model's mathematics against R, dense algebra and brute force."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from statsmodels.nonparametric.kernel_regression import KernelReg

from ibr_nb import LocalPolynomialRegressor, SemiparametricRegressor
from ibr_nb.additive.backfitting import (
    backfit,
    centre,
    component_smoothers,
    recursive_smoothers,
)
from ibr_nb.additive.bandwidths import (
    estimated_mse,
    minimise,
    select_cv,
    select_double_smoothing,
    select_gcv,
    select_undersmoothed,
)
from ibr_nb.additive.binning import Axis, Hats, locate
from ibr_nb.additive.effects import effect_errors, effect_weights
from ibr_nb.additive.problem import AdditiveProblem
from ibr_nb.smoothers.kernels import KERNELS, kernel_weights
from ibr_nb.smoothers.local_polynomial import local_weights, neighbour_floor
from ibr_nb.studies.additive import draw_additive

REFERENCE = Path(__file__).parent / "reference" / "semiparametric.json"
CASES = [
    {key: np.array(value) for key, value in case.items()}
    for case in json.loads(REFERENCE.read_text())["cases"]
]


def close(actual, expected, tolerance=1e-8):
    assert_allclose(actual, expected, rtol=0, atol=tolerance)


def floored(x, bandwidth, weights=1.0):
    """The smoother matrix, with the neighbour floor found by brute force."""
    third = np.sort(abs(x[:, None] - x), axis=1)[:, 3]
    return local_weights(x, x, np.maximum(bandwidth, third / 2), weights=weights)


def test_every_reference_case_is_read():
    assert [case["x"].shape[1] for case in CASES] == [1, 2, 3]


@pytest.mark.parametrize("case", CASES)
def test_formulas_match_r(case):
    y, Z = case["y"], np.column_stack([np.ones(120), case["z"]])
    pairs = zip(case["x"].T, case["bandwidth"], strict=True)
    S = [local_weights(x, x, h) for x, h in pairs]
    gamma, components, _ = backfit(S, Z, y)
    close(gamma, case["backfit_gamma"])
    close(components, case["backfit_components"])
    Qs = component_smoothers(S)
    close(recursive_smoothers(S), Qs)
    A = effect_weights(Qs.sum(axis=0), Z)
    close(A @ y, case["backfit_gamma"])
    close((Qs @ (y - Z @ A @ y)).T, case["backfit_components"])
    close(effect_errors(A, case["true_mu"]).bias, case["bias"])
    close(effect_errors(A, case["true_mu"]).variance, case["variance_over_sigma2"])
    speckman = effect_weights(Qs.sum(axis=0), Z, "speckman") @ y
    close(speckman[1:], case["speckman_tau"])


@pytest.mark.parametrize("case", CASES)
def test_estimator_matches_r(case):
    X, smooth = np.hstack([case["x"], case["z"]]), range(case["x"].shape[1])
    model = SemiparametricRegressor(smooth, "backfit", case["bandwidth"])
    model.set_params(covariance="classical").fit(X, case["y"])
    close([model.intercept_, *model.coef_], case["backfit_gamma"])
    close(model.predict_components(X), case["backfit_components"])
    close((model.coef_se_ / model.sigma_) ** 2, case["variance_over_sigma2"][1:])
    model.set_params(method="speckman").fit(X, case["y"])
    close(model.coef_, case["speckman_tau"])


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("degree", [0, 1, 2])
def test_local_weights_are_weighted_least_squares(kernel, degree):
    x, y, w = np.random.default_rng(0).random((3, 60))
    at = np.array([0.0, 0.37, 0.9])
    roots = [np.sqrt(w * kernel_weights((x - t) / 0.3, kernel)) for t in at]
    expected = [
        np.polyfit(x - t, y, degree, w=root)[-1]
        for t, root in zip(at, roots, strict=True)
    ]
    close(local_weights(x, at, 0.3, degree, kernel, w) @ y, expected)


def test_one_variable_matches_statsmodels_and_refitting():
    rng = np.random.default_rng(1)
    x, at = rng.random(80), rng.uniform(0.1, 0.9, 9)
    y = 3 + np.sin(6 * x) + rng.normal(0, 0.3, 80)
    for degree, kind in enumerate(["lc", "ll"]):
        model = LocalPolynomialRegressor(0.1, degree).fit(x[:, None], y)
        peer = KernelReg(y, x, "c", kind, [0.1], rng=rng)
        close(model.predict(at[:, None]), peer.fit(at)[0])
    others = ~np.eye(80, dtype=bool)
    errors = y - [(local_weights(x[o], x[~o], 0.1) @ y[o])[0] for o in others]
    for criterion, expected in [
        ("rmse", np.sqrt(np.mean(errors**2))),
        ("map", np.mean(abs(errors / y))),
    ]:
        model = LocalPolynomialRegressor([0.1, 0.3, 1], criterion=criterion)
        assert model.fit(x[:, None], y).bandwidth_ == 0.1
        close(model.criterion_value_, expected)


def test_floor_and_cells_match_brute_force():
    x = np.round(np.random.default_rng(2).lognormal(0, 2, 400), 1)
    third = np.sort(abs(x[:, None] - x), axis=1)[:, 3]
    close(neighbour_floor(np.sort(x), x), third / 2)
    nodes = np.unique([*x[:40], x.min(), x.max()])
    cells = locate(nodes, x)
    close(cells.left + cells.share, np.interp(x, nodes, np.arange(len(nodes))))


def test_basis_products_match_the_matrix():
    rng = np.random.default_rng(3)
    x, dense, w = rng.lognormal(size=(3, 300)), rng.random((300, 2)), rng.random(300)
    axes, cells = zip(*(Axis.build(v, w, 9, 9) for v in x), strict=True)
    basis = Hats(cells, [len(axis.nodes) for axis in axes], dense)
    hats = [
        np.interp(v, axis.nodes, unit)
        for v, axis in zip(x, axes, strict=True)
        for unit in np.eye(len(axis.nodes))
    ]
    B = np.column_stack([*hats, dense])
    T = rng.normal(size=(B.shape[1],) * 2)
    close(basis.times(T), B @ T)
    close(basis.collect(w), w @ B)
    close(basis.gram(w), B.T * w @ B)
    close(basis.quadratic(T), np.diag(B @ T @ B.T))


@pytest.mark.parametrize("method", ["speckman", "backfit"])
def test_weighted_fit_and_its_errors_match_dense_algebra(method):
    rng, n = np.random.default_rng(4), 90
    x, z, y = rng.lognormal(size=(n, 2)), rng.normal(size=(n, 2)), rng.normal(size=n)
    w, groups = rng.uniform(0.2, 3, n), np.arange(n) % 15
    w /= w.mean()
    one = np.eye(n)
    M1, M2 = ((one - w / n) @ floored(v, 0.4, w) for v in x.T)
    R = (one - M2) @ np.linalg.solve(one - M1 @ M2, one - M1)
    Z = np.column_stack([np.ones(n), z])
    left = (Z if method == "backfit" else R @ Z).T * w
    A = np.linalg.solve(left @ R @ Z, left @ R)
    H = one - R @ (one - Z @ A)
    e, free = y - H @ y, 1 - H.diagonal()
    sigma2 = w @ e**2 / np.sum(w[:, None] * (one - H) ** 2 / w)
    root, restored = np.sqrt(w), np.empty(n)
    whitened = root[:, None] * H / root
    for own in (groups == g for g in range(15)):
        values, vectors = np.linalg.eigh(
            (one - (whitened + whitened.T) / 2)[own][:, own]
        )
        restored[own] = vectors * values**-0.5 @ vectors.T @ (root * e)[own] / root[own]
    clustered = (A * restored) @ np.eye(15)[groups]
    expected = {
        "hc3": A**2 @ (e / free) ** 2,
        "classical": sigma2 * A**2 @ (1 / w),
        "cluster": (clustered**2).sum(axis=1),
    }
    X = np.hstack([x, z])
    for kind, variance in expected.items():
        model = SemiparametricRegressor([0, 1], method, 0.4, covariance=kind)
        model.fit(X, y, 7 * w, groups if kind == "cluster" else None)
        close([model.intercept_, *model.coef_], A @ y)
        close(model.coef_se_**2, variance[1:])
    close(model.prediction_weights(X), H)
    close(model.leverages_, H.diagonal())
    close(model.edf_, np.trace(H))
    formula, reported = sigma2 * H**2 @ (1 / w) + (H @ e) ** 2, model.predict_se(X) ** 2
    unbounded = formula < np.quantile(formula, 0.98)  # the largest meet the ceiling
    close(reported[unbounded], formula[unbounded])
    assert (reported < formula + 1e-8).all()


@pytest.mark.parametrize("method", ["speckman", "backfit"])
@pytest.mark.parametrize(("x", "mu"), [("uniform", "rough"), ("lognormal", "sin log")])
def test_binned_fit_is_near_the_exact_one(method, x, mu):
    X, y, _ = draw_additive(np.random.default_rng(5), 900, mu=mu, x=x)
    model = SemiparametricRegressor([0, 1], method).fit(X, y)
    pairs, one = zip(X.T[:2], model.bandwidth_, strict=True), np.eye(len(y))
    M1, M2 = (centre(floored(v, h)) for v, h in pairs)
    Q = one - (one - M2) @ np.linalg.solve(one - M1 @ M2, one - M1)
    Z = np.column_stack([np.ones(len(y)), X[:, 2]])
    exact = effect_weights(Q, Z, method) @ y
    assert abs(model.coef_[0] - exact[1]) < 0.05 * model.coef_se_[0]


def test_selectors_come_near_the_minimum_of_a_full_grid():
    X, y, _ = draw_additive(np.random.default_rng(6), 120)
    problem = AdditiveProblem.of(X[:, :2], X[:, 2:], y, method="backfit")
    pilot = problem.fit(select_gcv(problem))
    first, second = (ladder[::2] for ladder in problem.ladders)
    fits = [problem.fit([a, b]) for a in first for b in second]
    for select, score in [
        (select_gcv, lambda fit: fit.rss / (120 - fit.edf) ** 2),
        (select_cv, lambda fit: np.sum((fit.residuals / (1 - fit.leverages)) ** 2)),
        (select_double_smoothing, lambda fit: estimated_mse(fit, pilot)[0]),
    ]:
        widest = pilot.bandwidths if select is select_double_smoothing else np.inf
        best = min(score(f) for f in fits if f.sound and all(f.bandwidths <= widest))
        assert score(problem.fit(select(problem))) < 1.01 * best


def test_double_smoothing_is_the_exact_mse_under_the_pilot():
    X, y, _ = draw_additive(np.random.default_rng(7), 100)
    problem = AdditiveProblem.of(X[:, :2], X[:, 2:], y, method="backfit")
    Z = np.column_stack([np.ones(100), X[:, 2]])
    Qg, Qh = (
        component_smoothers([floored(v, h) for v in X.T[:2]]).sum(axis=0)
        for h in (0.1, 0.04)
    )
    profiled = np.eye(100) - Z @ effect_weights(Qg, Z)
    residual = profiled - Qg @ profiled
    sigma2 = np.sum((residual @ y) ** 2) / np.sum(residual**2)
    expected = effect_errors(effect_weights(Qh, Z), Qg @ profiled @ y, sigma2).mse
    close(estimated_mse(problem.fit([0.04] * 2), problem.fit([0.1] * 2)), expected[1:])


def test_smoothers_that_reproduce_the_same_function_are_refused():
    with pytest.raises(ValueError, match="backfitting equations are singular"):
        component_smoothers([np.eye(3), np.eye(3)])


@pytest.mark.parametrize("seed", range(3))
def test_a_search_by_guesses_ends_near_the_full_search(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(400, 6)) + 0.5 * rng.normal(size=(400, 1))
    y = np.sin(x * np.arange(6) / 2).sum(axis=1) + rng.normal(size=400) / 2
    problem = AdditiveProblem.of(x, rng.normal(size=(400, 1)), y)

    def gcv(fit):
        return fit.rss / (400 - fit.edf) ** 2

    full, guessed = (
        problem.fit(h) for h in (minimise(problem, gcv), select_gcv(problem))
    )
    assert gcv(guessed) < 1.01 * gcv(full) < 0.97 * min(map(gcv, problem.scan.values()))


def test_undersmoothing_stops_where_it_would_raise_the_bias():
    rng = np.random.default_rng(4)
    x = rng.lognormal(size=(150, 6))
    z = np.log(x[:, :3]) + rng.normal(0, 0.3, (150, 3))
    problem = AdditiveProblem.of(x, z, np.log(x).sum(axis=1) + rng.normal(size=150))
    start, end = (
        problem.fit(s(problem), True) for s in (select_gcv, select_undersmoothed)
    )
    assert end.edf < 1.5 * start.edf
    assert (end.coefficient_variance() < 2 * start.coefficient_variance()).all()
