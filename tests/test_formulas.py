"""Whatever a formula says is honoured or refused."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score

from ibr_nb import (
    AutoIBRRegressor,
    ForwardSelector,
    IBRRegressor,
    LocalPolynomialRegressor,
    SemiparametricRegressor,
    from_formula,
)

pytestmark = pytest.mark.filterwarnings("ignore::ibr_nb.BoundWarning")
rng = np.random.default_rng(1)
DATA = pd.DataFrame(rng.uniform(1, 3, (120, 3)), columns=["x", "z", "u"])
DATA["g"] = rng.choice(["a", "b", "c"], 120)
DATA["y"] = np.sin(3 * DATA.x) + 2 * DATA.z + 0.1 * rng.normal(size=120)
CLASSES = [
    IBRRegressor,
    AutoIBRRegressor,
    ForwardSelector,
    SemiparametricRegressor,
    LocalPolynomialRegressor,
]


@pytest.mark.parametrize("kind", CLASSES)
def test_clone_keeps_the_formula(kind):
    model = kind.from_formula("y ~ s(x)", DATA)
    expected = cross_val_score(kind(), DATA[["x"]], DATA.y, cv=3)
    assert_allclose(cross_val_score(model, DATA, DATA.y, cv=3), expected)
    assert_allclose(cross_val_score(model, DATA, cv=3), expected)
    assert_allclose(
        cross_val_score(model, DATA.drop(columns="y"), DATA.y, cv=3), expected
    )
    assert model.get_params(deep=False) == kind(formula="y ~ s(x)").get_params(
        deep=False
    )


def test_formulas_can_be_searched_and_pickled():
    grid = {"formula": ["y ~ u", "y ~ center(z):g + s(x)", "y ~ x"]}
    best = GridSearchCV(IBRRegressor(), grid, cv=3).fit(DATA, DATA.y).best_estimator_
    assert best.formula == grid["formula"][1]
    assert_allclose(pickle.loads(pickle.dumps(best)).predict(DATA), best.fitted_values_)


def test_the_response_is_never_guessed():
    model = IBRRegressor(formula="np.log(y) ~ x + z")
    expected = IBRRegressor().fit(DATA[["x", "z"]], np.log(DATA.y)).fitted_values_
    assert_allclose(model.fit(DATA, np.log(DATA.y)).fitted_values_, expected)
    with pytest.raises(ValueError, match="differs from the formula's response"):
        model.score(DATA, DATA.y)
    with pytest.raises(ValueError, match="differs from the formula's response"):
        model.fit(DATA, DATA.y)
    with pytest.raises(ValueError, match="y"):
        model.fit(DATA.drop(columns="y"), DATA.y)
    one_sided = IBRRegressor(formula="~ x + z").fit(DATA, np.log(DATA.y))
    assert_allclose(one_sided.fitted_values_, expected)


@pytest.mark.parametrize(
    "term",
    [
        "center(z)",
        "scale(z)",
        "poly(z, 2)",
        "bs(z, df=4)",
        "C(z > 2)",
        "z * g",
        "{z**2}",
    ],
)
def test_a_row_alone_predicts_as_in_its_frame(term):
    model = from_formula(f"y ~ {term} + s(x)", DATA)
    alone = [model.predict(DATA[i : i + 1])[0] for i in range(5)]
    assert_allclose(alone, model.fitted_values_[:5])


@pytest.mark.parametrize(
    "term",
    [
        "I(z - z.mean())",
        "I(z / np.max(z))",
        "I(z - z.min())",
        "I(z > z.median())",
        "z.clip(upper=z.quantile(0.99))",
        "z.rank()",
        "np.cumsum(z)",
        "u:I(z - np.mean(z))",
        "I(z.groupby(g).transform('mean'))",
        "s(u - u.mean())",
    ],
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_terms_that_depend_on_other_rows_are_refused(term):
    with pytest.raises(ValueError, match="depends on other rows"):
        from_formula(f"y ~ {term} + s(x)", DATA)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ g + s(x) - 1", "intercept"),
        ("y ~ 0 + x", "intercept"),
        ("y ~ x | z", "not supported"),
        ("y ~ s(x) + (1 | g)", "cannot be read"),
        ("y ~ s(x, 98)", "only variables"),
        ("y ~ s()", "only variables"),
        ("y ~ s(x):z", "stands alone"),
        ("y ~ s(nope)", "nope"),
        ("y ~ s(x, g)", "'g' is categorical"),
        ("y ~ s(x, C(z > 2))", "categorical"),
        ("y ~ x + x^2", r"I\(x\*\*2\)"),
        ("y ~ s(x) + np.log(z)**2", r"I\(x\*\*2\)"),
        ("y ~ . - gg", "'gg'"),
        ("y ~ x + y", "also a predictor"),
        ("y + z ~ x", "one numeric column"),
        ("y ~ 1", "no predictor"),
        ("nope ~ x", "response is not a column"),
    ],
)
def test_what_cannot_be_honoured_is_refused(formula, message):
    with pytest.raises(ValueError, match=message):
        from_formula(formula, DATA)


def test_options_and_formula_must_agree():
    model = from_formula("y ~ x + z", DATA, linear="z")
    assert list(model.coef_table().index) == ["z"]
    assert len(from_formula("y ~ (z + u)**2 + s(x)", DATA).coef_) == 3
    for estimator, message in [
        (IBRRegressor(formula="y ~ s(x, z)", linear="z"), "'z' is named as linear"),
        (SemiparametricRegressor(["z"], formula="y ~ z + s(x)"), "other smooth"),
        (LocalPolynomialRegressor(formula="y ~ z + s(x)"), "one numeric column"),
        (LocalPolynomialRegressor(formula="y ~ z + x", column="x"), "one numeric"),
        (ForwardSelector(IBRRegressor(formula="y ~ x")), "not to its estimator"),
    ]:
        with pytest.raises(ValueError, match=message):
            estimator.fit(DATA, DATA.y)


@pytest.mark.parametrize(
    "names",
    [
        ("Sepal.Length", "Petal.Width", "Sepal"),
        ("log", "np", "s"),
        ("class", "yield", "C"),
        ("I", "center", "lambda"),
        ("área", "x.1", "x"),
    ],
    ids=str,
)
def test_ordinary_names(names):
    x, z, y = names
    data = pd.DataFrame({x: DATA.x, z: DATA.z, y: DATA.y, "exp": "text"})
    model = from_formula(f"{y} ~ np.log({z}) + I({z}**2) + s({x})", pa.table(data))
    expected = from_formula("y ~ np.log(z) + I(z**2) + s(x)", DATA)
    assert_allclose(model.predict(data), expected.fitted_values_)
    assert model.coef_names_ == [f"np.log({z})", f"I({z} ** 2)"]


def test_parts_of_dates_and_named_vectors():
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(120), "D")
    data = DATA.assign(day=day, y=DATA.y + (day.day_of_week == 6), school=day.month)
    model = from_formula("y ~ z + I(1 * (day.dt.day_of_week == 6)) + s(x)", data)
    assert model.coef_[1] == pytest.approx(1, abs=0.1)

    named = from_formula("y ~ z + s(x)", data, "u", "school", covariance="cluster")
    given = clone(named).fit(data, None, data.u, data.school)
    assert named.coef_se_ == given.coef_se_
