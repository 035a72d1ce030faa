"""One way in: a table means the same in every container, through every method."""

import datetime as dt
import decimal
import warnings

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from matplotlib.dates import ConciseDateFormatter, num2date
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_score

from ibr_nb import (
    AutoIBRRegressor,
    ForwardSelector,
    IBRRegressor,
    LocalPolynomialRegressor,
    SemiparametricRegressor,
    compare_models,
    plots,
)

pytestmark = pytest.mark.filterwarnings("ignore::ibr_nb.BoundWarning")
N = 150
rng = np.random.default_rng(3)
DAYS = rng.permutation(N)
X = pd.DataFrame(
    {
        "day": pd.Timestamp("2021-01-01") + pd.to_timedelta(DAYS, "D"),
        "x": rng.random(N),
        "soil": rng.choice(["sand", "clay", "peat"], N, p=[0.5, 0.3, 0.2]),
    }
)
SHIFT = X.soil.map({"clay": 0.0, "peat": 3.0, "sand": 1.0}).astype(float)
Y = (np.sin(DAYS / 20) + X.x**2 + SHIFT + 0.1 * rng.normal(size=N)).rename("y")
PLAIN = X.assign(day=DAYS * 1.0, soil=X.soil.astype("category"))
JOINT = {
    "duchon": IBRRegressor(),
    "kernel": IBRRegressor("gaussian", time=False),
    "auto": AutoIBRRegressor(["scaled", "plain"]),
    "selector": ForwardSelector(),
    "additive": SemiparametricRegressor(),
}
EVERY = JOINT | {"local": LocalPolynomialRegressor(column="day")}
METHODS = "predict predict_se predict_interval gradient prediction_weights".split()
CONTAINERS = {
    "pandas": lambda t: t,
    "polars": lambda t: pl.DataFrame(t.to_dict("list")),
    "lazy polars": lambda t: pl.LazyFrame(t.to_dict("list")),
    "arrow": lambda t: pa.table(t.to_dict("list")),
    "arrow dtypes": lambda t: pa.table(t.to_dict("list")).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "dask": lambda t: dd.from_pandas(t, npartitions=3),
    "dict": lambda t: t.to_dict("list"),
    "records": lambda t: t.to_dict("records"),
}


def each(estimators):
    return pytest.mark.parametrize("estimator", estimators.values(), ids=estimators)


@each(EVERY)
@pytest.mark.parametrize("hold", CONTAINERS.values(), ids=CONTAINERS)
def test_containers_equal_plain_numbers(estimator, hold):
    plain = clone(estimator).fit(PLAIN, Y)
    model = clone(estimator).fit(hold(X), Y.to_numpy())
    new = hold(X[:9].iloc[:, ::-1].assign(extra=1))
    for name in METHODS:
        found, expected = getattr(model, name)(new), getattr(plain, name)(PLAIN[:9])
        assert_allclose(np.asarray(found), expected, atol=1e-5)
    assert not model.outside_support(new).any()
    assert model.score(hold(X), Y.to_numpy()) == pytest.approx(plain.score(PLAIN, Y))
    pd.testing.assert_frame_equal(model.coef_table(), plain.coef_table(), atol=1e-5)


@each(EVERY)
def test_one_row_as_a_dict(estimator):
    model = clone(estimator).fit(X, Y)
    row = {"soil": X.soil[4], "x": X.x[4], "day": str(X.day[4].date())}
    assert_allclose(model.predict(row), model.fitted_values_[4])


DATES = {
    "seconds": lambda t: t.astype("datetime64[s]"),
    "nanoseconds": lambda t: t.astype("datetime64[ns]"),
    "zone": lambda t: t.dt.tz_localize("Asia/Tokyo"),
    "date objects": lambda t: t.dt.date,
    "datetime objects": lambda t: t.astype(object),
    "periods": lambda t: t.dt.to_period("D"),
    "arrow dates": lambda t: t.astype(pd.ArrowDtype(pa.date32())),
    "durations": lambda t: t - t.min(),
    "timedelta objects": lambda t: (t - t.min()).astype(object),
    "decimals": lambda t: (t - t.min()).dt.days.map(decimal.Decimal),
}


@pytest.mark.parametrize("convert", DATES.values(), ids=DATES)
def test_dates_count_in_days(convert):
    table = X.assign(day=convert(X.day))
    model, plain = IBRRegressor().fit(table, Y), IBRRegressor().fit(PLAIN, Y)
    assert_allclose(model.gradient(table), plain.gradient(PLAIN), atol=1e-6)
    model = IBRRegressor(formula="y ~ soil + s(day, x)").fit(table.assign(y=Y))
    assert_allclose(model.predict(table), plain.predict(PLAIN), atol=1e-6)


