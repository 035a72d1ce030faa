"""Time every public method and plot of every regressor, on 100 to a million rows.

    python -m benchmarks.methods [ROWS ...]

Each model runs in a fresh process, on one thread. Each method is timed at its first
call, on 1,000 new rows where it takes rows. `deaf` is the longest time in which Python
could not have answered Ctrl-C.
"""

import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import ibr_nb
from benchmarks.timing import isolated, peak_mb, save, seconds
from ibr_nb import plots

MODELS: dict[str, Callable[[], Any]] = {
    "IBR": ibr_nb.IBRRegressor,
    "Auto": ibr_nb.AutoIBRRegressor,
    "sum": lambda: ibr_nb.IBRRegressor(formula="y ~ s(a, b) + s(c) + s(d) + re(g) + z"),
    "additive": lambda: ibr_nb.SemiparametricRegressor([*"abcd"]),
    "local": lambda: ibr_nb.LocalPolynomialRegressor(column="a"),
}


def table(n: int, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """Four numbers, two of them skewed and two interacting; a treatment; 12 levels."""
    rng = np.random.default_rng(seed)
    (a, b, c, d, noise), g = rng.normal(size=(5, n)), rng.integers(12, size=n)
    z = 1.0 * (rng.logistic(size=n) < a)
    y = np.sin(1.5 * a) + np.tanh(a * b) + np.cos(c) + 0.3 * d + np.sin(g) + z
    X = pd.DataFrame(dict(a=a, b=b, c=np.exp(c / 2), d=np.exp(d / 2), z=z, g=g))
    return X.astype({"g": "category"}), pd.Series(y + 0.7 * noise, name="y")


def tasks(name: str, n: int, file: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    (X, y), new, model = table(n, 0), table(1000, 1)[0], MODELS[name]()
    yield "fit", lambda: model.fit(X.join(y)) if model.formula else model.fit(X, y)
    for method in "predict predict_interval gradient outside_support sample".split():
        yield method, partial(getattr(model, method), new)
    for method in ["summary", "coef_table", "term_table"]:
        yield method, getattr(model, method)
    yield "component", lambda: model.component("a", simultaneous=True)
    yield "prediction_weights", lambda: model.prediction_weights(new[:10])
    yield "plot_slice", lambda: plots.plot_slice(model, "a")
    if name != "local":
        yield "plot_surface", lambda: plots.plot_surface(model, ["a", "b"])
    for plot in ["plot_terms", "plot_residuals", "plot_quantiles"]:
        yield plot, partial(getattr(plots, plot), model)
    yield "save", lambda: model.save(file)
    yield "load, first interval", lambda: ibr_nb.load(file).predict_interval(new[:1])


def measure(name: str, n: int) -> dict[str, Any]:
    matplotlib.use("agg")
    warnings.simplefilter("ignore")
    ticks = [perf_counter()]  # a handler runs only when one for Ctrl-C could
    signal.signal(signal.SIGALRM, lambda *_: ticks.append(perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    row: dict[str, Any] = {"model": name, "n": n}
    with threadpool_limits(1), TemporaryDirectory() as folder:
        for task, work in tasks(name, n, file := Path(folder) / "model"):
            start = perf_counter()
            work()
            row[task] = perf_counter() - start
            row.setdefault("fit's peak MB", peak_mb())
        signal.setitimer(signal.ITIMER_REAL, 0)
        loaded, one = ibr_nb.load(file), table(1, 2)[0]
        row["one row"] = seconds(lambda: loaded.predict(one), 0.2)
        row["file MB"] = file.stat().st_size / 1e6
    row |= {"peak MB": peak_mb(), "deaf": np.diff(ticks).max()}
    print(pd.Series(row).to_dict(), flush=True)
    return row


if __name__ == "__main__":
    sizes = [int(n) for n in sys.argv[1:]] or [100, 6000, 100_000, 1_000_000]
    save(isolated(measure, [(name, n) for n in sizes for name in MODELS]), "methods")
