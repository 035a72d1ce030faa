"""Memory, progress bars, parallel work, and what a fitted estimator remembers."""

import _thread
import gc
import io
import signal
import sys
import threading
import time
import tracemalloc
import weakref

import joblib
import numpy as np
import pytest
from scipy.linalg import lapack
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_html_repr

from ibr_nb import (
    AutoIBRRegressor,
    DuchonSpline,
    ForwardSelector,
    IBRRegressor,
    LocalPolynomialRegressor,
    SemiparametricRegressor,
    compare_models,
    show_progress,
)
from ibr_nb.inference.fit import Fit
from ibr_nb.numerics import memory
from ibr_nb.numerics.interruptible import tridiagonalise
from ibr_nb.numerics.jobs import progress
from ibr_nb.numerics.linalg import inverse_root, one_thread

pytestmark = pytest.mark.filterwarnings("ignore::ibr_nb.BoundWarning")
EVERY = pytest.mark.parametrize(
    "estimator",
    [
        IBRRegressor(linear=2),
        IBRRegressor("gaussian", criterion="cv"),
        IBRRegressor(rank=40),
        AutoIBRRegressor(),
        ForwardSelector(),
        SemiparametricRegressor([0, 1], "backfit"),
        LocalPolynomialRegressor(column=0),
    ],
    ids=repr,
)


def problem(n=120, d=3):
    rng = np.random.default_rng(0)
    X = rng.random((n, d))
    return X, np.sin(5 * X[:, 0]) + X[:, 1] + 0.2 * rng.normal(size=n)


@EVERY
def test_a_discarded_fit_leaves_no_array_to_the_collector(estimator):
    X, y = problem(300)

    def work():
        model = clone(estimator).fit(X, y)
        model.predict_interval(X, variance="varying")
        return weakref.ref(model.model_)

    work()
    gc.collect()
    gc.disable()
    tracemalloc.start()
    try:
        assert work()() is None
        arrays = tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)
        left = tracemalloc.take_snapshot().filter_traces([arrays]).traces
    finally:
        tracemalloc.stop()
        gc.enable()
    assert sum(trace.size for trace in left) < 8 * len(X) * 10


@EVERY
def test_showing_a_model_computes_nothing(estimator, monkeypatch):
    model = clone(estimator).fit(*problem())
    known = set(vars(model.model_))
    monkeypatch.setattr(Fit, "linear", property(lambda _: pytest.fail("computed")))
    for shown in (model, make_pipeline(model)):
        assert type(model).__name__ in estimator_html_repr(shown)
    assert set(vars(model.model_)) == known


@EVERY
def test_parameters_set_after_fit_change_nothing(estimator):
    X, y = problem()
    model = clone(estimator).fit(X, y)
    before = str(model.summary()), model.predict_interval(3 * X).tolist()
    model.set_params(**dict.fromkeys(model.get_params(deep=False), "changed"))
    assert (str(model.summary()), model.predict_interval(3 * X).tolist()) == before


@pytest.fixture
def claims(monkeypatch):
    """The bytes that the guards ask for, each added to those then in use."""
    found = []

    def record(numbers, what, cure):
        found.append(tracemalloc.get_traced_memory()[0] + 8 * numbers)

    for module in list(sys.modules.values()):
        if getattr(module, "require_memory", None) is memory.require_memory:
            if module is not memory:
                monkeypatch.setattr(module, "require_memory", record)
    tracemalloc.start()
    yield found
    tracemalloc.stop()


@pytest.mark.parametrize(
    "estimator",
    [
        IBRRegressor(),
        IBRRegressor("gaussian", linear=4),
        IBRRegressor(rank=800),
        AutoIBRRegressor(["rough"], subsample=1200),
        SemiparametricRegressor(method="backfit", bandwidth=0.02),
    ],
    ids=repr,
)
def test_guards_cover_what_is_allocated(estimator, claims):
    X, y = problem(2200, 5)
    model = clone(estimator)
    for step in [
        lambda: model.fit(X, y),
        lambda: model.predict_interval(X[:5]),
        lambda: model.prediction_weights(X),
    ]:
        tracemalloc.reset_peak()
        step()
        slices = 25e6  # work in slices of rows is bounded, and is not guarded
        assert tracemalloc.get_traced_memory()[1] < max(claims) + slices
    assert max(claims) < 4 * tracemalloc.get_traced_memory()[1]


