"""Data as people hold it, on every estimator."""

import io
import pickle
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.inspection import partial_dependence

from ibr_nb import (
    AutoIBRRegressor,
    ForwardSelector,
    IBRRegressor,
    SemiparametricRegressor,
    plots,
)

pytestmark = pytest.mark.filterwarnings("ignore::ibr_nb.BoundWarning")
ESTIMATORS = {
    "duchon": IBRRegressor(),
    "gaussian": IBRRegressor("gaussian"),
    "thin plate": IBRRegressor("thin_plate"),
    "low rank": IBRRegressor(rank=50),
    "low-rank kernel": IBRRegressor("gaussian", rank=50),
    "cv": IBRRegressor(criterion="cv"),
    "selector": ForwardSelector(),
    "additive": SemiparametricRegressor(),
    "backfit": SemiparametricRegressor(method="backfit"),
    "tuned": AutoIBRRegressor(missing="raise"),
}
N = 120


def truth(X):
    return np.sin(5 * X.a) + 3 * (X.b - 0.5) ** 2 + 0.5 * X.c


rng = np.random.default_rng(5)
X = pd.DataFrame(rng.uniform(size=(N, 3)), columns=list("abc"))
NEW = pd.DataFrame(rng.uniform(0.05, 0.95, size=(60, 3)), columns=list("abc"))
NOISE = 0.15 * rng.normal(size=N)
Y = truth(X) + NOISE


@pytest.fixture(params=ESTIMATORS, scope="module")
def fit(request):
    return lambda X, y, *more: clone(ESTIMATORS[request.param]).fit(X, y, *more)


@pytest.fixture(scope="module")
def model(fit):
    return fit(X, Y)


def same(a, b, tolerance=1e-3):
    np.testing.assert_allclose(a, b, rtol=0, atol=tolerance * Y.std())


def sound(model, new, expected):
    assert np.mean((model.predict(new) - expected) ** 2) < 0.08 * np.var(expected)
    assert np.isfinite(model.predict_interval(new)).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X.assign(a=X.a + 1.7e9),
        lambda X: X.assign(b=X.b * 1e-9),
        lambda X: X[["c", "a", "b"]],
        lambda X: X.assign(k=7.1),
        lambda X: X.astype("float32"),
        lambda X: X.assign(again=1.8 * X.a + 32),
    ],
    ids=["shifted", "tiny", "reordered", "constant", "float32", "repeated"],
)
def test_other_forms_of_x(fit, model, change):
    same(fit(change(X), Y).predict(change(NEW)), model.predict(NEW))


def test_other_forms_of_y_and_row_order(fit, model):
    same(fit(X, Y + 1e6).predict(NEW) - 1e6, model.predict(NEW))
    same(fit(X, Y * 1e-9).predict_interval(NEW) * 1e9, model.predict_interval(NEW))
    rows = np.random.default_rng(0).permutation(N)
    same(fit(X.iloc[rows], Y.iloc[rows]).predict(NEW), model.predict(NEW))


def test_dtypes_and_containers(fit):
    whole = (X * [200, 200, 1.99]).astype(int)
    y = (Y * 30 + 60).astype(int)
    expected = fit(whole.astype(float), y.astype(float)).predict(whole)
    for table, response in [
        (whole.astype({"a": "uint8", "b": "int16", "c": bool}), y.astype("uint8")),
        (
            whole.astype({"a": "Int64", "b": "Float64", "c": "boolean"}),
            y.astype("Int64"),
        ),
        (whole.to_numpy().tolist(), y.tolist()),
        (pl.DataFrame(whole.to_dict("list")), pl.Series(y.tolist())),
    ]:
        same(fit(table, response).predict(table), expected)


def test_discrete_and_collinear_columns(fit):
    def coarse(X):
        return X.assign(b=(X.b * 5).astype(int) / 4, c=X.c.round())

    sound(fit(coarse(X), truth(coarse(X)) + NOISE), coarse(NEW), truth(coarse(NEW)))
    sound(fit(X.assign(d=2 * X.a + 1), Y), NEW.assign(d=2 * NEW.a + 1), truth(NEW))


