"""Low rank, memory limits, interrupts and Dask."""

import os
import pickle
import subprocess
import sys
import tracemalloc

import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from ibr_nb import DuchonSpline, ForwardSelector, IBRRegressor, Sample


def truth(X):
    return np.sin(2 * X[:, 0]) * np.cos(X[:, 1]) + np.log1p(X[:, 0] ** 2)


def problem(n, skewed=False, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.lognormal(0, 0.6, (n, 2)) if skewed else rng.uniform(-2, 2, (n, 2))
    return X, truth(X) + 0.3 * rng.normal(size=n)


@pytest.mark.parametrize("skewed", [False, True])
@pytest.mark.parametrize("smoother", ["duchon", "thin_plate", "gaussian"])
def test_low_rank_is_as_good_as_exact(smoother, skewed):
    (X, y), (new, y_new) = problem(1200, skewed), problem(2000, skewed, 1)
    exact = IBRRegressor(smoother, rank="exact").fit(X, y)
    low = IBRRegressor(smoother, rank=300).fit(X, y)
    assert low.score(new, y_new) == pytest.approx(exact.score(new, y_new), abs=2e-3)
    assert np.median(low.predict_se(new) / exact.predict_se(new)) == pytest.approx(
        1, abs=0.1
    )


@pytest.mark.parametrize("smoother", ["duchon", "gaussian"])
def test_large_fit_is_accurate_bounded_and_order_free(smoother):
    X, y = problem(40_000)
    tracemalloc.start()
    model = IBRRegressor(smoother).fit(X, y)
    fitted = model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6 and np.mean((fitted - truth(X)) ** 2) < 5e-4
    other = IBRRegressor(smoother).fit(X[::-1, ::-1] * [1, 1e-9], y[::-1])
    assert other.predict(X[:500, ::-1] * [1, 1e-9]) == pytest.approx(
        fitted[:500], abs=1e-3
    )


def test_selection_and_cross_validation_at_low_rank():
    X, y = problem(4000)
    X = np.c_[X, np.random.default_rng(1).uniform(size=4000)]
    selector = ForwardSelector(IBRRegressor(criterion="cv", cv=3, rank=80), "cv").fit(
        X, y
    )
    assert selector.get_support().tolist() == [True, True, False]
    assert selector.estimator_.rank_ == 80


def test_too_large_is_refused():
    with pytest.raises(ValueError, match="rank='auto'"):
        IBRRegressor(rank="exact").fit(*problem(200_000))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_a_memory_cap_is_respected():
    code = """
import resource, numpy as np, pytest
from ibr_nb import IBRRegressor
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
X = np.random.default_rng(0).uniform(size=(12_000, 2))
with pytest.raises(ValueError, match="GB of memory.*rank='auto'"):
    IBRRegressor(rank="exact").fit(X, X[:, 0])
assert IBRRegressor().fit(X, X[:, 0] ** 2).score(X, X[:, 0] ** 2) > 0.999
"""
    one = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-c", code], check=True, env=one)


def test_an_interrupt_leaves_the_earlier_fit():
    class Interrupted(DuchonSpline):
        def kernel(self, A, B):
            raise KeyboardInterrupt

    X, y = problem(100)
    model = IBRRegressor().fit(X, y)
    before = model.predict(X)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(smoother=Interrupted()).fit(X[:50, :1], y[:50])
    assert (model.predict(X) == before).all()


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("smoother", ["duchon", "gaussian"])
def test_dask_frame_agrees_with_memory(client, smoother):
    X, y = problem(9000)
    table = pd.DataFrame(X, columns=["a", "b"])
    table["g"] = pd.Categorical(np.array(["u", "v"])[np.arange(9000) // 6000])
    table = table.assign(y=y + (table.g == "v"), w=np.arange(9000) // 1500 % 3)
    lazy, columns = dd.from_pandas(table, npartitions=6), ["a", "b", "g"]
    model = IBRRegressor(smoother).fit(lazy[columns], lazy.y, lazy.w)
    local = IBRRegressor(smoother).fit(table[columns], table.y, table.w)
    predictions = model.predict(lazy[columns]).compute().to_numpy()
    assert predictions == pytest.approx(local.predict(table), abs=1e-4)
    assert model.predict_interval(table[:9]) == pytest.approx(
        local.predict_interval(table[:9]), abs=1e-3
    )
    assert pickle.loads(pickle.dumps(model)).predict(table) == pytest.approx(
        predictions
    )
    assert "g[v]" in model.summary()
    assert model.prediction_weights(table[:1]) @ table.y == pytest.approx(
        predictions[0]
    )
    assert model.residuals_ == pytest.approx(local.residuals_, abs=1e-4)
    with pytest.raises(ValueError, match="'b' contains NaN"):
        model.fit(lazy[columns].assign(b=np.nan), lazy.y)


def test_parquet_columns_stay_aligned(client, tmp_path):
    X, y = problem(8000)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(y=y, unused="text")
    dd.from_pandas(table, npartitions=8).to_parquet(tmp_path, write_index=False)
    lazy = dd.read_parquet(tmp_path)
    model = IBRRegressor(rank=60).fit(lazy[["a", "b"]], lazy["y"])
    assert model.edf_ == pytest.approx(IBRRegressor(rank=60).fit(X, y).edf_, rel=1e-4)


def test_a_worker_is_lost_mid_fit(client, tmp_path):
    marker, here = tmp_path / "died", os.getpid()

    class Fatal(DuchonSpline):
        def kernel(self, A, B):
            if os.getpid() != here and not marker.exists():
                marker.touch()
                os._exit(1)
            return super().kernel(A, B)

    X, y = problem(9000)
    lazy = da.from_array(X, (1000, 1)), da.from_array(y, 1000)
    model = IBRRegressor(Fatal()).fit(*lazy)
    assert marker.exists()
    expected = IBRRegressor().fit(X, y).predict(X)
    assert model.predict(lazy[0]).compute() == pytest.approx(expected, abs=1e-6)


def test_joblib_runs_on_the_cluster(client):
    X, y = problem(150)
    selector = ForwardSelector(IBRRegressor(criterion="cv", cv=3), n_jobs=2)
    with joblib.parallel_config(backend="dask"):
        scores = selector.fit(X, y).scores_
        folds = IBRRegressor(criterion="cv", n_jobs=2).fit(X, y)
    pd.testing.assert_frame_equal(
        scores, selector.set_params(n_jobs=None).fit(X, y).scores_
    )
    assert folds.n_iter_ == IBRRegressor(criterion="cv").fit(X, y).n_iter_


def test_many_rows_give_the_leverages_and_varying_errors_of_the_plain_formulas():
    rng = np.random.default_rng(0)
    X = rng.random((12_000, 2))
    y = np.sin(6 * X[:, 0]) + (0.2 + X[:, 1]) * rng.normal(size=12_000)
    fit = IBRRegressor(rank=40).fit(X, y).model_.fits[0].linear
    B, relative = fit.at(Sample.of(X, y).rows.gather().X), (0.2 + X[:, 1]) ** 2
    assert fit.leverages == pytest.approx(np.vecdot(B, B))
    exact, found = B.T @ (relative[:, None] * B), fit.noise(relative)
    assert np.vecdot(B @ found, B) == pytest.approx(np.vecdot(B @ exact, B), rel=0.1)
