"""Each family against independent fits, and at the edges of its range."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.utils.estimator_checks import parametrize_with_checks

from ibr_nb import (
    AutoIBRClassifier,
    AutoIBRRegressor,
    DuchonSpline,
    ForwardSelector,
    IBRRegressor,
    SemiparametricRegressor,
    from_formula,
)
from ibr_nb.data.clauses import Clause
from ibr_nb.data.training import read_training
from ibr_nb.fitting.assembly import Assembly, design_of
from ibr_nb.fitting.families import Poisson
from ibr_nb.fitting.refinement import fit_terms
from ibr_nb.fitting.reweighting import Reweighting
from ibr_nb.fitting.survey import Survey

FAMILIES = ["binomial", "poisson", "negative_binomial", "gamma", "robust"]


def draw(family, eta, rng):
    mu = np.exp(eta)
    return (
        1.0
        * {
            "gaussian": lambda: rng.normal(eta, 0.5),
            "binomial": lambda: rng.binomial(1, expit(eta)),
            "poisson": lambda: rng.poisson(mu),
            "negative_binomial": lambda: rng.negative_binomial(2, 2 / (2 + mu)),
            "gamma": lambda: rng.gamma(3, mu / 3),
            "robust": lambda: eta + 0.3 * rng.standard_t(3, len(eta)),
        }[family]()
    )


def mean_of(family, eta):
    links = {"binomial": expit, "robust": np.asarray, "gaussian": np.asarray}
    return links.get(family, np.exp)(eta)


def log_likelihood(family, facts, y, eta):
    mu = mean_of(family, eta)
    if family == "negative_binomial":
        return stats.nbinom.logpmf(
            y, facts["theta"], facts["theta"] / (facts["theta"] + mu)
        ).sum()
    if family == "robust":  # on the scale on which a row has information 1
        nu, width = facts["t degrees of freedom"], facts["t scale"]
        return stats.t.logpdf(y, nu, mu, width).sum() * width**2 * (nu + 3) / (nu + 1)
    return {
        "binomial": lambda: stats.bernoulli.logpmf(y, mu),
        "poisson": lambda: stats.poisson.logpmf(y, mu),
        "gamma": lambda: stats.expon.logpdf(y, scale=mu),
    }[family]().sum()


@pytest.mark.parametrize("family", FAMILIES)
def test_fixed_smoothing_is_penalised_likelihood(family):
    rng = np.random.default_rng(0)
    X = rng.random((60, 2))
    y = draw(family, 1 + np.sin(4 * X[:, 0]) - X[:, 1], rng)
    model = IBRRegressor(DuchonSpline(penalty=3.0), n_iter=1, family=family).fit(X, y)

    P = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    T, E = np.c_[np.ones(60), P], np.linalg.norm(P[:, None] - P, axis=2) ** 3
    Q = np.linalg.qr(T, "complete")[0][:, 3:]
    values, vectors = np.linalg.eigh(Q.T @ E @ Q)
    F, facts = np.c_[T, E @ Q @ vectors / values**0.5], model.summary().facts

    def cost(b):
        return 1.5 * b[3:] @ b[3:] - log_likelihood(family, facts, y, F @ b)

    start = np.linalg.lstsq(F[:, :3], np.log(y + 0.5) if y.min() >= 0 else y)[0]
    best = minimize(cost, np.r_[start, np.zeros(57)], method="BFGS").x
    assert_allclose(model.predict(X), mean_of(family, F @ best), rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("k", [1, 7])
def test_a_gaussian_sum_of_one_term_is_the_papers_fit(k):
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.random((60, 2)), columns=["a", "b"]).assign(zero=0.0)
    data["y"] = np.sin(4 * data.a) * data.b + 0.1 * rng.normal(size=60)
    paper, ours = (
        IBRRegressor(df=1.5, n_iter=k, formula=formula).fit(data)
        for formula in ["y ~ s(a, b)", "y ~ s(a, b) + offset(zero)"]
    )
    assert_allclose(ours.predict(data), paper.predict(data), atol=1e-5)
    assert ours.edf_ == pytest.approx(paper.edf_, 1e-5)
    assert_allclose(ours.leverages_, paper.leverages_, atol=1e-5)


def linear_data(family, n=500):
    rng = np.random.default_rng(2)
    data = pd.DataFrame(
        dict(x=rng.normal(50, 9, n), g=rng.choice([*"abc"], n), t=rng.uniform(1, 3, n))
    )
    eta = -1 + 0.02 * data.x + 0.4 * (data.g == "b") + np.log(data.t)
    design = np.c_[np.ones(n), data.x, data.g == "b", data.g == "c"]
    return data.assign(y=draw(family, eta.to_numpy(), rng)), design


@pytest.mark.parametrize("family", FAMILIES[:4])
def test_no_smooth_term_is_a_glm(family):
    data, design = linear_data(family)
    model = from_formula("y ~ x + g + offset(np.log(t))", data, family=family)
    if family == "negative_binomial":
        theirs = sm.NegativeBinomial(data.y, design, offset=np.log(data.t)).fit(
            disp=0, method="newton"
        )
        assert model.summary().facts["theta"] == pytest.approx(
            1 / theirs.params.iloc[-1], 1e-3
        )
    else:
        law = {"binomial": sm.families.Binomial(), "poisson": sm.families.Poisson()}
        law = law.get(family, sm.families.Gamma(sm.families.links.Log()))
        theirs = sm.GLM(data.y, design, law, offset=np.log(data.t)).fit(tol=1e-13)
    table = model.coef_table()
    assert list(table.index) == ["x", "g[b]", "g[c]"]
    assert_allclose([model.intercept_, *table["coef"]], theirs.params[:4], rtol=2e-5)
    assert_allclose(table["se"], theirs.bse[1:4], rtol=0.02)
    assert_allclose(
        model.predict(data), theirs.predict(design, offset=np.log(data.t)), rtol=1e-5
    )


def test_every_way_to_give_trials_agrees():
    rng = np.random.default_rng(3)
    data = pd.DataFrame(dict(x=np.linspace(0, 1, 40), n=rng.integers(1, 30, 40)))
    data["won"] = rng.binomial(data.n, expit(3 * data.x - 1))
    data["lost"], data["share"] = data.n - data.won, data.won / data.n
    theirs = sm.GLM(
        data[["won", "lost"]], np.c_[np.ones(40), data.x], sm.families.Binomial()
    ).fit()
    for formula, weights in [
        ("cbind(won, lost) ~ x", None),
        ("cbind(won, n - won) ~ x", None),
        ("share ~ x", "n"),
    ]:
        table = from_formula(formula, data, weights, family="binomial").coef_table()
        assert_allclose(
            table.iloc[0, :2], [theirs.params.iloc[1], theirs.bse.iloc[1]], rtol=1e-4
        )
    with pytest.raises(ValueError, match="family='binomial'"):
        from_formula("cbind(won, lost) ~ x", data)


def test_a_yes_no_response_in_any_form():
    data, _ = linear_data("binomial")
    base = from_formula("y ~ s(x)", data, family="binomial")
    text = data.y.map({0: "no", 1: "yes"})
    for y in [data.y == 1, text, text.astype("category"), data.y.astype("Int8")]:
        model = from_formula("y ~ s(x)", table := data.assign(y=y), family="binomial")
        assert_allclose(model.predict(data), base.predict(data))
        assert model.score(table) == pytest.approx(base.score(data))
    with pytest.raises(ValueError, match=r"two levels.*AutoIBRClassifier"):
        from_formula("g ~ s(x)", data, family="binomial")


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kind", [IBRRegressor, AutoIBRRegressor, ForwardSelector])
def test_every_estimator_recovers_the_mean_within_its_range(kind, family):
    rng = np.random.default_rng(4)
    X, new = rng.random((2, 500, 3))

    def eta(X):
        return 0.3 + 1.5 * np.sin(5 * X[:, 0]) * X[:, 1]

    model = kind(family=family).fit(X, draw(family, eta(X), rng))
    truth, y_new = mean_of(family, eta(new)), draw(family, eta(new), rng)
    assert np.mean((model.predict(new) - truth) ** 2) < 0.3 * truth.var()
    low, high = model.predict_interval(new).T
    assert np.mean((low < truth) & (truth < high)) > 0.8
    low, high = model.predict_interval(new, kind="prediction").T
    assert 0.91 < np.mean((low <= y_new) & (y_new <= high))
    ends = np.r_[
        model.predict_interval(50 * new - 25),
        model.predict_interval(new, kind="prediction"),
    ]
    assert np.isfinite(ends).all()
    assert family == "robust" or (
        ends.min() >= 0 and (family != "binomial" or ends.max() <= 1)
    )
    scores = model.model_.normal_scores().y
    assert stats.kstest(scores, "norm").pvalue > 0.001
    if kind is ForwardSelector:
        assert sorted(model.selected_) == [0, 1]
        assert_allclose(
            model.estimator_.predict(model.transform(new)),
            model.predict(new),
            rtol=1e-4,
        )


@pytest.mark.parametrize(
    ("family", "y", "message"),
    [
        ("binomial", 2, "has the value 2.*between 0 and 1.*cbind"),
        ("poisson", -1, "has the value -1.*0 or more"),
        ("negative_binomial", -1, "0 or more"),
        ("gamma", 0, "above 0"),
        ("Poisson", 1, "family must be one of"),
    ],
)
def test_a_response_out_of_range_is_refused(family, y, message):
    with pytest.raises(ValueError, match=message):
        IBRRegressor(family=family).fit(np.arange(20.0)[:, None], [y, *[1] * 19])


@pytest.mark.parametrize(
    ("family", "y"), [("binomial", 0), ("binomial", 1), ("poisson", 0)]
)
def test_a_response_that_never_varies_is_refused(family, y):
    with pytest.raises(ValueError, match="in every row"):
        IBRRegressor(family=family).fit(np.arange(20.0)[:, None], [y] * 20)


@pytest.mark.parametrize(
    "formula", ["y ~ x", "y ~ s(x)", "y ~ s(x, z)", "flag ~ g + s(z)", "count ~ g + z"]
)
def test_separation_is_named_and_finite(formula):
    rng = np.random.default_rng(5)
    data = pd.DataFrame(
        dict(x=rng.normal(size=200), z=rng.random(200), g=rng.choice([*"abc"], 200))
    )
    data["y"], data["flag"] = data.x > 0.2, (data.g != "b") & (rng.random(200) < 0.5)
    data["count"] = rng.poisson(3, 200) * (data.g != "a")
    with pytest.warns(UserWarning, match="Separation"):
        model = from_formula(
            formula, data, family="poisson" if "count" in formula else "binomial"
        )
    eta = model.model_.function.link(model._read(data)[1])
    assert abs(eta).max() < 60 and (model.coef_table()["se"] < 5).all()
    assert (
        np.mean((model.predict(data) > 0.25) >= (data[formula.split()[0]] > 0)) > 0.97
    )


def test_overdispersion_neither_roughens_the_fit_nor_narrows_its_band():
    rng, covered, edf = np.random.default_rng(6), [], []
    for _ in range(15):
        x = rng.random((300, 1))
        mu = np.exp(3 + np.sin(4 * x[:, 0]))
        model = IBRRegressor(family="poisson").fit(
            x, rng.negative_binomial(2, 2 / (2 + mu))
        )
        low, high = model.predict_interval(x).T
        covered.append(np.mean((low < mu) & (mu < high))), edf.append(model.edf_)
    assert np.mean(covered) > 0.88 and np.mean(edf) < 9


def test_survey_weights_do_not_count_as_trials():
    data, _ = linear_data("binomial")
    w = np.random.default_rng(7).integers(1000, 9000, 500)
    plain, weighted, scaled = (
        from_formula("y ~ x", data, v, family="binomial").coef_table()
        for v in (None, w, w / 1e6)
    )
    assert_allclose(weighted, scaled, rtol=1e-5)
    assert 1 < weighted["se"].item() / plain["se"].item() < 1.3


@pytest.mark.parametrize("size", [8, 1e3, 1e9])
def test_robust_ignores_gross_errors_and_keeps_a_peak(size):
    rng = np.random.default_rng(8)
    x = np.sort(rng.random((400, 1)), axis=0)
    truth = 4 * np.exp(-800 * (x[:, 0] - 0.5) ** 2) + x[:, 0]
    clean = truth + 0.1 * rng.normal(size=400)
    y = clean + 0.1 * size * (np.arange(400) % 40 == 7)
    robust, base = IBRRegressor(family="robust").fit(x, y), IBRRegressor().fit(x, clean)
    assert np.mean((robust.predict(x) - truth) ** 2) < 1.4 * np.mean(
        (base.predict(x) - truth) ** 2
    )


@pytest.mark.parametrize(
    "kind", [IBRRegressor, AutoIBRRegressor, SemiparametricRegressor]
)
def test_least_squares_on_zeros_and_ones_names_the_family(kind):
    data, _ = linear_data("binomial", 80)
    with pytest.warns(UserWarning, match="family='binomial'"):
        model = kind().fit(data[["x"]], data.y)
    assert "family='binomial'" in model.summary()
    with warnings.catch_warnings(action="error"):
        kind().fit(data[["x"]], data.y * data.t / 3)


def test_the_classifier_finds_three_classes_whatever_their_labels():
    rng = np.random.default_rng(9)
    data = pd.DataFrame(rng.uniform(-2, 2, (600, 2)), columns=["a", "b"])
    truth = softmax(np.c_[2 * data.a * data.b, 2 - 2 * data.a**2, 0 * data.a], axis=1)
    codes = (truth.cumsum(axis=1) < rng.random((600, 1))).sum(axis=1)
    model = AutoIBRClassifier().fit(data, codes)
    assert abs(model.predict_proba(data) - truth).mean() < 0.06
    table = data.assign(kind=np.array([*"zyx"])[codes])
    named = AutoIBRClassifier(formula="kind ~ .").fit(table)
    assert_allclose(
        named.predict_proba(table)[:, ::-1], model.predict_proba(data), atol=1e-8
    )
    assert (
        named.score(table) == model.score(data, codes) and "classes" in named.summary()
    )


@parametrize_with_checks([AutoIBRClassifier()])
def test_the_classifier_keeps_the_contract(estimator, check):
    check(estimator)


def test_counts_come_back_from_a_step_that_threw_them_far_up():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 1))
    training = read_training(x, rng.poisson(np.exp(x[:, 0])))
    design = design_of(training, clauses := [Clause("linear", (0,))])
    survey = Survey.of(design, Poisson())
    pilot = Assembly(design.terms.schema, survey).sum(clauses)
    rows, state = fit_terms(survey, pilot, Poisson())
    wild = replace(state, link=replace(state.link, beta=100 * state.link.beta))
    again = Reweighting(rows, survey).run(wild)
    assert again.converged
    assert_allclose(again.link.beta, state.link.beta, atol=1e-6)