def test_copies(fit, model):
    same(fit(pd.concat([X, X]), pd.concat([Y, Y])).predict(NEW), model.predict(NEW))
    rows = np.random.default_rng(1).integers(N, size=N)
    resampled = fit(X.iloc[rows], Y.iloc[rows])
    assert resampled.sigma_ > 0.6 * NOISE.std()
    sound(resampled, NEW, truth(NEW))


def test_replicates_and_chance_repeats_count(fit):
    rng = np.random.default_rng(2)
    cells = pd.DataFrame(rng.integers(5, size=(600, 2)), columns=["a", "b"])
    mean = 2 * cells.a + 0.4 * (-1) ** cells.a + cells.b**2 / 4
    for y in (mean + rng.normal(size=600), (mean + 0.6 * rng.normal(size=600)).round()):
        model = fit(cells, y)
        assert model.df_resid_ > 550
        if not isinstance(model, SemiparametricRegressor):
            assert np.mean((model.predict(cells) - mean) ** 2) < 0.06


@pytest.mark.parametrize(
    ("function", "tolerance"),
    [
        (lambda X: 0 * X.a, 1e-9),
        (lambda X: 0 * X.a + 4.2, 1e-9),
        (lambda X: 2 * X.a - X.b + 3 * X.c, 2e-3),
        (truth, 0.05),
    ],
    ids=["zero", "constant", "linear", "noise-free"],
)
def test_noise_free_y(fit, function, tolerance):
    model = fit(X, function(X))
    for rows, slack in [(X, 1), (NEW, 3)]:  # new points add interpolation error
        error = np.sqrt(np.mean((model.predict(rows) - function(rows)) ** 2))
        assert error < slack * tolerance * Y.std()
    assert np.isfinite(model.predict_interval(NEW, variance="varying")).all()
    assert "nan" not in model.summary().lower().split()


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.nan, "NaN.*dropna"),
        (None, "NaN"),
        (np.inf, "infinity"),
        ("7,4", "text.*decimal"),
    ],
)
def test_bad_cells(fit, model, value, message):
    bad = X.assign(b=[*X.b[:-1], value])
    with pytest.raises(ValueError, match=f"'b'.*{message}"):
        fit(bad, Y)
    with pytest.raises(ValueError, match=f"'b'.*{message}"):
        model.predict(bad)
    with pytest.raises(ValueError, match=f"y.*{message}"):
        fit(X, pd.Series([*Y[:-1], value]))


def test_bad_shapes(fit):
    with pytest.raises(ValueError, match="120 rows"):
        fit(X, Y[1:])
    with pytest.raises(ValueError, match=r"rows|sample"):
        fit(X[:2], Y[:2])
    with pytest.raises(ValueError, match="negative"):
        fit(X, Y, -np.ones(N))


def test_columns_at_predict(model):
    expected = model.predict(NEW)
    same(model.predict(NEW[["c", "b", "a"]].assign(extra="text")), expected, 1e-9)
    same(model.predict(NEW[:1]), expected[:1], 1e-9)
    with pytest.raises(ValueError, match="'b' is missing"):
        model.predict(NEW.drop(columns="b"))


def test_categories(fit):
    g = np.array(["u", "v", "w"])[np.arange(N) % 3]
    y = Y + 2 * (g == "v")
    model = fit(X.assign(g=pd.Categorical(g)), y)
    step = model.predict(NEW.assign(g="v")) - model.predict(NEW.assign(g="w"))
    assert step == pytest.approx(2, abs=0.15)
    recoded = pd.Categorical(["v"] * 60, ["w", "v", "other"])
    same(model.predict(NEW.assign(g=recoded)), model.predict(NEW.assign(g="v")), 1e-9)
    same(
        fit(X.assign(g=g), y).predict(NEW.assign(g="v")),
        model.predict(NEW.assign(g="v")),
        1e-9,
    )


def test_weights_are_precisions(fit):
    w = np.r_[np.zeros(20), np.random.default_rng(3).uniform(0.5, 2, N - 20)]
    dropped = fit(X[20:], Y[20:], w[20:] * 1e6)
    same(
        fit(X, Y + 99 * (w == 0), w).predict_interval(NEW),
        dropped.predict_interval(NEW),
    )