def test_times_of_day_and_zones():
    clock = pd.DataFrame({"t": [dt.time(h, 30) for h in range(24)]})
    model = IBRRegressor().fit(clock, np.arange(24.0))
    assert_allclose(model.gradient(clock), 24)

    tokyo = X.assign(day=X.day.dt.tz_localize("Asia/Tokyo"))
    model = IBRRegressor().fit(tokyo, Y)
    paris = tokyo.assign(day=tokyo.day.dt.tz_convert("Europe/Paris"))
    for table in (paris, pl.from_pandas(paris), pa.Table.from_pandas(paris)):
        assert_allclose(model.predict(table), model.fitted_values_)
    with pytest.raises(ValueError, match=r"'day'.*tz_localize"):
        model.predict(X)
    with pytest.raises(ValueError, match=r"'day' must hold dates"):
        model.predict(PLAIN)
    with pytest.raises(ValueError, match=r"'day' contains NaN"):
        model.fit(X.assign(day=X.day.where(X.x > 0.1)), Y)
    with pytest.raises(ValueError, match=r"'day' holds dates.*must be numbers"):
        IBRRegressor().fit(PLAIN, Y).predict(X)


def test_dates_stay_dates_on_plots():
    model = SemiparametricRegressor().fit(X, Y)
    assert model.component("day", 5)["x"].dt.date.iloc[0] == dt.date(2021, 1, 1)
    at = model.component("day", X.day[:3])["effect"]
    assert_allclose(at, model.predict_components(X[:3])[:, 0])
    for ax in [
        plots.plot_slice(model, "day"),
        plots.plot_component(model, "day"),
        plots.plot_residuals(model, "day"),
        plots.plot_surface(model, ["day", "x"]),
    ]:
        ax.figure.canvas.draw()
        assert isinstance(ax.xaxis.get_major_formatter(), ConciseDateFormatter)
        assert num2date(np.mean(ax.get_xlim())).date() == dt.date(2021, 3, 16)
    x, curve = plots.plot_slice(model, "x", {"day": "2021-02-01"}).lines[-1].get_data()
    rows = {"x": x, "day": dt.date(2021, 2, 1), "soil": "sand"}
    assert_allclose(curve, model.predict(rows))
    plt.close("all")


@pytest.mark.parametrize(
    ("cells", "what"),
    [
        (["3,5", "4,25", "10"], "numbers"),
        (["1.5", "2.5", "n/a"], "numbers"),
        ([1.5, 2.5, "?"], "numbers"),
        (["$1,200", "$35", "$7.50"], "numbers"),
        (["12%", "7.5 %", "-3%"], "numbers"),
        (["1 234,5", "1e3", "\N{MINUS SIGN}4"], "numbers"),
        ([f"{j}.5 kg" for j in range(30)], "numbers"),
        (["2021-03-01", "2021-03-02", "2021-03-04T10:00:00Z"], "dates"),
        (["01/02/2021", "3/4/21", "05.06.2021"], "dates"),
        (["Jan 5, 2021", "5 March 2021", "05-Apr-21"], "dates"),
        (["09:30", "10:15", "1:00 PM"], "dates"),
    ],
    ids=lambda value: value if isinstance(value, str) else str(value[0]),
)
def test_text_that_is_no_category_is_refused(cells, what):
    column = pd.Series(np.resize(np.array(cells, dtype=object), N))
    with pytest.raises(ValueError, match=f"'c' holds text that reads as {what}"):
        IBRRegressor().fit(X.assign(c=column), Y)
    declared = IBRRegressor().fit(X.assign(c=column.astype(str).astype("category")), Y)
    assert len(declared.coef_table()) == 2 + len(cells) - 1


def test_a_few_counts_and_a_label_are_levels_unless_it_stands_for_a_gap():
    def table(label):
        return X.assign(c=np.resize(np.array(["0", "1", "2", label], dtype=object), N))

    assert "c[3+]" in IBRRegressor().fit(table("3+"), Y).coef_table().index
    for label in ["?", "N/A", "3", "3,5"]:
        with pytest.raises(ValueError, match="reads as numbers"):
            IBRRegressor().fit(table(label), Y)


@pytest.mark.parametrize(
    "cells",
    [["18-24", "25-34", "65+"], ["1st", "2nd"], ["May", "June"], ["36 months", "5 y"]],
)
def test_levels_with_digits_are_categories(cells):
    model = IBRRegressor().fit(X.assign(c=np.resize(cells, N)), Y)
    assert len(model.coef_table()) == 2 + len(cells) - 1


def test_near_twins_are_named_and_long_lists_are_cut():
    with pytest.warns(UserWarning, match="'soil'.*'Sand ', 'sand'") as caught:
        IBRRegressor().fit(X.assign(soil=["Sand ", *X.soil[1:]]), Y)
    assert caught[0].filename == __file__
    with pytest.raises(ValueError, match=r"'id' has 150 levels") as error:
        IBRRegressor().fit(X.assign(id=[f"plot {j}" for j in range(N)]), Y)
    assert len(str(error.value)) < 400


