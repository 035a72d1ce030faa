"""Coverage of 95% intervals at n = 200; writes nbs/studies/results/coverage.csv."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ibr_nb import (
    AutoIBRRegressor,
    BoundWarning,
    IBRRegressor,
    SemiparametricRegressor,
)
from ibr_nb.numerics.arrays import Array
from ibr_nb.studies.runner import run_study

# The first three are additive. None was used to set the intervals' constant.
FUNCTIONS: dict[str, tuple[int, Callable[[Array], Array]]] = {
    "damped wave, d=1": (1, lambda x: np.exp(-2 * x[0]) * np.cos(11 * x[0])),
    "logistic step, d=1": (1, lambda x: np.tanh(9 * (x[0] - 0.4))),
    "additive, d=4": (4, lambda x: np.cos(6 * x[0]) + np.sqrt(x[1] + 0.1) + x[2] ** 3),
    "two hills, d=2": (
        2,
        lambda x: (
            np.exp(-12 * ((x[0] - 0.3) ** 2 + (x[1] - 0.3) ** 2))
            + 0.7 * np.exp(-20 * ((x[0] - 0.8) ** 2 + (x[1] - 0.6) ** 2))
        ),
    ),
    "saddle, d=2": (2, lambda x: (x[0] - 0.4) * np.cos(3 * x[1])),
    "ratio, d=3": (3, lambda x: (1 + np.sin(3 * x[0]) * x[1]) / (0.5 + x[2])),
    "radial, d=4": (4, lambda x: np.cos(4 * np.linalg.norm(x - 0.4, axis=0))),
    "products, d=6": (6, lambda x: x[0] * x[1] + np.sin(3 * x[2] + x[3]) * x[4] + x[5]),
    "sparse, d=8": (8, lambda x: np.log(1 + 4 * x[0] * x[1]) + (x[2] - x[3]) ** 2),
}


def draw(rng: np.random.Generator, function: str) -> tuple[Array, Array, Array]:
    d, truth = FUNCTIONS[function]
    X = rng.uniform(size=(600, d))
    m = truth(X.T)
    return X, m, m + np.sqrt(0.1 * m.var()) * rng.normal(size=600)


def score(model: Any, data: tuple[Array, Array, Array]) -> dict[str, float]:
    X, m, y = data
    with warnings.catch_warnings(action="ignore", category=BoundWarning):
        model.fit(X[:200], y[:200])
    covered = {}
    for kind, target in [("confidence", m[200:]), ("prediction", y[200:])]:
        low, high = model.predict_interval(X[200:], kind=kind).T
        covered[kind] = 100 * float(np.mean((low <= target) & (target <= high)))
    return covered


def main() -> None:
    settings = [{"function": name} for name in FUNCTIONS]
    plans = [
        (
            {"duchon": IBRRegressor(), "gaussian": IBRRegressor("gaussian")},
            settings,
            100,
        ),
        ({"tuned": AutoIBRRegressor()}, settings, 40),
        ({"additive": SemiparametricRegressor()}, settings[:3], 100),
    ]
    runs = pd.concat(
        run_study(methods, some, draw, score, replicates=count, seed=7, n_jobs=-1)
        for methods, some, count in plans
    )
    assert runs["error"].isna().all(), runs["error"].dropna().unique()
    cells = runs.groupby(["function", "method"], sort=False)[
        ["confidence", "prediction"]
    ]
    table = cells.mean().join(cells.sem().add_suffix("_se")).round(2)
    table.to_csv("nbs/studies/results/coverage.csv")
    print(table)


if __name__ == "__main__":
    main()