def test_outside_the_data(model):
    away = pd.DataFrame(
        {"a": [1.05, 1.5, 1e6, -1e6], "b": [1.05, -0.5, 1e6, 0], "c": 0.5}
    )
    assert abs(model.predict(away) - Y.mean()).max() < 6 * np.ptp(Y)
    assert np.isfinite(model.predict_interval(away)).all()
    assert model.outside_support(away).all() and not model.outside_support(X).any()
    name = "estimator" if isinstance(model, ForwardSelector) else "extrapolation"
    value = (
        IBRRegressor(extrapolation="constant") if name == "estimator" else "constant"
    )
    held = clone(model).set_params(**{name: value}).fit(X, Y)
    same(held.predict(away), held.predict(away.clip(X.min(), X.max(), axis=1)), 1e-9)


def test_unusual_combinations_are_flagged(fit):
    model = fit(X.assign(b=X.a + 0.3 * X.b), Y)
    odd = pd.DataFrame({"a": [0.5, 0.1], "b": [0.65, 1.1], "c": 0.5})
    assert model.outside_support(odd).tolist() == [False, True]


def test_the_model_owns_its_data(fit, model):
    table, y, w = X.to_numpy(copy=True), Y.to_numpy(copy=True), np.full(N, 2.0)
    own = fit(table, y, w)
    assert (table == X).all(axis=None) and (y == Y).all() and (w == 2).all()
    table[:], y[:], w[:] = 0, 0, 0
    same(own.predict_interval(NEW.to_numpy()), model.predict_interval(NEW))


def test_pickle_is_small_and_whole(model):
    intervals = model.predict_interval(NEW, variance="varying")
    stored = pickle.dumps(model)
    same(
        pickle.loads(stored).predict_interval(NEW, variance="varying"), intervals, 1e-7
    )
    assert len(stored) < 150_000 * len(getattr(model, "weights_", [1]))


def test_pickle_grows_as_n_and_loads_elsewhere(tmp_path):
    table = np.random.default_rng(0).uniform(size=(1000, 3))
    model = IBRRegressor().fit(table, np.sin(5 * table[:, 0]) + table[::-1, 1])
    model.predict_interval(table)
    (tmp_path / "model").write_bytes(stored := pickle.dumps(model))
    assert len(stored) < 8 * 1000 * 50
    code = (
        "import pickle, sys; model = pickle.load(open(sys.argv[1], 'rb'));"
        "print(model.predict([[0.5] * 3])[0], 'matplotlib' in sys.modules)"
    )
    out = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "model"]
    ).split()
    assert float(out[0]) == pytest.approx(model.predict([[0.5] * 3])[0])
    assert out[1] == b"False"


def test_names_stay_text(fit):
    names = ["<b>$x_1$</b>", "área m²", "c"]
    model = fit(X.set_axis(names, axis=1), Y)
    summary = model.summary()
    assert names[0] in str(summary) and names[1] in str(summary)
    assert (
        "&lt;b&gt;$x_1$" in summary._repr_html_() and "<b>" not in summary._repr_html_()
    )
    with plt.rc_context({"svg.fonttype": "none"}):
        figure = plots.plot_surface(model, names[:2]).figure
        figure.savefig(svg := io.StringIO(), format="svg")
    plt.close(figure)
    assert "&lt;b&gt;$x_1$&lt;/b&gt;" in svg.getvalue() and "área m²" in svg.getvalue()


def test_extrapolation_does_not_depend_on_row_order(fit):
    close = X.assign(b=X.a + 0.02 * X.b)
    y, rows = Y + np.sin(9 * X.b), np.random.default_rng(0).permutation(N)
    same(fit(close.iloc[rows], y.iloc[rows]).predict(NEW), fit(close, y).predict(NEW))


def test_interpretation(model):
    same(model.prediction_weights(NEW) @ Y, model.predict(NEW), 1e-6)
    same(model.fitted_values_ + model.residuals_, Y, 1e-9)
    assert model.leverages_.sum() == pytest.approx(model.edf_, rel=1e-3)
    slope = (model.predict(NEW.assign(a=NEW.a + 1e-6)) - model.predict(NEW)) / 1e-6
    same(model.gradient(NEW)[:, 0], slope, 0.01)
    curve = partial_dependence(model, X, ["a"], grid_resolution=9)
    assert (
        np.corrcoef(curve["average"][0], np.sin(5 * curve["grid_values"][0]))[0, 1]
        > 0.98
    )
