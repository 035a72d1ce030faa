"""Tables that are large enough to stay on Dask."""

import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from ibr_nb import (
    AutoIBRRegressor,
    ForwardSelector,
    IBRRegressor,
    LocalPolynomialRegressor,
    SemiparametricRegressor,
    from_formula,
    plots,
)
from ibr_nb.data.partitions import Partitions
from ibr_nb.data.terms import Design, Terms
from ibr_nb.data.training import read_training

N = 6000
rng = np.random.default_rng(0)
TABLE = pd.DataFrame({"x2": rng.random(N), "x1": rng.random(N), "z": rng.random(N)})
TABLE["g"] = np.array(["w", "v", "u"])[np.arange(N) // 2000]  # one in each partition
TABLE["y"] = np.sin(5 * TABLE.x1) + 5 * TABLE.z + (TABLE.g == "v")
TABLE["y"] += 0.2 * rng.normal(size=N)
COLUMNS = ["x2", "x1", "z", "g"]
LAZY = dd.from_pandas(TABLE, npartitions=3)


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.parametrize(
    "estimator",
    [
        IBRRegressor(linear="z", rank=60),
        IBRRegressor(linear="z", rank=60, criterion="cv", n_jobs=2),
        AutoIBRRegressor(["scaled", "pairs"], subsample=200, rank=60, n_jobs=2),
        ForwardSelector(IBRRegressor(linear="z", rank=60)),
        SemiparametricRegressor(["x1", "x2"]),
        LocalPolynomialRegressor(0.1, column="x1"),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_every_method_agrees_with_pandas(estimator):
    expected = clone(estimator).fit(TABLE[COLUMNS], TABLE.y)
    model = clone(estimator).fit(LAZY[COLUMNS], LAZY.y)
    new = dd.from_pandas(TABLE[::500].iloc[:, ::-1], npartitions=2)
    assert isinstance(model.predict(new), dd.Series)
    for name in "predict predict_interval gradient outside_support".split():
        found = np.asarray(getattr(model, name)(new))
        assert_allclose(found, getattr(expected, name)(TABLE[::500]), atol=1e-5)
    assert_allclose(model.leverages_, expected.leverages_, atol=1e-6)
    assert model.summary() == expected.summary()
    assert len(plots.plot_residuals(model).lines[0].get_xdata()) == 2000


@pytest.mark.parametrize(
    "recode",
    [
        lambda g: g.astype("category"),
        lambda g: g.astype(pd.CategoricalDtype(["unused", "u", "v", "w"])),
    ],
    ids=["unknown levels", "an unused first level"],
)
@pytest.mark.parametrize("kind", [IBRRegressor, SemiparametricRegressor])
def test_categories(kind, recode):
    model = kind.from_formula("y ~ z + g + s(x1)", LAZY.assign(g=recode(LAZY.g)))
    coef = model.coef_table()["coef"].to_dict()
    assert coef == pytest.approx({"z": 5, "g[v]": 1, "g[w]": 0}, abs=0.03)


def test_formulas_stay_lazy_or_say_why_not():
    formula = "np.sqrt(y + 9) ~ z * g + s(x1, np.exp(x2))"
    model = from_formula(formula, LAZY, "z", rank=50)
    assert isinstance(model.model_.design.training.rows, Partitions)
    expected = from_formula(formula, TABLE, "z", rank=50).predict(TABLE)
    assert_allclose(model.predict(LAZY).compute(), expected, atol=1e-7)
    assert_allclose(
        pickle.loads(pickle.dumps(model)).predict(TABLE), expected, atol=1e-7
    )
    for formula in ("y ~ center(x1)", "I(y - y.mean()) ~ x1", "y ~ I(x1 / x1.max())"):
        with pytest.raises(ValueError, match=r"all rows|other rows"):
            from_formula(formula, LAZY)
    with pytest.raises(ValueError, match="'x1' is missing"):
        model.predict(LAZY[["z", "g", "x2"]])


def test_partitions_are_paired_by_label_and_may_be_empty():
    with pytest.raises(ValueError, match="index of y"):
        backwards = LAZY.y.map_partitions(lambda y: y[::-1])
        IBRRegressor().fit(LAZY[["x1"]], backwards)
    later, rows = LAZY[LAZY.g != "w"], TABLE[TABLE.g != "w"]
    both = dd.concat([later, later.assign(y=later.y + 0.01)])
    model = IBRRegressor(rank=30).fit(both[["x1"]], both.y)
    twice = pd.concat([rows, rows.assign(y=rows.y + 0.01)])
    expected = IBRRegressor(rank=30).fit(twice[["x1"]], twice.y)
    assert model.edf_ == pytest.approx(expected.edf_)


def test_unused_parquet_columns_are_never_read(tmp_path, monkeypatch):
    LAZY.to_parquet(tmp_path)
    seen, original = set(), dd.io.parquet.arrow.ArrowDatasetEngine.read_partition

    def spy(fs, pieces, columns, *arguments, **options):
        seen.update(columns)
        return original(fs, pieces, columns, *arguments, **options)

    engine = dd.io.parquet.arrow.ArrowDatasetEngine
    monkeypatch.setattr(engine, "read_partition", staticmethod(spy))
    data = dd.read_parquet(tmp_path)
    IBRRegressor(rank=20).fit(data[["x1"]], data.y)
    from_formula("y ~ x1", data, rank=20).predict(data).compute()
    assert seen & set(TABLE) == {"x1", "y"}


@pytest.mark.parametrize("chunks", [240_000, (120_000, *[1200] * 100)])
def test_the_share_of_rows_is_fair_to_rhythms_and_partitions(chunks):
    t = np.arange(240_000.0)
    X = da.from_array(np.c_[t % 24, t], (chunks, 2))
    y = da.from_array(1.0 * (t % 2), (chunks,))
    training = read_training(X, y, lazy=True)
    hour, place = Design.of(training, Terms.sort(training)).share(2400).X.T
    assert abs(np.bincount(hour.astype(int)) - 100).max() < 30
    assert abs(np.histogram(place, 4, (0, 240_000))[0] - 600).max() < 60


def test_a_large_share_stays_small_enough_for_one_worker():
    x = np.random.default_rng(0).random(700_000)
    data = dd.from_pandas(pd.DataFrame({"x": x, "y": x * x}), npartitions=4)
    model = IBRRegressor(df=2, rank=8, n_iter=1).fit(data[["x"]], data["y"])
    share = model.model_.design.share(300_000)
    assert len(share.y) == pytest.approx(200_000, rel=0.01)
    assert share.X.mean() == pytest.approx(0.5, abs=0.002)
