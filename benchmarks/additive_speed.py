"""Time the additive model beside mgcv, pyGAM and statsmodels, on one thread.

    python -m benchmarks.additive_speed [--small N] [--medium N] [--large N]

Writes `nbs/studies/results/additive_speed.csv`.
Each row runs in a fresh process, after one warm-up on 500 rows.
`seconds` is the median of up to 15 runs, and covers the choice of
smoothing and the standard errors. `peak_mb` is the peak resident memory of the whole
Python process, data included; for mgcv it is the peak of R's heap, which is less.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from pygam import LinearGAM, l, s
from statsmodels.gam.api import BSplines, GLMGam
from threadpoolctl import threadpool_limits

from benchmarks.timing import RESULTS, isolated, peak_mb
from ibr_nb import SemiparametricRegressor
from ibr_nb.numerics.arrays import Array
from ibr_nb.studies.rscript import run_r

Result = dict[str, float]
MGCV = """
library(mgcv)
D <- ncol(X) - 1
data <- setNames(data.frame(X, y), c(paste0("x", 1:D), "z", "y"))
formula <- reformulate(c("z", sprintf("s(x%d, bs = 'cr', k = 20)", 1:D)), "y")
start <- Sys.time()
fit <- {call}
seconds <- as.numeric(Sys.time() - start, units = "secs")
memory <- gc()
list(seconds = seconds, effect = coef(fit)[["z"]], se = sqrt(fit$Vp[2, 2]),
     peak_mb = sum(memory[, ncol(memory)]))
"""


def make_data(n: int, D: int) -> tuple[Array, Array]:
    """D smooth columns and then z, which is confounded with them and has effect 1."""
    rng = np.random.default_rng(0)
    x = rng.random((n, D))
    shapes = [np.sin(2 * np.pi * x[:, ::3]), 4 * (x[:, 1::3] - 0.5) ** 2]
    mu = np.hstack([*shapes, np.exp(x[:, 2::3])]).sum(axis=1)
    z = (mu - mu.mean()) / mu.std() + rng.normal(0, 0.5, n)
    return np.column_stack([x, z]), mu + z + rng.normal(0, 0.5, n)


def ours(X: Array, y: Array, **parameters: Any) -> Result:
    start = perf_counter()
    fit = SemiparametricRegressor(range(X.shape[1] - 1), **parameters).fit(X, y)
    return dict(seconds=perf_counter() - start, effect=fit.coef_[0], se=fit.coef_se_[0])


def predict(X: Array, y: Array) -> Result:
    fit = SemiparametricRegressor(range(X.shape[1] - 1)).fit(X, y)
    start = perf_counter()
    fit.predict(X)
    return dict(seconds=perf_counter() - start)


def mgcv(X: Array, y: Array, call: str) -> Result:
    return run_r(MGCV.format(call=call), X=X, y=y)


def pygam(X: Array, y: Array) -> Result:
    start, D = perf_counter(), X.shape[1] - 1
    terms = sum((s(d) for d in range(D)), l(D, penalties=None))
    fit = LinearGAM(terms).gridsearch(X, y, progress=False)
    se = np.sqrt(fit.statistics_["cov"][0, 0])
    return dict(seconds=perf_counter() - start, effect=fit.coef_[0], se=se)


def glmgam(X: Array, y: Array) -> Result:
    start, D = perf_counter(), X.shape[1] - 1
    splines = BSplines(X[:, :D], df=[20] * D, degree=[3] * D)
    linear = np.column_stack([X[:, D], np.ones(len(y))])
    fit = GLMGam(y, linear, smoother=splines).fit()
    return dict(seconds=perf_counter() - start, effect=fit.params[0], se=fit.bse[0])


METHODS: dict[str, Callable[[Array, Array], Result]] = {
    "default": ours,
    "mgcv gam REML": partial(mgcv, call="gam(formula, data = data, method = 'REML')"),
    "mgcv bam discrete": partial(
        mgcv, call="bam(formula, data = data, discrete = TRUE)"
    ),
    "pyGAM grid search": pygam,
    "GLMGam, no smoothing selection": glmgam,
    "predict": predict,
    **{
        f"backfit {rule}": partial(ours, method="backfit", bandwidth=rule)
        for rule in ["gcv", "cv", "ebbs", "double_smoothing"]
    },
}


def measure(name: str, n: int, D: int) -> dict[str, Any]:
    """Run one method in this process, for about two seconds or at least once."""
    X, y = make_data(n, D)
    with threadpool_limits(1):
        METHODS[name](X[:500], y[:500])
        runs, start = [METHODS[name](X, y)], perf_counter()
        while len(runs) < 15 and perf_counter() - start + runs[0]["seconds"] < 2:
            runs.append(METHODS[name](X, y))
    peak = peak_mb()
    seconds = np.median([run["seconds"] for run in runs])
    return dict(method=name, n=n, D=D, peak_mb=peak) | runs[-1] | dict(seconds=seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", type=int, default=1000)
    parser.add_argument("--medium", type=int, default=20_000)
    parser.add_argument("--large", type=int, default=1_000_000)
    parser.add_argument("--output", type=Path, default=RESULTS / "additive_speed.csv")
    sizes = parser.parse_args()
    bam = "mgcv bam discrete"
    plan = [
        *((name, sizes.small, 3) for name in METHODS),
        *((name, sizes.medium, 3) for name in METHODS if name != "predict"),
        *((name, sizes.large, 3) for name in ["default", bam, "predict"]),
        ("backfit double_smoothing", sizes.large, 3),
        *(
            (name, n, 10)
            for n in (sizes.small, sizes.medium)
            for name in ["default", bam]
        ),
    ]
    table = isolated(measure, plan)
    table.to_csv(sizes.output, index=False, float_format="%.5g")
    print(table.to_string(index=False))
    seconds = table.groupby(["method", "n", "D"])["seconds"].first()
    for peer, n in [("mgcv gam REML", sizes.small), (bam, sizes.large)]:
        ratio = seconds[peer, n, 3] / seconds["default", n, 3]
        print(f"n = {n:,}: the default is {ratio:.2f} times as fast as {peer}")


if __name__ == "__main__":
    main()
