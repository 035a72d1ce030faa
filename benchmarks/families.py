"""Yes/no outcomes and counts on smooth functions, beside mgcv and the Python peers.

    python -m benchmarks.families ours|peers [--jobs N] [--replicates R]

Saves families_ours.csv or families_peers.csv. The peers need R with mgcv, and the
extra `peers`.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special  # a bare ufunc cannot be sent from __main__ to a worker

from benchmarks.gam_peers import PYTHON_PEERS, mgcv
from benchmarks.timing import save
from ibr_nb import AutoIBRRegressor, IBRRegressor
from ibr_nb.fitting.families import FAMILIES
from ibr_nb.numerics.arrays import Array

# Of the columns x[0], x[1], ..., each uniform on [0, 1]. None served in development.
FUNCTIONS: dict[str, tuple[int, Callable[[Array], Array]]] = {
    "saddle and wave": (
        3,
        lambda x: 6 * (x[0] - 0.5) * (x[1] - 0.5) + np.cos(5 * x[2]),
    ),
    "two hills": (
        3,
        lambda x: (
            np.exp(-8 * ((x - 0.3) ** 2).sum(0)) - np.exp(-8 * ((x - 0.7) ** 2).sum(0))
        ),
    ),
    "ratio": (4, lambda x: (x[0] + x[1] * x[2]) / (0.4 + x[3])),
    "bent index": (5, lambda x: np.cos(2 * (x[0] - x[1] + 0.5 * x[2] + x[3]))),
    "three curves": (6, lambda x: np.tanh(8 * x[0] - 3) + np.sin(4 * x[1]) + x[2] ** 3),
    "impedance": (4, lambda x: np.hypot(x[0], 2 * x[1] * x[2] - 1 / (0.5 + 2 * x[3]))),
    "switch": (
        7,
        lambda x: (
            special.expit(10 * x[0] - 5) * (2 * x[1] - 1) + x[2] * np.sin(3 * x[3])
        ),
    ),
    "two ridges": (
        8,
        lambda x: np.sin(3 * (x[0] + x[1])) + (x[2] - x[3] + x[4] - 0.5) ** 2,
    ),
}


def ours(kind: Any, X: Array, y: Array, new: Array, family: str) -> Array:
    return kind(family=family).fit(X, y).predict(new)


METHODS: dict[str, Callable[..., Array]] = {
    "mgcv additive": partial(mgcv, joint=False),
    "mgcv joint": partial(mgcv, joint=True),
    **PYTHON_PEERS,
    "IBR": partial(ours, IBRRegressor),
    "Auto": partial(ours, AutoIBRRegressor),
}


def measure(
    methods: list[str], function: str, family: str, replicate: int
) -> list[dict[str, Any]]:
    warnings.simplefilter("ignore")
    (d, f), law = FUNCTIONS[function], FAMILIES[family]
    rng = np.random.default_rng([replicate, d])
    X = rng.random((2600, d))
    eta = (f(X.T) - f(X.T).mean()) / f(X.T).std()
    mu = law.mean(1.5 * eta if family == "binomial" else 0.5 + 0.7 * eta)
    y = 1.0 * (
        rng.binomial(1, mu[:600]) if family == "binomial" else rng.poisson(mu[:600])
    )
    rows = []
    for name in methods:
        if name == "gamfit" and d > 3:  # it can take minutes with more columns
            continue
        start = time.perf_counter()
        fit = METHODS[name](X[:600], y, X[600:], family).clip(1e-9, law.most - 1e-9)
        seconds = time.perf_counter() - start
        link = np.log(fit / (1 - fit) if family == "binomial" else fit)
        divergence = law.deviance(mu[600:], link, np.ones(2000)).mean() / 2
        rows.append(
            dict(
                function=function,
                family=family,
                method=name,
                divergence=divergence,
                seconds=seconds,
            )
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("who", choices=["ours", "peers"])
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--replicates", type=int, default=4)
    options = parser.parse_args()
    methods = [
        name for name in METHODS if (name in ("IBR", "Auto")) == (options.who == "ours")
    ]
    plan = product(FUNCTIONS, ["binomial", "poisson"], range(options.replicates))
    results = Parallel(options.jobs)(delayed(measure)(methods, *each) for each in plan)
    runs = pd.DataFrame([row for rows in results for row in rows])
    save(
        runs.groupby(["function", "family", "method"], sort=False).mean().reset_index(),
        f"families_{options.who}",
    )


if __name__ == "__main__":
    main()
