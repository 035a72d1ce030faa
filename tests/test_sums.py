"""Sums of terms: each kind of term, what can be asked of it, and awkward data."""

import pickle
import tracemalloc
import warnings

import dask.dataframe as dd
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
    LocalPolynomialRegressor,
    SemiparametricRegressor,
    from_formula,
    plots,
)
from ibr_nb.numerics.blocks import Factor, Gram

RICH = (
    "y ~ z + s(a, b) + s(hour, period=24) + s(c, by=sex) + re(g) + re(g, z) + offset(o)"
)


def rich_data(n=1500, seed=0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.random((n, 5)), columns=[*"abczo"])
    data = data.assign(
        hour=rng.uniform(0, 24, n),
        sex=rng.choice(["f", "m"], n),
        g=rng.integers(40, size=n),
    )
    shift, slope = np.random.default_rng(99).normal(0, 0.4, (2, 40))[:, data.g]
    eta = (
        data.z * (0.5 + slope)
        + np.sin(3 * data.a * data.b)
        + np.cos(data.hour * np.pi / 12) / 2
    )
    data["eta"] = eta + (data.sex == "m") * np.sin(6 * data.c) + shift + data.o - 1
    return data.assign(y=rng.poisson(np.exp(data.eta)))


@pytest.fixture(scope="module")
def rich():
    data = rich_data()
    return from_formula(RICH, data, family="poisson"), data


def test_all_terms_together(rich):
    model, new = rich[0], rich_data(seed=1)
    assert np.std(np.log(model.predict(new)) - new.eta) < 0.2
    table = model.term_table()
    assert list(table.index) == [
        "s(a, b)",
        "s(hour, period=24)",
        "s(c, by=sex)[f]",
        "s(c, by=sex)[m]",
        "re(g)",
        "re(g, z)",
    ]
    assert list(table.p < 1e-3) == [True, True, False, True, True, True]
    assert table.edf.sum() + 3 == pytest.approx(model.edf_)
    assert model.leverages_.sum() == pytest.approx(model.edf_, 0.002)
    assert_allclose(model.predict(new.assign(hour=new.hour - 48)), model.predict(new))
    assert_allclose(model.predict(new.assign(o=new.o + 1)), np.e * model.predict(new))
    twin = pickle.loads(pickle.dumps(model))
    assert_allclose(twin.predict_interval(new), model.predict_interval(new))


def test_units_and_order_do_not_matter(rich):
    model, data = rich
    other = data.assign(
        a=1e6 + 1e3 * data.a,
        c=-data.c,
        z=data.z * 1e-6,
        g="school " + data.g.astype(str),
    )
    other = other.sample(frac=1, random_state=0).iloc[:, ::-1]
    twin = from_formula(RICH, other, family="poisson")
    assert_allclose(twin.predict(other.sort_index()), model.predict(data), rtol=0.01)


def test_the_gradient_is_the_slope(rich):
    model, data = rich
    rows, names = data[:5], list(model.feature_names_in_)
    for name in ["a", "z", "hour", "c", "o"]:
        up, down = (
            model.predict(rows.assign(**{name: rows[name] + h})) for h in (1e-4, -1e-4)
        )
        assert_allclose(
            model.gradient(rows)[:, names.index(name)],
            (up - down) / 2e-4,
            rtol=1e-4,
            atol=1e-7,
        )


def test_contrasts_are_differences_of_predictions(rich):
    model, data = rich
    c, row = np.linspace(0.1, 0.9, 5), data.iloc[[0] * 5]

    def link(**columns):
        return np.log(model.predict(row.assign(**columns)))

    between = model.component("c", c, given={"sex": "m"}, versus={"sex": "f"})
    assert_allclose(between.effect, link(c=c, sex="m") - link(c=c, sex="f"))
    against = model.component("c", c, given={"sex": "m"}, reference=0.5)
    assert_allclose(
        against.effect, link(c=c, sex="m") - link(c=0.5, sex="m"), atol=1e-9
    )
    assert against.se[2] < 1e-9
    slope = model.component("c", c, given={"sex": "m"}, derivative=True)
    assert_allclose(
        slope.effect,
        (link(c=c + 1e-4, sex="m") - link(c=c - 1e-4, sex="m")) / 2e-4,
        rtol=1e-4,
    )
    both = pd.concat([row.assign(c=c, sex=sex) for sex in "mf"])
    draws = np.log(model.sample(both, 4000, random_state=0))
    assert_allclose((draws[:, :5] - draws[:, 5:]).std(axis=0), between.se, rtol=0.06)


