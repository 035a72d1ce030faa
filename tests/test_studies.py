"""The runner, the protocol, the tables and the R adapter."""

import pickle
import sqlite3
from contextlib import closing
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats.mstats import trimmed_mean, trimmed_stde
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_info, threadpool_limits

import ibr_nb as ib
from ibr_nb.studies.designs import draw_sample, paper_function, prediction_errors
from ibr_nb.studies.rscript import RRegressor, has_r, run_r
from ibr_nb.studies.runner import run_study
from ibr_nb.studies.tables import error_statistics, ratios_to_best, summarise

SETTINGS = [{"d": 2, "function": "m3", "n": n} for n in (30, 50)]
METHODS = {
    "linear": LinearRegression(),
    "random": make_pipeline(FunctionTransformer(lambda X: X), ExtraTreesRegressor(2)),
}
needs_r = pytest.mark.skipif(not has_r(), reason="R is not installed")


def study(methods=METHODS, settings=SETTINGS, score=prediction_errors, **options):
    return run_study(methods, settings, draw_sample, score, replicates=3, **options)


def counting(calls, stop_at=None):
    def score(method, sample):
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        calls.append(method)
        return prediction_errors(method, sample)

    return score


def test_only_the_seed_decides_the_results():
    runs = study()
    assert runs["error"].isna().all() and runs["mspe"].is_unique
    pd.testing.assert_frame_equal(study(n_jobs=2), runs)
    part = study({"random": METHODS["random"]}, SETTINGS[1:])
    assert_array_equal(part["mspe"], runs.query("method == 'random' & n == 50")["mspe"])
    assert (study(seed=1)["mspe"] != runs["mspe"]).all()


def test_dask_gives_the_same_results_on_one_blas_thread():
    def score(method, sample):
        threads = max(pool["num_threads"] for pool in threadpool_info())
        return prediction_errors(method, sample) | {"threads": threads}

    cluster = {"processes": False, "threads_per_worker": 2, "dashboard_address": None}
    with threadpool_limits(2), Client(**cluster), joblib.parallel_config("dask"):
        runs = study(score=score, n_jobs=2)
    assert_array_equal(runs["mspe"], study()["mspe"])
    assert (runs["threads"] == 1).all()


def test_a_method_cannot_spoil_the_data_of_the_next():
    def score(_, sample):
        total = sample.y.sum()
        sample.y[:] = 0
        return {"total": total}

    totals = study({"a": 1, "b": 2}, score=score)["total"].to_numpy()
    assert_array_equal(totals[::2], totals[1::2])


def test_an_interrupted_study_resumes(tmp_path):
    cache, before, after = tmp_path / "new" / "runs.sqlite", [], []
    with pytest.raises(KeyboardInterrupt):
        study(score=counting(before, stop_at=8), cache=cache)
    pd.testing.assert_frame_equal(study(score=counting(after), cache=cache), study())
    assert len(after) == 12 - 8


@pytest.mark.parametrize(
    ("change", "redo", "fits"),
    [({}, [], 0), ({}, ["b"], 6), ({"b": Ridge(2)}, [], 6), ({"c": Ridge()}, [], 6)],
)
def test_only_new_changed_or_redone_methods_run(tmp_path, change, redo, fits):
    methods, calls = {"a": LinearRegression(), "b": Ridge()}, []
    study(methods, score=counting([]), cache=tmp_path / "runs")
    study(methods | change, score=counting(calls), cache=tmp_path / "runs", redo=redo)
    assert len(calls) == fits and all(isinstance(m, Ridge) for m in calls)


def test_failures_are_recorded_and_counted():
    runs = study({"bad": Ridge(-1), "good": Ridge()})
    assert runs.query("method == 'bad'")["error"].str.contains("alpha").all()
    cells = summarise(runs, ["n"])
    assert cells["failures"].tolist() == [3, 0, 3, 0]
    ratios = ratios_to_best(cells["trimmed"])
    assert ratios["bad"].isna().all() and (ratios["good"] == 1).all()


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="redo"):
        study(redo=["absent"])
    with pytest.raises(ValueError, match="rename the setting"):
        study(settings=[{"method": 1}])
    with pytest.raises(ValueError, match="columns"):
        paper_function("m1", np.ones((4, 3)))
    with pytest.raises(ValueError, match="raise n"):
        draw_sample(np.random.default_rng(0), 200, "m1", 10)


