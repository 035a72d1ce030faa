"""Trends under dependent errors, beside mgcv given the true correlation.

    python -m benchmarks.dependent [--jobs N] [--replicates R]

Saves dependent.csv. It needs R with mgcv.
"""

import argparse
import warnings
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import lfilter

from benchmarks.timing import save
from ibr_nb import (
    AutoIBRRegressor,
    IBRRegressor,
    LocalPolynomialRegressor,
    SemiparametricRegressor,
)
from ibr_nb.numerics.arrays import Array
from ibr_nb.studies.rscript import run_r

TRENDS: dict[str, Callable[[Array], Array]] = {
    "wave": lambda t: np.sin(2 * np.pi * t),
    "rise and bump": lambda t: 2 * t + 1.5 * np.exp(-60 * (t - 0.4) ** 2),
    "chirp": lambda t: np.sin(10 * t**2),
}
MGCV = """
library(mgcv)
list(fits = apply(Y, 2, function(y)
  fitted(bam(y ~ s(t, bs = "cr", k = 30), rho = rho, data = data.frame(y, t)))))
"""


def measure(trend: str, rho: float, n: int, replicates: int) -> list[dict[str, Any]]:
    warnings.simplefilter("ignore")
    t, rng = np.linspace(0, 1, n), np.random.default_rng([n, int(10 * rho)])
    truth, shocks = TRENDS[trend](t), rng.normal(0, 0.4, (n + 100, replicates))
    Y = truth[:, None] + lfilter([(1 - rho**2) ** 0.5], [1, -rho], shocks, axis=0)[100:]
    fits = np.reshape(run_r(MGCV, Y=Y, t=t, rho=rho)["fits"], (n, replicates))
    peer, rows = np.mean((fits - truth[:, None]) ** 2), []
    for name, model in {
        "IBR": IBRRegressor(time=0),
        "Auto": AutoIBRRegressor(time=0),
        "additive": SemiparametricRegressor(time=0),
        "local": LocalPolynomialRegressor(time=0),
        "IBR, not told": IBRRegressor(),
    }.items():
        scores = []
        for y in Y.T:
            low, high = model.fit(t[:, None], y).predict_interval(t[:, None]).T
            error = np.mean((model.fitted_values_ - truth) ** 2)
            scores.append([error / peer, np.mean((low < truth) & (truth < high))])
        ratio, covered = np.mean(scores, axis=0)
        rows.append(
            dict(trend=trend, rho=rho, method=name, ratio=ratio, covered=covered)
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--replicates", type=int, default=50)
    options = parser.parse_args()
    results = Parallel(options.jobs)(
        delayed(measure)(trend, rho, 300, options.replicates)
        for trend, rho in product(TRENDS, [0.4, 0.7])
    )
    save(pd.DataFrame([row for rows in results for row in rows]), "dependent")


if __name__ == "__main__":
    main()