ESTIMATORS = {
    "sum": lambda: IBRRegressor(formula="y ~ g + s(a) + s(b)"),
    "joint": lambda: IBRRegressor(formula="y ~ g + s(a, b)"),
    "auto": lambda: AutoIBRRegressor(formula="y ~ g + a + b"),
    "auto robust": lambda: AutoIBRRegressor(formula="y ~ g + s(a, b)", family="robust"),
    "additive": lambda: SemiparametricRegressor(formula="y ~ g + s(a) + s(b)"),
    "selector": lambda: ForwardSelector(formula="y ~ g + s(a, b)"),
    "local": lambda: LocalPolynomialRegressor(formula="y ~ s(a)"),
}


def plain_data(n=300, seed=2):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.random((n, 2)), columns=["a", "b"]).assign(
        g=rng.choice([*"pqr"], n)
    )
    return data.assign(
        y=np.sin(5 * data.a)
        + data.b / 2
        + (data.g == "q") / 3
        + 0.2 * rng.normal(size=n)
    )


@pytest.mark.parametrize("make", ESTIMATORS.values(), ids=ESTIMATORS)
def test_every_estimator_answers_what_a_paper_asks(make):
    model = make().fit(data := plain_data())
    mean, se = model.predict(data[:20], return_std=True)
    draws = model.sample(data[:20], 3000, random_state=0)
    assert (
        draws.shape == (3000, 20) and (draws == model.sample(data[:20], 3000, 0)).all()
    )
    assert_allclose(draws.std(axis=0), se, rtol=0.07)
    assert (abs(draws.mean(axis=0) - mean) < 0.1 * se).all()
    close = model.sample(data.iloc[[0, 0]].assign(a=[0.5, 0.505]), 500, 1)
    assert np.corrcoef(close.T)[0, 1] > 0.9

    x = np.linspace(0.05, 0.95, 30)
    point, whole = (model.component("a", x, simultaneous=s) for s in (False, True))
    truth = np.sin(5 * x) - np.sin(5 * data.a).mean()
    assert abs(point.effect - truth).max() < 0.15
    assert (whole.lower <= point.lower).all() and (
        whole.upper - whole.lower > 1.1 * (point.upper - point.lower)
    ).all()
    assert ((whole.lower < truth) & (truth < whole.upper)).all()
    slope = model.component("a", x, derivative=True, simultaneous=True)
    assert (
        (slope.lower < 5 * np.cos(5 * x)) & (5 * np.cos(5 * x) < slope.upper)
    ).mean() > 0.9
    table = model.term_table(linear=True)
    assert (
        table.p.iloc[0] < 1e-10
        and table.p_nonlinear.iloc[0] < 1e-10
        and table.edf.iloc[0] > 3
    )
    assert "g" not in table.index or (table.p["g"] < 1e-6 and table.edf["g"] == 2)
    assert len(plots.plot_terms(model).axes) >= len(table)
    plots.plot_quantiles(model), plots.plot_residuals(model)
    plt.close("all")


def test_plots_of_a_rich_model(rich):
    model = rich[0]
    assert len([ax for ax in plots.plot_terms(model).axes if ax.get_title()]) == 7
    assert (
        "standard error"
        in plots.plot_surface(model, ["a", "b"], se=True).figure.axes[-1].get_ylabel()
    )
    assert (
        plots.plot_component(model, "hour", simultaneous=True).get_ylabel()
        == "effect on log y"
    )
    (
        plots.plot_slice(model, "c", {"sex": "m"}),
        plots.plot_slice(model, "sex"),
        plots.plot_path(model),
    )
    plt.close("all")


def test_random_levels_agree_with_a_mixed_model():
    data = rich_data(600).assign(
        y=lambda d: d.eta + np.random.default_rng(0).normal(size=600)
    )
    model = from_formula("y ~ a + re(g)", data)
    theirs = sm.MixedLM(data.y, np.c_[np.ones(600), data.a], data.g).fit()
    assert_allclose(model.predict(data), theirs.fittedvalues, atol=0.02)
    assert_allclose(
        model.coef_table().iloc[0, :2],
        [theirs.params.iloc[1], theirs.bse.iloc[1]],
        rtol=0.02,
    )
    assert_allclose(
        model.component("g").effect,
        [v.item() for v in theirs.random_effects.values()],
        atol=0.02,
    )
    with pytest.warns(UserWarning, match="did not see"):
        mean, se = model.predict({"a": 0.5, "g": 1234}, return_std=True)
    assert mean[0] == pytest.approx(theirs.params.iloc[:2] @ [1, 0.5], abs=0.01)
    assert se[0] == pytest.approx(theirs.cov_re.iloc[0, 0] ** 0.5, 0.1)


