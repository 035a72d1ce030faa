"""The joint kernel at full rank, against dense linear algebra and simulation."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag

from ibr_nb import AutoIBRRegressor, load
from ibr_nb.fitting.patching import PatchedFit, places
from ibr_nb.inference.patched import dense_features
from ibr_nb.smoothers.patches import every_patch


def tracks(seed, count=200, noise=0.1):
    """Eight readings along each of many short tracks, each with a level of its own."""
    rng = np.random.default_rng(seed)
    starts, headings = rng.random((count, 1, 3)), rng.normal(0, 0.003, (count, 1, 3))
    X = (starts + np.arange(8)[:, None] * headings).reshape(-1, 3)
    truth = np.sin(4 * X[:, 0] * X[:, 1]) + 0.6 * np.repeat(rng.normal(size=count), 8)
    held = np.arange(len(X)) % 4 == 1
    y = truth + noise * rng.normal(size=len(X))
    return pd.DataFrame(X, columns=[*"abc"]), y, truth, held


def patched(model):
    (fit,) = [fit for fit in model.model_.fits if isinstance(fit, PatchedFit)]
    return fit


@pytest.fixture(scope="module")
def case():
    X, y, truth, held = tracks(0)
    X.iloc[:40:2] = X.iloc[1:40:2].to_numpy()[::-1]  # some rows share their columns
    w = np.random.default_rng(1).uniform(0.7, 1.3, len(y))
    model = AutoIBRRegressor().fit(X[~held], y[~held], w[~held])
    return model, X[~held], y[~held], X[held], truth[held]


def test_the_fit_and_its_left_out_errors_are_those_of_one_dense_solve(case):
    model, *_ = case
    fit, rows = patched(model), model.model_.survey.rows.gather()
    patches, pilot = fit.posterior.patches, fit.link.pilot
    every, place = every_patch(patches.cuts), places(patches.values, rows.X)
    K = block_diag(*(patches.kernel(own, patches.points[own]) for own in every))
    F = np.delete(dense_features(pilot, rows.X), pilot.dense - 1, axis=1)
    inverse = np.linalg.inv(K[np.ix_(place, place)] + np.diag(1 / rows.w))
    V = np.linalg.inv(F.T @ inverse @ F + np.diag(fit.precision))
    P = inverse - inverse @ F @ V @ F.T @ inverse
    solved, inside = P @ (rows.y - fit.link.centre), patches.own_shares()[place] == 1
    assert len(every) > 2 and 0.6 < inside.mean() < 1
    assert_allclose(fit.left_out(rows), rows.y - solved / P.diagonal(), atol=1e-4)
    assert_allclose(
        fit.link(rows.X)[inside], (rows.y - solved / rows.w)[inside], atol=1e-4
    )
    leverages = 1 - P.diagonal() / rows.w
    assert_allclose(fit.leverages(rows.X, rows.w)[inside], leverages[inside], atol=1e-4)


def test_weights_leverages_and_gradients_agree_with_predict(case):
    model, _, y, new, _ = case
    assert_allclose(model.prediction_weights(new) @ y, model.predict(new), atol=1e-4)
    assert model.leverages_.sum() == pytest.approx(model.edf_)
    step = np.array([1e-7, 0, 0])
    rise = model.predict(new + step) - model.predict(new - step)
    assert_allclose(model.gradient(new)[:, 0], rise / 2e-7, rtol=0.01, atol=0.01)


def test_the_fit_does_not_jump_at_a_cut(case):
    def largest_step(count):
        line = np.linspace([0.1, 0.1, 0.1], [0.9, 0.8, 0.9], count)
        return abs(np.diff(case[0].predict(pd.DataFrame(line, columns=[*"abc"])))).max()

    assert largest_step(40_000) < largest_step(4000) / 8


def test_bands_cover_on_the_tracks_and_widen_off_them(case):
    model, *_, new, truth = case
    low, high = model.predict_interval(new).T
    assert np.mean((low < truth) & (truth < high)) > 0.92
    others = tracks(5)[0]
    assert model.predict_se(others).mean() > 2 * model.predict_se(new).mean()


def test_draws_curves_and_a_saved_model(case, tmp_path):
    model, _, _, new, _ = case
    draws = model.sample(new[:20], 2000, 0)
    assert_allclose(draws.std(axis=0), model.predict_se(new[:20]), rtol=0.1)
    close = model.sample(pd.concat([new[:1], new[:1] + 1e-5]), 200, 0)
    assert np.corrcoef(close.T)[0, 1] > 0.99
    model.save(tmp_path / "model.ibr")
    loaded = load(tmp_path / "model.ibr")
    for variance in ("constant", "varying"):
        assert_allclose(
            loaded.predict_se(new, variance), model.predict_se(new, variance)
        )
        curves = (m.component("a", 5, variance=variance) for m in (loaded, model))
        pd.testing.assert_frame_equal(*curves)


def test_row_order_and_units_change_nothing():
    X, y, _, held = tracks(2, 150)
    first = AutoIBRRegressor().fit(X, y)
    second = AutoIBRRegressor().fit(1000 * X[::-1].reset_index(drop=True), 5 * y[::-1])
    new = X[held] + 0.001
    assert_allclose(second.predict(1000 * new) / 5, first.predict(new), atol=1e-3)


def test_without_noise_the_ratio_stays_where_rounding_does_no_harm():
    X, y, _, held = tracks(3, noise=0)
    model = AutoIBRRegressor().fit(X[~held], y[~held])
    assert np.mean((model.predict(X[held]) - y[held]) ** 2) < 0.01 * y.var()


def test_a_family_with_an_offset_is_the_same_on_dask():
    X, _, truth, _ = tracks(6, 140)
    rng = np.random.default_rng(0)
    data = X.assign(people=rng.uniform(5, 20, len(X)))
    data["y"] = rng.gamma(50, data["people"] * np.exp(truth) / 50)
    formula = "y ~ s(a, b, c) + offset(np.log(people))"
    models = [
        AutoIBRRegressor(formula=formula, family="gamma").fit(table)
        for table in (data, dd.from_pandas(data, npartitions=3))
    ]
    assert all(map(patched, models))
    assert_allclose(*(model.predict(data) for model in models), rtol=1e-3)
    assert np.std(np.log(models[0].predict(data) / data["people"]) - truth) < 0.1


def test_counts_gain_too_and_declared_groups_are_not_remembered():
    X, y, truth, held = tracks(4)
    counts = np.random.default_rng(0).poisson(mean := np.exp(1.5 + truth))
    model = AutoIBRRegressor(family="poisson").fit(X[~held], counts[~held])
    assert patched(model)
    assert np.mean(np.log(model.predict(X[held]) / mean[held]) ** 2) < 0.12
    grouped = AutoIBRRegressor().fit(X, y, groups=np.arange(len(X)) // 8)
    assert not any(isinstance(fit, PatchedFit) for fit in grouped.model_.fits)


def test_a_curve_leaves_the_effects_of_single_values_to_cheaper_terms():
    rng = np.random.default_rng(0)
    route, x = rng.integers(500, size=2500), rng.normal(size=2500)
    mean = rng.normal(size=500)[route] + np.sin(x)
    X, y = np.c_[route, x], mean + rng.normal(0, 0.3, 2500)
    model = AutoIBRRegressor().fit(X, y)
    assert max(term.rank for term in model.model_.terms) <= 250
    assert np.mean((model.predict(X) - mean) ** 2) < 0.04


def test_a_curve_for_each_of_many_small_levels_has_few_shapes():
    rng = np.random.default_rng(0)
    g, x = rng.integers(150, size=1500), rng.normal(size=1500)
    y = rng.normal(size=150)[g] * x + rng.normal(0, 0.5, 1500)
    model = AutoIBRRegressor().fit(pd.DataFrame(dict(x=x, g=pd.Categorical(g))), y)
    pair = next(term for term in model.model_.terms if term.name == "x:g")
    assert len(pair.basis.log_variances) == 2 and model.sigma_ < 0.56