def test_a_text_response_gets_a_cure_that_works():
    for y in (X.soil, X.soil.astype("category")):
        with pytest.raises(ValueError, match=r"soil.*must be numbers.*==") as error:
            IBRRegressor().fit(X[["x"]], y)
        assert "category" not in str(error.value)


@each(JOINT)
@pytest.mark.parametrize("formula", [None, "y ~ soil + x:soil + s(day)"])
def test_an_unseen_level_is_the_average_level(estimator, formula):
    model = clone(estimator).set_params(formula=formula).fit(X, Y)
    shares = X.soil.value_counts(normalize=True)
    fits = np.transpose([model.predict(X[:5].assign(soil=s)) for s in shares.index])
    known, new = X[:5].assign(soil="sand"), X[:5].assign(soil="loam")
    with pytest.warns(UserWarning, match="'soil'.*'loam'"):
        assert_allclose(model.predict(new), fits @ shares, atol=1e-8)
        assert_allclose(model.prediction_weights(new) @ Y, fits @ shares, atol=1e-6)
        between = 2 * np.cov(fits, aweights=shares, ddof=0).diagonal()
        assert_allclose(model.predict_se(new) ** 2, between, rtol=0.02)
        assert model.outside_support(new).all()
    assert not model.outside_support(known).any()


@each(JOINT)
def test_cross_validation_survives_rare_levels(estimator):
    table = X.assign(soil=["rare", "rarer", *X.soil[2:]])
    with warnings.catch_warnings(action="ignore"):
        assert (cross_val_score(estimator, table, Y, cv=KFold(3)) > 0.8).all()


@each(JOINT)
def test_the_order_and_names_of_levels_change_nothing(estimator):
    close = X.assign(u=X.x + 0.05 * np.sin(DAYS))
    away = close[:40].assign(u=1.3 - X.x[:40], x=2 * X.x[:40])
    expected = clone(estimator).fit(close, Y).predict(away)
    reordered = pd.Categorical(X.soil, ["sand", "unused", "peat", "clay"])
    found = clone(estimator).fit(close.assign(soil=reordered), Y).predict(away)
    assert_allclose(found, expected, atol=1e-4)


@each(EVERY)
def test_series_are_paired_by_label_or_refused(estimator):
    labels = pd.Index([f"row {j}" for j in range(N)])
    table, y, w = X.set_axis(labels), Y.set_axis(labels), X.x.set_axis(labels)
    expected = clone(estimator).fit(table, y, w).fitted_values_
    model = clone(estimator).fit(table, y[::-1], w.sample(frac=1, random_state=0))
    assert_allclose(model.fitted_values_, expected)
    assert model.score(table, y[::-1]) == model.score(table, y)
    for arguments in [(X, Y[::-1]), (table, Y), (X, Y, X.x[::-1]), (X[::-1], Y)]:
        with pytest.raises(ValueError, match=r"index of (y|sample_weight)"):
            clone(estimator).fit(*arguments)


def test_groups_are_paired_too():
    model = SemiparametricRegressor(covariance="cluster")
    with pytest.raises(ValueError, match="index of groups"):
        model.fit(X, Y, groups=pd.Series(DAYS % 9)[::-1])
    with pytest.raises(ValueError, match="index of groups"):
        IBRRegressor().fit(X, Y, groups=pd.Series(DAYS % 9)[::-1])


def test_integer_labels():
    table = pd.DataFrame({1: DAYS, 2: X.x})
    with pytest.raises(ValueError, match="one column's label and another's position"):
        SemiparametricRegressor([1]).fit(table, Y)
    for name in ("1", 0):
        assert SemiparametricRegressor([name]).fit(table, Y).smooth_names_ == ["1"]
    y = Y - SHIFT
    with sklearn.config_context(transform_output="pandas"):
        selector = ForwardSelector(IBRRegressor(linear=2)).fit(table, y)
        expected = IBRRegressor(linear=2).fit(table, y).gradient(table)
        assert_allclose(selector.gradient(table), expected)


def test_only_categories():
    model = SemiparametricRegressor().fit(X[["soil"]], Y)
    means = Y.groupby(X.soil).transform("mean")
    assert_allclose(model.predict(X), means)
    assert not model.outside_support(X).any()
    assert np.isfinite(model.predict_interval(X, variance="varying")).all()
    with pytest.raises(ValueError, match="nothing to smooth"):
        IBRRegressor().fit(X[["soil"]], Y)


def test_transform_and_comparison_take_the_same_tables():
    table = X.assign(noise=np.cos(DAYS**2))
    kept = ForwardSelector(criterion="bic").fit(table, Y).transform(table)
    pd.testing.assert_frame_equal(kept, X)
    found, expected = (compare_models(t, Y, cv=3) for t in (pl.from_pandas(X), PLAIN))
    assert found.facts["non-additivity"] == pytest.approx(
        expected.facts["non-additivity"], abs=1e-6
    )