def test_little_memory_refuses_and_never_changes_the_fit(monkeypatch):
    X, y = problem(3200, 5)
    y += 9 * np.sin(7 * X).prod(axis=1)
    assert IBRRegressor().fit(X, y).rank_ is None
    monkeypatch.setattr(memory, "container_room", lambda: 2.3e8)
    with pytest.raises(ValueError, match=r"needs 0\.2\d GB"):
        IBRRegressor().fit(X, y)


@pytest.mark.parametrize(
    ("line", "folder", "limit", "key"),
    [
        ("0::/job/step", "job", "memory.max", "anon"),
        ("0::/", "", "memory.max", "anon"),
        ("4:memory:/docker/abc", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_containers_limit_is_read(tmp_path, line, folder, limit, key):
    assert memory.container_room(tmp_path) == np.inf
    for path, text in {
        "proc/self/cgroup": f"1:cpu:/\n{line}\n",
        "sys/fs/cgroup/job/step/memory.max": "max\n",
        f"sys/fs/cgroup/{folder}/{limit}": "1000\n",
        f"sys/fs/cgroup/{folder}/memory.stat": f"file 600\n{key} 300\n",
    }.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    assert memory.container_room(tmp_path) == 700


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "switch", "shown"),
    [(Terminal, True, True), (Terminal, False, False), (io.StringIO, True, False)],
)
def test_progress_is_for_people(monkeypatch, stream, switch, shown):
    monkeypatch.setattr(sys, "stderr", stream())
    show_progress(switch)
    try:
        for seconds in progress([2.1, 0.0], "Waiting"):
            time.sleep(seconds)
    finally:
        show_progress(True)
    assert ("Waiting" in sys.stderr.getvalue()) == shown


def test_no_stderr_at_all(monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert list(progress([1, 2], "Counting")) == [1, 2]


def test_the_multiprocessing_backend():
    X, y = problem()
    estimators = [
        IBRRegressor(df=1.1, criterion="cv"),
        AutoIBRRegressor(["scaled", "pairs"]),
        ForwardSelector(max_features=1),
    ]
    with joblib.parallel_config(backend="multiprocessing"):
        found = [clone(e).set_params(n_jobs=2).fit(X, y) for e in estimators]
        best = compare_models(X, y, cv=2, n_jobs=2).facts["best"]
    for model, estimator in zip(found, estimators, strict=True):
        assert model.predict(X) == pytest.approx(estimator.fit(X, y).predict(X))
    assert best == compare_models(X, y, cv=2).facts["best"]


@pytest.mark.parametrize("routine", ["dsyevd", "dtrtri", "dpotri"])
def test_a_failure_in_lapack_is_reported(monkeypatch, routine):
    real = getattr(lapack, routine)
    monkeypatch.setattr(lapack, routine, lambda *a, **k: (*real(*a, **k)[:-1], 3))
    with pytest.raises(np.linalg.LinAlgError, match="info is 3"):
        inverse_root(np.eye(2), 0)
        IBRRegressor(DuchonSpline()).fit(*problem(600))
        AutoIBRRegressor().fit(*problem())


def test_ctrl_c_is_answered_while_a_factorisation_still_runs():
    A, workers = np.random.default_rng(0).random((3000, 3000)), []

    def interrupt():
        while not workers:
            time.sleep(0.02)
            workers.extend(t for t in threading.enumerate() if t.name == "LAPACK")
        _thread.interrupt_main()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # may be ignored
    threading.Thread(target=interrupt, daemon=True).start()
    with one_thread():
        with pytest.raises(KeyboardInterrupt):
            tridiagonalise(A)
        assert workers[0] in threading.enumerate()
        while workers[0] in threading.enumerate():
            time.sleep(0.02)
    signal.signal(signal.SIGINT, before)