def test_functions_match_values_worked_by_hand():
    names = ["m1", "m2", "m3", "m4"]
    plane = [paper_function(f, [[0.2, 0.3]])[0] for f in names]
    assert_allclose(plane, [5.9, 0.4 + 2 * np.exp(0.6), 2.18, 40 * np.exp(-0.52)])
    cube = [paper_function(f, [[1, 0.5, 0, 1, 1, 9, 9]])[0] for f in names]
    index = 10 * np.exp(0.2)
    m3 = 9 / 5**0.5 - 22 * np.cos(np.pi / 5) + index
    assert_allclose(cube, [30, index, m3, 16 + 10 * np.cos(1)])


@pytest.mark.parametrize("seed", range(20))
def test_held_out_points_are_inside_the_training_box(seed):
    sample = draw_sample(np.random.default_rng(seed), 10, "m4", 50)
    assert (sample.X.min(axis=0) < sample.X_test).all()
    assert (sample.X.max(axis=0) > sample.X_test).all()
    assert_array_equal(sample.target_test, paper_function("m4", sample.X_test))


def test_trimming_matches_scipy_and_drops_failures_first():
    errors = np.sort(np.random.default_rng(0).lognormal(size=500))
    cell = error_statistics(errors)
    assert_allclose(cell["trimmed"], trimmed_mean(errors, (0, 0.05)))
    assert_allclose(cell["trimmed_se"], trimmed_stde(errors, (1e-9, 0.05)), rtol=0.02)
    errors[-25:] = np.nan
    assert error_statistics(errors)["trimmed"] == cell["trimmed"]
    errors[0] = np.nan
    assert np.isnan(error_statistics(errors)["trimmed"])


def test_missing_r_says_how_to_supply_it(monkeypatch, tmp_path):
    monkeypatch.setenv("IBR_RSCRIPT", str(tmp_path / "absent"))
    with pytest.raises(RuntimeError, match="IBR_RSCRIPT"):
        run_r("list()")


@needs_r
def test_values_reach_r_and_return_unchanged():
    X, text = np.random.default_rng(0).normal(size=(3, 2)), 'a"b\\c\n'
    code = "print(X); list(t = t(X), row = X[2, ], n = nchar(s), b = b, no = NA)"
    got = run_r(code, X=X, s=text, b=b"\x00\x01")
    assert_array_equal(got["t"], X.T)
    assert_array_equal(got["row"], X[1])
    assert (got["n"], got["b"]) == (len(text), b"\x00\x01") and np.isnan(got["no"])


@needs_r
def test_r_stays_alive_through_errors_and_restarts_after_a_crash():
    process = "list(id = Sys.getpid())"
    first = run_r(process)
    for code, message in [("stop('no')", "R: no"), ("1 +* 2", "R: "), ("1", "names")]:
        with pytest.raises(RuntimeError, match=message):
            run_r(code)
    assert run_r(process) == first
    with pytest.raises(RuntimeError, match="R stopped"):
        run_r("quit()")
    assert run_r(process) != first


@needs_r
def test_r_regressor_matches_least_squares_after_pickling():
    sample = draw_sample(np.random.default_rng(0), 5, "m1", 50)
    fit = RRegressor("lm(y ~ ., data)").fit(sample.X, sample.y)
    expected = LinearRegression().fit(sample.X, sample.y).predict(sample.X_test)
    assert_allclose(pickle.loads(pickle.dumps(fit)).predict(sample.X_test), expected)


def test_a_version_1_cache_is_found_whole(tmp_path):
    script = (Path(__file__).parent / "reference" / "study_cache_v1.sql").read_text()
    with closing(sqlite3.connect(tmp_path / "cache")) as store:
        store.executescript(script)
        store.execute("""UPDATE runs SET outcome = '{"mspe": -1}'""")
        store.commit()
    methods = {
        "ibr": ib.IBRRegressor(criterion="bic"),
        "kernel": ib.IBRRegressor(ib.GaussianKernel(), criterion="aicc"),
        "auto": ib.AutoIBRRegressor(["scaled"]),
        "additive": ib.SemiparametricRegressor(),
        "selector": ib.ForwardSelector(ib.IBRRegressor(criterion="bic"), patience=1),
        "local": ib.LocalPolynomialRegressor(column=0),
        "default": ib.IBRRegressor(),
    }
    study = [dict(d=2, function="m1", n=50)], draw_sample, prediction_errors
    runs = run_study(methods, *study, replicates=2, cache=tmp_path / "cache")
    assert runs["mspe"].tolist() == [-1] * 14
