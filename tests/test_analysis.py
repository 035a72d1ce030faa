"""Selection, formulas, intervals, plots and the comparison of models."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest

from ibr_nb import (
    ForwardSelector,
    IBRRegressor,
    SemiparametricRegressor,
    compare_models,
    from_formula,
    load_ozone,
    plots,
)

rng = np.random.default_rng(0)
DATA = pd.DataFrame(rng.uniform(1, 3, size=(150, 3)), columns=["x1", "x2", "z"])
DATA["region"] = rng.choice(["east", "north", "west"], 150)
DATA["y"] = np.sin(3 * DATA.x1) + np.log(DATA.x2) + 2 * DATA.z + (DATA.region == "west")
DATA["y"] += 0.1 * rng.normal(size=150)
CODED = DATA.drop(columns="y").astype({"region": "category"})


def test_ozone_path_is_that_of_r():
    pilot = IBRRegressor("gaussian", criterion="gcv")
    selector = ForwardSelector(pilot, "gcv", patience=0).fit(*load_ozone())
    assert selector.selected_ == [
        "temperature",
        "inversion_height",
        "humidity",
        "inversion_temperature",
        "pressure_gradient",
    ]
    in_r = [3.1122, 2.9706, 2.8149, 2.7817, 2.7561]
    assert selector.scores_.min(axis=1)[:5].tolist() == pytest.approx(in_r, abs=1e-4)


@pytest.mark.parametrize("criterion", ["bic", "gmdl"])
def test_selection_scores_equal_separate_fits(criterion):
    model = IBRRegressor("gaussian", df=[1.1, 1.3], linear="z")
    selector = ForwardSelector(model, criterion).fit(CODED, DATA.y)
    alone = IBRRegressor("gaussian", 1.3, linear="z").fit(
        CODED.drop(columns="x1"), DATA.y
    )
    expected = alone.criterion_path_[criterion][alone.n_iter_]
    assert selector.scores_["x2"][1] == pytest.approx(expected)
    assert list(selector.get_feature_names_out()) == list(selector.transform(CODED))


@pytest.mark.parametrize(
    ("formula", "twin", "table"),
    [
        (
            "y ~ x1 + np.log(x2)",
            IBRRegressor(),
            CODED[["x1"]].assign(l=np.log(DATA.x2)),
        ),
        ("y ~ . - region", IBRRegressor(), CODED.drop(columns="region")),
        ("y ~ x1 + x2 + z + C(region)", IBRRegressor(), CODED),
        ("y ~ x1 + x2 + z + C(region, contr.sum)", IBRRegressor(), CODED),
        ("y ~ s(x1, x2) + z + C(region)", IBRRegressor(linear="z"), CODED),
        ("y ~ s(x1, x2 * 2) + z + region", IBRRegressor(linear="z"), CODED),
        (
            "y ~ z + C(region) + s(x1) + s(x2)",
            SemiparametricRegressor(["x1", "x2"]),
            CODED,
        ),
        (
            "y ~ z:x2 + s(x1)",
            SemiparametricRegressor(["x1"]),
            CODED[["x1"]].assign(p=DATA.z * DATA.x2),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_formula_equals_columns_built_by_hand(formula, twin, table):
    model = from_formula(formula, DATA)
    expected = twin.fit(table, DATA.y).predict(table[:5])
    assert type(model) is type(twin)
    assert model.predict(DATA.drop(columns="y")[:5]) == pytest.approx(
        expected, abs=1e-5
    )


def test_formula_conveniences():
    data = DATA.rename(columns={"x1": "área m²"}).assign(w=np.arange(150.0))
    data.index = np.arange(150) // 2
    formula = "np.log(y) ~ s(`área m²`, center(x2)) + z * C(region)"
    model = IBRRegressor.from_formula(formula, data, "w", criterion="aicc")
    assert len(model.linear_terms_) == 5 and "área m²" in model.summary()
    assert model.predict(data[7:8]) == pytest.approx(model.fitted_values_[7])
    other = from_formula(
        formula, pl.DataFrame(data.to_dict("list")), "w", criterion="aicc"
    )
    assert other.predict(data) == pytest.approx(model.predict(data))
    selector = ForwardSelector.from_formula("y ~ z + s(x1, x2)", DATA)
    assert selector.gradient(DATA).shape == (150, 3)


@pytest.mark.parametrize(
    ("formula", "data", "message"),
    [
        ("y ~ x1 + x9", DATA, "x9"),
        ("y ~ x1 +", DATA, "cannot be read"),
        ("x1 + x2", DATA, "y ~"),
        ("region ~ x1", DATA, "response"),
        (
            "y ~ x1 + x2",
            DATA.assign(x2=DATA.x2.where(DATA.z > 1.1)),
            "'x2' contains NaN",
        ),
        ("y ~ x1 + np.log(x2 - 2)", DATA, r"np.log\(x2 - 2\)' contains NaN"),
        ("y ~ s(x1, k=5)", DATA, "no basis size"),
        ("y ~ x1 + s(x1)", DATA, "two terms"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_bad_formulas(formula, data, message):
    with pytest.raises(ValueError, match=message):
        from_formula(formula, data)


@pytest.mark.parametrize("smoother", ["duchon", "gaussian"])
def test_linear_terms_have_honest_errors(smoother):
    t = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x = rng.uniform(size=100)
        z = 50 * (x + rng.normal(size=100))
        y = np.sin(5 * x) + 0.02 * z + 0.3 * rng.normal(size=100)
        terms = IBRRegressor(smoother, linear=1).fit(np.c_[x, z], y).linear_terms_
        t.append((terms.estimate.iloc[0] - 0.02) / terms.se.iloc[0])
    assert abs(np.mean(t)) < 0.4 and 0.8 < np.std(t) < 1.25


def test_intervals_cover():
    covered = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X = rng.uniform(size=(500, 3))
        m = np.cos(4 * X[:, 0] * X[:, 1]) + np.exp(X[:, 2])
        y = m + 0.2 * rng.normal(size=500)
        model = IBRRegressor().fit(X[:200], y[:200])
        for kind, target in [("confidence", m), ("prediction", y)]:
            low, high = model.predict_interval(X[200:], kind=kind).T
            covered.append(np.mean((low < target[200:]) & (target[200:] < high)))
    assert 0.90 < np.mean(covered[::2]) < 0.99 and 0.93 < np.mean(covered[1::2]) < 0.97


def test_plots_draw_the_model():
    model = from_formula("y ~ s(x1, x2) + z + C(region)", DATA)
    at = {"x2": 2.0, "z": 1.5, "region": "west"}
    x, curve = plots.plot_slice(model, "x1", at).lines[-1].get_data()
    assert curve == pytest.approx(model.predict(pd.DataFrame({"x1": x, **at})))
    labels = plots.plot_slice(model, "region").get_xticklabels()
    assert [label.get_text() for label in labels] == ["east", "north", "west"]
    assert plots.plot_residuals(model, "z").lines[0].get_ydata().std() == pytest.approx(
        1, 0.1
    )
    plt.close("all")


def test_comparison_finds_the_structure():
    X, noise = CODED[["x1", "x2", "region"]], DATA.y - 2 * DATA.z
    assert compare_models(X, noise, cv=4).facts["non-additivity"] < 0.02
    result = compare_models(
        X, noise + 4 * (X.x1 - 2) * (X.x2 - 2), cv=4, groups=np.arange(150) // 5
    )
    assert result.facts["best"] == "joint" and result.facts["non-additivity"] > 0.5
