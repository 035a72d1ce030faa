"""The learned pilots, against brute force, finite differences and simulation."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.stats import multivariate_normal
from sklearn.utils.estimator_checks import parametrize_with_checks

from ibr_nb import AutoIBRRegressor, ForwardSelector, IBRRegressor, Sample, load, plots
from ibr_nb.fitting.evidence import _Posterior, compact_blocks, learn, learn_in_blocks
from ibr_nb.fitting.stack import PILOTS, stack_weights
from ibr_nb.smoothers.interface import central_differences
from ibr_nb.smoothers.learned import LearnedPilot, Polynomial, Radial, Warp
from ibr_nb.studies.designs import draw_sample, paper_function, prediction_errors

pytestmark = pytest.mark.filterwarnings("ignore::ibr_nb.BoundWarning")
rng = np.random.default_rng(7)
X, NEW = rng.random((100, 3)), rng.random((50, 3))
Y = np.sin(4 * X[:, 0] + 2 * X[:, 1]) + 0.2 * rng.normal(size=100)
ROWS = Sample.of(X, Y, rng.random((100, 1)), rng.uniform(0.5, 2, 100)).rows.gather()
BOX = np.array([ROWS.X.min(axis=0), ROWS.X.max(axis=0)])
POLYNOMIAL = Polynomial(BOX, np.array([5, 3, 1]), [0, 1, 2], joint=4)
KINDS = {
    "bowl": LearnedPilot([Radial(3, bowl=BOX)]),
    "direction": LearnedPilot([Radial(3, direction=np.full(3, 0.3))]),
    "both": LearnedPilot([Radial(3, bowl=BOX, direction=np.full(6, 0.3))]),
    "polynomial": LearnedPilot([POLYNOMIAL]),
    "sum": LearnedPilot(
        [Radial(3, rough=True), POLYNOMIAL], warp=Warp.of(np.exp(ROWS.X))
    ),
}


@pytest.fixture(params=KINDS)
def pilot(request):
    kind = KINDS[request.param]
    mean = np.concatenate(kind.parts())
    theta = mean + 0.3 * np.random.default_rng(0).normal(size=len(mean))
    return LearnedPilot(kind.terms, theta, kind.warp, 0.2)


def test_kernel_gradient_inside_and_outside_the_range(pilot):
    points, delta = 1.3 * ROWS.X[:20] + 0.1, np.cos(np.arange(200.0)).reshape(100, 2)
    numerical = central_differences(lambda X: pilot.kernel(X, ROWS.X) @ delta, points)
    analytic = pilot.kernel_gradient(points, ROWS.X, delta)
    np.testing.assert_allclose(analytic, numerical, atol=1e-4 * abs(numerical).max())


def test_cost_is_the_density_of_the_contrasts_and_its_gradient_is_right(pilot):
    posterior = _Posterior(pilot, ROWS)
    contrasts = np.linalg.svd(np.column_stack([np.ones(100), ROWS.Z]))[0][:, 2:]

    def brute(theta):
        K = LearnedPilot(pilot.terms, theta[1:], pilot.warp).kernel(ROWS.X, ROWS.X)
        V = contrasts.T @ (K + np.diag(np.exp(theta[0]) / ROWS.w)) @ contrasts
        away = theta - posterior.mean
        density = multivariate_normal(cov=V).logpdf(contrasts.T @ ROWS.y)
        return away @ posterior.precision @ away / 2 - density - 49 * np.log(2 * np.pi)

    theta = np.r_[-1.5, pilot.theta]
    point = posterior.at(theta)
    assert point.cost == pytest.approx(brute(theta), abs=1e-4)
    downhill = posterior.linearize(point)[0]
    np.testing.assert_allclose(-downhill, approx_fprime(theta, brute, 1e-6), atol=2e-3)


def test_learning_ends_near_the_optimum(pilot):
    learned, posterior = learn(pilot, ROWS).pilot, _Posterior(pilot, ROWS)
    theta = np.r_[np.log(learned.penalty), learned.theta]

    def cost(theta):
        point = posterior.at(theta)
        return point.cost, -posterior.linearize(point)[0]

    assert cost(theta)[0] < minimize(cost, theta, jac=True).fun + 1


def test_errors_match_relearning_without_each_row():
    def error(pilot, row, rest):
        V = pilot.kernel(rest.X, rest.X) + pilot.penalty * np.eye(39) + 1e4
        k = pilot.kernel(row.X, rest.X)[0] + 1e4  # a huge variance frees the constant
        return row.y[0] - k @ np.linalg.solve(V, rest.y)

    start, errors = LearnedPilot([Radial(5, direction=np.full(5, 0.2))]), []
    start.theta = np.r_[start.terms[0].mean[:-5], np.full(5, 0.2)]
    for seed in range(6):
        data = draw_sample(np.random.default_rng(seed), 5, "m4", 44)
        rows = Sample.of(data.X, data.y).rows.gather()
        learned = learn(start, rows)
        for i in range(40):
            split = rows.take([i]), rows.take(np.arange(40) != i)
            again = learn(learned.pilot, split[1]).pilot
            brute = [error(again, *split), error(learned.pilot, *split)]
            errors.append([learned.errors[i], *brute])
    ours, honest, naive = np.mean(np.square(errors), axis=0)
    assert abs(ours - honest) < abs(naive - honest) / 2
    assert np.corrcoef(np.transpose(errors))[0, 1] > 0.95


def test_weights_solve_their_quadratic_programme():
    rng = np.random.default_rng(1)
    errors = rng.uniform(-1, 1, (80, 3)) * [1, 1.2, 1.5] + rng.uniform(-1, 1, (80, 1))
    prior, unit = np.array([0.2, 0.8, 0]), np.mean(errors**2, axis=0).min()
    best = minimize(
        lambda w: np.sum((errors @ w) ** 2) / unit + 30 * np.sum((w - prior) ** 2),
        np.full(3, 1 / 3),
        bounds=3 * [(0, 1)],
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
    )
    weights = stack_weights(errors, np.array([0, 2 * np.log(4), -np.inf]))
    np.testing.assert_allclose(weights, best.x, atol=0.015)


@pytest.mark.parametrize("function", ["m1", "m2", "m3", "m4"])
def test_learning_beats_the_plain_pilot(function):
    data = draw_sample(np.random.default_rng(2), 10, function, 200, fresh=500)
    model = AutoIBRRegressor()
    ours = prediction_errors(model, data)["mspe"]
    assert ours < 0.6 * prediction_errors(IBRRegressor(), data)["mspe"]
    assert model.relevance_[5:].sum() < 0.03


def test_it_explains_itself():
    data = draw_sample(np.random.default_rng(3), 5, "m2", 200)
    names = ["<b>$x_1$</b>", "área m²", "c", "d", "e"]
    model = AutoIBRRegressor().fit(pd.DataFrame(data.X, columns=names), data.y)
    assert model.weights_.idxmax() == "index"
    assert model.weights_.sum() == pytest.approx(1)
    truth = np.array([2, -2, 2, 1, 1]) / np.sqrt(14)
    assert abs(model.direction_ @ truth) > 0.99
    assert set(model.summary().tables) == {"Pilots", "Columns", "Interactions"}
    for plot, values in [
        (plots.plot_relevance, model.relevance_),
        (plots.plot_direction, model.direction_),
        (plots.plot_pilots, model.weights_),
    ]:
        ax = plot(model)
        ax.figure.canvas.draw()
        widths = sorted(bar.get_width() for bar in ax.patches)
        assert widths == pytest.approx(sorted(values))
        plt.close(ax.figure)


def test_relevance_is_each_columns_share_of_an_additive_fit():
    table = np.random.default_rng(4).random((400, 3))
    model = AutoIBRRegressor(linear=[1]).fit(table, table @ [2, 1, 0])
    assert model.relevance_.to_numpy() == pytest.approx([0.8, 0.2, 0], abs=0.05)


def test_plain_alone_is_the_plain_estimator():
    model = AutoIBRRegressor("plain").fit(X, Y)
    assert model.predict(NEW) == pytest.approx(IBRRegressor().fit(X, Y).predict(NEW))
    assert model.direction_.empty and "nan" not in model.summary().lower().split()
    with pytest.raises(ValueError, match="no direction"):
        plots.plot_direction(model)


@pytest.mark.parametrize("name", PILOTS)
def test_each_pilot_is_a_linear_smoother_with_a_gradient(name):
    model = AutoIBRRegressor([name], rank=60).fit(X, Y)
    assert model.prediction_weights(NEW) @ Y == pytest.approx(model.predict(NEW))
    slopes = central_differences(lambda X: model.predict(X)[:, None], NEW)[..., 0]
    np.testing.assert_allclose(model.gradient(NEW), slopes, atol=0.02)


def test_a_subsample_ignores_order_and_units_and_all_rows_are_fitted():
    rng = np.random.default_rng(5)
    table, new = rng.random((900, 5)), rng.random((200, 5))
    y, rows = paper_function("m1", table) + rng.normal(size=900), rng.permutation(900)
    model = AutoIBRRegressor(subsample=500).fit(table, y)
    moved = AutoIBRRegressor(subsample=500).fit(table[rows] + 1.7e9, 1e-9 * y[rows])
    fit = model.predict(new)
    assert abs(1e9 * moved.predict(new + 1.7e9) - fit).max() < 1e-3 * y.std()
    assert np.mean((fit - paper_function("m1", new)) ** 2) < 0.12
    assert model.df_resid_ > 700 and model.sigma_ == pytest.approx(1, abs=0.08)
    assert len(pickle.dumps(model)) < 8 * 900 * 150


def test_dask_rows_and_parallel_pilots():
    import dask.array as da
    from joblib import parallel_config

    expected = AutoIBRRegressor().fit(X, Y).predict(NEW)
    with parallel_config(backend="threading"):
        parallel = AutoIBRRegressor(n_jobs=2).fit(X, Y)
    assert parallel.predict(NEW) == pytest.approx(expected)
    spread = AutoIBRRegressor().fit(da.from_array(X, (50, 3)), da.from_array(Y, 50))
    assert spread.predict(NEW) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("seed", range(15))
def test_awkward_data_give_finite_answers(seed):
    rng = np.random.default_rng(seed)
    n, d = rng.integers(6, 60), rng.integers(1, 12)
    table = [
        rng.standard_cauchy((n, d)),
        rng.integers(3, size=(n, d)),
        rng.random((n, 1)) + 1e-7 * rng.random((n, d)),
    ][seed % 3]
    x = table[:, 0]
    y = [table.sum(axis=1), x**2, x > 0.5, rng.standard_cauchy(n), np.eye(n)[0]]
    model = AutoIBRRegressor().fit(table, y[seed % 5], np.exp(3 * rng.normal(size=n)))
    assert np.isfinite(model.predict_interval(1.3 * table)).all()
    assert np.isfinite(model.gradient(table)).all()
    assert model.weights_.min() >= 0


def test_intervals_cover():
    rng, shares = np.random.default_rng(6), []
    for _ in range(12):
        data = draw_sample(
            rng, 4, lambda X: np.exp(X[:, 0] * X[:, 1]) + X[:, 2] ** 2, 222, fresh=300
        )
        low, high = (
            AutoIBRRegressor().fit(data.X, data.y).predict_interval(data.X_test).T
        )
        shares.append(np.mean((low < data.target_test) & (data.target_test < high)))
    assert 0.9 < np.mean(shares) < 0.99


def test_forward_selection_can_use_it():
    selector = ForwardSelector(AutoIBRRegressor(["scaled"]), "bic").fit(X, Y)
    assert selector.get_support().tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pilots": ["tree"]}, "pilots"),
        ({"pilots": []}, "pilots"),
        ({"subsample": 5}, "subsample"),
        ({"rank": "big"}, "rank"),
        ({"extrapolation": "wild"}, "extrapolation"),
    ],
)
def test_bad_options_leave_no_model(options, message):
    model = AutoIBRRegressor(**options)
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y)
    assert not hasattr(model, "weights_")


def test_too_many_columns_are_refused():
    with pytest.raises(ValueError, match="limit is 200"):
        AutoIBRRegressor().fit(np.random.default_rng(0).random((100, 201)), Y)


@parametrize_with_checks(
    [AutoIBRRegressor()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "Weights are precisions."
    },
)
def test_contract(estimator, check):
    check(estimator)


def mixed_table(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=[*"abc"])
    X = X.assign(g=rng.integers(40, size=n), h=rng.integers(6, size=n))
    return X.astype({"g": "category", "h": "category"}), rng.normal(size=n)


def test_a_large_table_gets_its_pairs_and_names_them():
    (X, noise), (new, _) = mixed_table(2500, 0), mixed_table(500, 1)
    cells = np.random.default_rng(2).normal(size=(40, 6))

    def truth(X):
        return np.sin(2 * X.a) + X.b * X.c + cells[X.g.astype(int), X.h.astype(int)]

    model = AutoIBRRegressor().fit(X, truth(X) + 0.3 * noise)
    assert np.mean((model.predict(new) - truth(new)) ** 2) < 0.03
    assert {frozenset(name.split(":")) for name in model.interactions_.index[:2]} == {
        frozenset("bc"),
        frozenset("gh"),
    }


def test_pure_noise_on_a_large_table_is_not_fitted():
    X, noise = mixed_table(2500, 3)
    assert AutoIBRRegressor().fit(X, noise).fitted_values_.var() < 0.01


def test_a_joint_kernel_finds_a_triple_and_is_saved(tmp_path):
    (X, noise), (new, _) = mixed_table(1200, 4), mixed_table(300, 5)
    X, new = X.assign(a=X.a.abs() ** 0.5), new.assign(a=new.a.abs() ** 0.5)

    def truth(X):
        return np.tanh(X.b + X.c + 2 * (X.h == 0)) * (1 + X.a)

    model = AutoIBRRegressor().fit(X, truth(X) + 0.2 * noise)
    assert model.weights_["joint"] > 0
    assert np.mean((model.predict(new) - truth(new)) ** 2) < 0.03
    model.save(tmp_path / "model")
    assert np.allclose(load(tmp_path / "model").predict(new), model.predict(new))


def test_compact_blocks_learn_the_scales_of_the_whole():
    rng = np.random.default_rng(0)
    X = rng.random((800, 3))
    y = np.sin(12 * X[:, 0]) + np.sin(4 * X[:, 1]) + 0.1 * rng.normal(size=800)
    rows = Sample.of(X, y).rows.gather()
    start, blocks = LearnedPilot([Radial(3)]), compact_blocks(rows.X, 200)
    assert sorted(np.concatenate(blocks)) == list(range(800))
    parts = learn_in_blocks(start, [rows.take(block) for block in blocks])
    whole = learn(parts, rows).pilot
    assert np.allclose(parts.theta[1:3], whole.theta[1:3], atol=0.4)
    assert parts.penalty == pytest.approx(whole.penalty, rel=0.15)