@pytest.mark.parametrize("term", ["g", "re(g)", "s(a, by=g)"])
def test_thousands_of_levels_need_no_dummies(term):
    rng = np.random.default_rng(3)
    a, g, effects = (
        rng.random(40_000),
        rng.integers(2000, size=40_000),
        rng.normal(size=2000),
    )
    data = pd.DataFrame(
        dict(
            a=a,
            g=pd.Categorical(g),
            y=np.sin(5 * a) + effects[g] + rng.normal(0, 0.3, 40_000),
        )
    )
    tracemalloc.start()
    model = from_formula(f"y ~ s(a) + {term}", data)
    summary, peak = model.summary(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.5 * 40_000 * 2000 * 8 and len(summary.splitlines()) < 30
    assert np.std(model.predict(data) - np.sin(5 * a) - effects[g]) < 0.08


@pytest.mark.parametrize("time", [False, "a"])
def test_prediction_weights_reproduce_a_sum(time):
    data = rich_data(300).assign(y=lambda d: d.eta + np.sin(90 * d.a))
    model = from_formula(
        "y ~ s(b) + s(c, by=sex) + re(g) + re(g, z)", data, 1 + data.o, time=time
    )
    weights = model.prediction_weights(data)
    assert_allclose(weights @ data.y, model.predict(data), atol=1e-6)
    assert_allclose(weights.diagonal(), model.leverages_, atol=1e-6)


def test_fixed_levels_are_least_squares():
    rng = np.random.default_rng(4)
    data = pd.DataFrame(
        dict(
            x=rng.random(900),
            g=rng.integers(80, size=900),
            h=rng.integers(7, size=900),
            o=0.0,
        )
    )
    data["y"] = data.x + np.sin(data.g) + data.h / 9 + rng.normal(size=900)
    model = from_formula("y ~ x + C(g) + C(h) + offset(o)", data)
    theirs = sm.OLS.from_formula("y ~ C(g) + C(h) + x", data).fit()
    assert_allclose(model.predict(data), theirs.fittedvalues, atol=1e-7)
    assert_allclose(model.predict_se(data), theirs.get_prediction().se_mean, rtol=1e-5)
    assert_allclose(model.coef_table()["coef"][1:], theirs.params[1:-1], atol=1e-7)
    assert model.term_table(linear=True).edf.tolist() == [1, 79, 6]


@pytest.mark.parametrize("df", [1, 2.5, 12, 40])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_df_is_honoured(df, family):
    data = plain_data(600).assign(
        y=lambda d: (
            d.y + np.cos(np.arange(600.0) ** 2) > 0.5 if family == "binomial" else d.y
        )
    )
    model = from_formula(f"y ~ s(a, df={df}) + s(b)", data, family=family)
    assert model.term_table().edf.iloc[0] == pytest.approx(df, abs=0.05)


def test_a_slope_that_varies():
    rng = np.random.default_rng(5)
    data = pd.DataFrame(dict(x=rng.random(500), z=rng.normal(3, 2, 500)))
    data["y"] = (1 + np.sin(4 * data.x)) * data.z + 0.3 * rng.normal(size=500)
    curve = from_formula("y ~ s(x, by=z)", data).component("x")
    assert abs(curve.effect - 1 - np.sin(4 * curve.x)).max() < 0.08


@pytest.mark.parametrize(("cycles", "size"), [(7, 0.3), (10, 0.3), (14, 0.2), (150, 1)])
def test_no_cycle_hides_behind_the_first_rank(cycles, size):
    rng = np.random.default_rng(6)
    data = pd.DataFrame(rng.random((5000, 2)), columns=["t", "x"])
    truth = size * np.sin(2 * np.pi * cycles * data.t) + data.x
    model = from_formula(
        "y ~ s(t) + s(x)", data.assign(y=rng.poisson(np.exp(truth))), family="poisson"
    )
    assert np.var(np.log(model.predict(data)) - truth) < 0.4 * size**2 / 2


def test_a_sentinel_and_a_forecast_do_no_harm():
    data = plain_data()
    clean = IBRRegressor(formula="y ~ s(a) + s(b)").fit(data)
    dirty = IBRRegressor(formula="y ~ s(a) + s(b)").fit(
        data.assign(a=data.a.mask(data.index < 2, 999999))
    )
    assert abs(dirty.predict(data[2:]) - clean.predict(data[2:])).max() < 0.06
    far = data.iloc[[0] * 4].assign(a=[0.9, 1.3, 2, 1e6])
    assert (
        abs(clean.predict(far)).max() < 5
        and list(clean.outside_support(far))[1:] == [True] * 3
    )
    se = clean.predict_se(far)
    assert se[0] < 0.1 and (0.3 < se[1:]).all() and se.max() < 5


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("declared", ["time", "groups"])
def test_dependence_governs_smoothness_and_bands(family, declared):
    rng, t, found = np.random.default_rng(7), np.arange(400.0), []
    truth = 3 + np.sin(t / 70)
    for _ in range(12):
        serial = lfilter([0.7], [1, -0.7], rng.normal(size=400))
        noise = (
            serial
            if declared == "time"
            else (rng.normal(size=40).repeat(10) + rng.normal(size=400)) / 1.4
        )
        y = (
            truth + 0.3 * noise
            if family == "gaussian"
            else rng.poisson(np.exp(truth + 0.3 * noise - 0.045))
        )
        data = pd.DataFrame(dict(t=t, x=rng.random(400), g=t // 10, y=y))
        model = IBRRegressor(
            formula="y ~ s(t) + s(x)",
            family=family,
            time="t" if declared == "time" else False,
        )
        model.fit(data, groups="g" if declared == "groups" else None)
        (low, high), mean = (
            model.predict_interval(data).T,
            model.model_.function.mean(truth),
        )
        found.append([np.mean((low < mean) & (mean < high)), model.edf_])
    assert np.mean(found, axis=0)[0] > 0.86 and np.mean(found, axis=0)[1] < 12


def test_undeclared_dependence_is_named_and_a_season_is_not():
    rng, t = np.random.default_rng(11), np.arange(500.0)
    data = pd.DataFrame(dict(t=t, x=rng.random(500)))
    serial = lfilter([0.4], [1, -0.7], rng.normal(size=500))
    with pytest.warns(UserWarning, match="time='t'"):
        from_formula("y ~ s(t) + s(x)", data.assign(y=np.exp(serial)), family="gamma")
    with warnings.catch_warnings(action="error"):
        counts = rng.poisson(np.exp(2 + np.sin(t / 12)))
        from_formula("y ~ s(t) + s(x)", data.assign(y=counts), family="poisson")


def test_null_terms_are_rejected_at_the_stated_rate():
    rng, p = np.random.default_rng(8), []
    for _ in range(120):
        data = plain_data(150, rng.integers(10**9)).assign(
            c=rng.random(150), h=rng.integers(15, size=150)
        )
        table = from_formula("y ~ g + s(a) + s(b) + s(c) + re(h)", data).term_table()
        p.append([table.p_nonlinear["s(b)"], table.p["s(c)"], table.p["re(h)"]])
    assert (abs(np.mean(p, axis=0) - 0.5) < 0.08).all() and 0.02 < np.mean(
        np.array(p) < 0.05
    ) < 0.08


def test_noisy_rows_in_a_tail_are_not_chased():
    rng = np.random.default_rng(10)
    data = pd.DataFrame(
        dict(
            x=rng.lognormal(size=3000), z=rng.random(3000), g=rng.integers(5, size=3000)
        )
    )
    data["y"] = data.x + data.x * rng.standard_t(3, 3000)
    assert from_formula("y ~ s(x, z) + re(g)", data).edf_ < 25


def test_unequal_variances_widen_the_band_where_they_are():
    data = plain_data(800).assign(
        y=lambda d: d.y + 2 * d.a**3 * np.random.default_rng(9).normal(size=800)
    )
    model, rows = (
        IBRRegressor(formula="y ~ s(a) + s(b)").fit(data),
        data[:2].assign(a=[0.1, 0.95], b=0.5),
    )
    low, high = model.predict_se(rows, "varying") / model.predict_se(rows)
    assert low < 0.8 and high > 1.4


@pytest.mark.parametrize("kind", [IBRRegressor, AutoIBRRegressor])
def test_dask_gives_the_same_fit(kind):
    data = rich_data(7000)
    data["y"] = np.where(
        np.random.default_rng(1).random(7000) < expit(data.eta), "yes", "no"
    )
    data.loc[::50, "c"] = np.nan
    data = data.sort_values("y")  # so that a partition shows one outcome only
    formula = RICH if kind is IBRRegressor else "y ~ c + sex + hour"
    options = dict(formula=formula, family="binomial", missing="drop")
    options |= dict(subsample=300) if kind is AutoIBRRegressor else {}
    lazy, whole = (
        kind(**options).fit(X)
        for X in (dd.from_pandas(data.reset_index(drop=True), npartitions=4), data)
    )
    assert not hasattr(lazy.model_.design.rows, "X") and "140 rows" in lazy.summary()
    assert_allclose(lazy.predict(data), whole.predict(data), atol=2e-3)
    assert_allclose(lazy.predict_se(data), whole.predict_se(data), rtol=0.02)


@pytest.mark.parametrize("make", ESTIMATORS.values(), ids=ESTIMATORS)
def test_dropping_is_dropna(make):
    data = plain_data(120).assign(unused=np.nan)
    data.loc[3, "a"], data.loc[5, "y"] = np.nan, np.nan
    before, model = data.copy(), make().set_params(missing="drop").fit(data)
    assert data.equals(before) and "2 rows with missing values" in model.summary()
    found, twin = model.predict(data), make().fit(data.drop([3, 5]))
    assert np.isnan(found[3]) and np.isnan(model.predict_interval(data)[3]).all()
    assert_allclose(np.delete(found, 3), twin.predict(data.drop(3)))
    assert model.score(data) == pytest.approx(twin.score(data.drop([3, 5])))


@pytest.mark.parametrize("family", ["gaussian", "robust"])
def test_auto_learns_from_absence(family):
    data = plain_data(400)
    y, lost = data.pop("y") + 2 * (data.index % 5 == 0), data.index % 5 == 0
    data.loc[lost, "b"], data.loc[1::7, "g"] = np.nan, None
    model = AutoIBRRegressor(family=family).fit(data, y)
    assert model.score(data, y) > 0.9 and "80 in 'b'" in model.summary()
    assert model.n_features_in_ == 3 and model.gradient(data).shape == (400, 3)
    new_gap = data[2:3].assign(a=np.nan)
    assert (
        np.isfinite(model.predict(new_gap)).all()
        and model.outside_support(new_gap).all()
    )
    with pytest.raises(ValueError, match="infinity"):
        model.predict(data.assign(a=np.inf))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ s(a, k=20)", "no basis size"),
        ("y ~ s(a, bs='cc')", "period="),
        ("y ~ te(a, b)", r"write s\(x, z\)"),
        ("y ~ s(a, period=-1)", "positive number"),
        ("y ~ s(a, b, period=1)", "for each column"),
        ("y ~ s(a, df=0.5)", "at least 1"),
        ("y ~ s(np.round(a), df=5)", "cannot have df=5"),
        ("y ~ s(g, by=a)", "categorical"),
        ("y ~ offset(g) + a", "categorical"),
        ("y ~ re(g, a, b)", "one slope"),
        ("y ~ re(a, by=b)", "which column"),
        ("y ~ a:s(b)", "by="),
    ],
)
def test_what_a_term_cannot_honour_is_refused(formula, message):
    with pytest.raises(ValueError, match=message):
        from_formula(formula, plain_data(80))


@pytest.mark.parametrize("kind", [SemiparametricRegressor, LocalPolynomialRegressor])
@pytest.mark.parametrize("term", ["s(a, df=3)", "s(a) + re(g)", "s(a) + offset(b)"])
def test_other_estimators_do_not_ignore_a_term(kind, term):
    with pytest.raises(ValueError, match="IBRRegressor"):
        kind(formula=f"y ~ {term}").fit(plain_data(80))


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ s(a) + s(a, b)",
        "y ~ s(a) + s(a, by=g)",
        "y ~ s(one) + re(one) + s(a)",
        "y ~ a + twice + s(b, df=3)",
        "y ~ s(a) + s(twice) + re(g)",
    ],
)
@pytest.mark.parametrize("noise", [0, 0.2])
def test_terms_that_overlap(formula, noise):
    data = plain_data(150).assign(one=1.0, twice=lambda d: 2 * d.a)
    data["y"] = data.a + noise * np.random.default_rng(0).normal(size=150)
    with warnings.catch_warnings(action="error"):
        model = from_formula(formula, data)
        model.summary()
    assert (
        abs(model.predict(data) - data.a).max() < 1e-5 + noise
        and model.predict_se(data).max() < 1e-3 + noise
    )
    assert "a" not in model.coef_table().index or model.coef_table().isna().all(
        axis=None
    )


def test_levels_of_one_row_and_many_free_shapes_are_still_factored():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 9))
    blocks, precision = (
        rows[:, :, None] * rows[:, None],
        np.exp(rng.uniform(-60, 30, 9)),
    )
    gram = Gram(np.eye(1), np.zeros((1800, 1)), blocks)
    factor = Factor(gram, np.r_[0, np.tile(precision, 200)])
    root = factor.level_root()[:9, :9].toarray()
    whole = blocks[0] + np.diag(factor.ridge[1:10])
    assert root.T @ whole @ root == pytest.approx(np.eye(9), abs=1e-4)
