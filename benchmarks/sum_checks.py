"""What sums of terms claim: their tests, bands, robustness, speed and memory.

    python -m benchmarks.sum_checks tests|bands|robust|speed [--jobs N]

Saves sum_tests.csv, and so on. "speed" needs R with mgcv, and the extra `peers`.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.gam_peers import PYTHON_PEERS
from benchmarks.timing import isolated, peak_mb, save, seconds
from ibr_nb import AutoIBRRegressor, IBRRegressor, from_formula
from ibr_nb.fitting.families import FAMILIES
from ibr_nb.numerics.arrays import Array
from ibr_nb.studies.rscript import run_r

Row = dict[str, Any]
CURVES: dict[str, Callable[[Array], Array]] = {
    "line": lambda x: x,
    "nearly a line": lambda x: x + 0.25 * np.sin(7 * x),
    "wave": lambda x: np.sin(2 * np.pi * x),
    "bump": lambda x: 2 * np.exp(-50 * (x - 0.4) ** 2),
    "chirp": lambda x: np.sin(11 * x**2),
}
# "additive" is least squares with plain curves, which SemiparametricRegressor fits.
MODELS = ["additive", *FAMILIES]


def draw(family: str, eta: Array, rng: np.random.Generator) -> Array:
    """A response of the family, about this link."""
    draws: dict[str, Callable[[Array], Any]] = {
        "binomial": lambda mu: rng.binomial(1, mu),
        "poisson": rng.poisson,
        "negative_binomial": lambda mu: rng.negative_binomial(3, 3 / (3 + mu)),
        "gamma": lambda mu: rng.gamma(3, mu / 3),
        "robust": lambda mu: mu + 0.5 * rng.standard_t(3, len(mu)),
    }
    mu = FAMILIES.get(family, FAMILIES["gaussian"]).mean(eta)
    return 1.0 * (draws[family](mu) if family in draws else rng.normal(mu, 0.7))


def fit(model: str, formula: str, data: pd.DataFrame) -> Any:
    warnings.simplefilter("ignore")
    if model == "additive":
        return from_formula(formula, data)
    return IBRRegressor(formula=formula, family=model).fit(data)


def null_tests(model: str, replicates: int = 400) -> list[Row]:
    """How often each true null is rejected at 5%, among correlated columns."""
    rng, found = np.random.default_rng(1), []
    formula = "y ~ h + s(a) + s(b) + s(c)" + " + s(u, v) + re(g)" * (
        model != "additive"
    )
    for _ in range(replicates):
        a, b, c, u, v = rng.random((5, 400))
        data = pd.DataFrame(dict(a=a, b=(a + 2 * b) / 3, c=c, u=u, v=v))
        data = data.assign(g=rng.integers(30, size=400), h=rng.choice([*"pqrs"], 400))
        data["y"] = draw(model, np.sin(5 * a) + c, rng)
        table = fit(model, formula, data).term_table(linear=True)
        own = {
            "curve": table.p["s(b)"],
            "nonlinear": table.p_nonlinear["s(c)"],
            "category": table.p["h"],
        }
        found.append(
            own | {"surface": table.p.get("s(u, v)"), "levels": table.p.get("re(g)")}
        )
    p = pd.DataFrame(found, dtype=float).dropna(axis=1)
    return [
        dict(model=model, null=null, rejected=np.mean(p[null] < 0.05)) for null in p
    ]


def bands(model: str, curve: str, replicates: int = 100) -> list[Row]:
    """How often the 95% simultaneous band holds the whole centred curve."""
    rng, f, held = np.random.default_rng(2), CURVES[curve], []
    for _ in range(replicates):
        a, b = rng.random((2, 500))
        data = pd.DataFrame(
            dict(a=a, b=b, y=draw(model, f(a) + np.cos(4 * b) / 2, rng))
        )
        band = fit(model, "y ~ s(a) + s(b)", data).component("a", simultaneous=True)
        truth = f(band["x"].to_numpy()) - f(a).mean()
        held.append(
            [
                truth.clip(band["lower"], band["upper"]).tolist() == truth.tolist(),
                (band["upper"] - band["effect"]).mean(),
            ]
        )
    covered, half_width = np.mean(held, axis=0)
    return [dict(model=model, curve=curve, covered=covered, half_width=half_width)]


def outliers(method: str, size: float, replicates: int = 12) -> list[Row]:
    """The error with 2.5% of y off by `size` sds, over that of the clean fit."""
    warnings.simplefilter("ignore")
    rng, kind, errors = (
        np.random.default_rng(3),
        {"IBR": IBRRegressor, "Auto": AutoIBRRegressor}[method],
        [],
    )
    for _ in range(replicates):
        X = rng.random((400, 3))
        truth = np.sin(5 * X[:, 0]) * (1 + X[:, 1]) + X[:, 2] ** 2
        clean = truth + 0.2 * rng.normal(size=400)
        y = clean + 0.2 * size * (np.arange(400) < 10) * rng.choice([1, 1, -1], 400)
        fits = [kind().fit(X, clean), kind().fit(X, y), kind(family="robust").fit(X, y)]
        errors.append([np.mean((model.predict(X) - truth) ** 2) for model in fits])
    base, squares, robust = np.mean(errors, axis=0)
    return [
        dict(method=method, size=size, gaussian=squares / base, robust=robust / base)
    ]


BAM = """
library(mgcv)
data <- data.frame(X, y)
formula <- reformulate(sprintf("s(X%d, k = %d)", 1:4, k), "y")
work <- function() bam(formula, binomial, data, discrete = TRUE)
model <- work()
list(seconds = median(replicate(3, system.time(work())[["elapsed"]])),
     mean = predict(model, data.frame(new), type = "response"))
"""


def logistic(n: int) -> list[Row]:
    """The time and the error of a logistic fit with four curves."""
    warnings.simplefilter("ignore")
    rng, law = np.random.default_rng(4), FAMILIES["binomial"]
    X, new = rng.random((n, 4)), rng.random((5000, 4))

    def truth(X: Array) -> Array:
        return (
            CURVES["wave"](X[:, 0])
            + CURVES["bump"](X[:, 1])
            + np.sqrt(X[:, 2] + 0.05)
            - X[:, 3] ** 2
            - 1
        )

    y, formula = draw("binomial", truth(X), rng), "y ~ s(x0) + s(x1) + s(x2) + s(x3)"
    data, test = (pd.DataFrame(rows).add_prefix("x") for rows in (X, new))
    data["y"] = y
    runs = {
        "ours": (
            seconds(lambda: fit("binomial", formula, data), 3),
            fit("binomial", formula, data).predict(test),
        )
    }
    for k in (10, 20):
        found = run_r(BAM, X=X, y=y, new=new, k=k)
        runs[f"bam, k = {k}"] = found["seconds"], found["mean"]
    for name in ["pyGAM", "mgcv-rust"] * (n <= 5000):  # gamfit takes minutes
        start, mean = time.perf_counter(), PYTHON_PEERS[name](X, y, new, "binomial")
        runs[name] = time.perf_counter() - start, mean
    return [
        dict(
            n=n,
            method=name,
            seconds=took,
            error=np.mean((mean - law.mean(truth(new))) ** 2) * 1e4,
        )
        for name, (took, mean) in runs.items()
    ]


def many_levels(term: str, family: str) -> Row:
    """The whole process's peak memory, for 300,000 rows with 2,000 levels."""
    rng = np.random.default_rng(5)
    (a, b), g = rng.random((2, 300_000)), rng.integers(2000, size=300_000)
    y = draw(family, np.sin(5 * a) + b**2 + rng.normal(0, 0.5, 2000)[g], rng)
    data, start = (
        pd.DataFrame(dict(a=a, b=b, g=pd.Categorical(g), y=y)),
        time.perf_counter(),
    )
    model = from_formula(f"y ~ s(a) + s(b) + {term}", data, family=family)
    took = time.perf_counter() - start
    model.summary(), model.predict_interval(data[:10_000])
    return dict(term=term, family=family, seconds=took, peak_mb=peak_mb())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["tests", "bands", "robust", "speed"])
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if options.part == "speed":
        save(
            isolated(
                many_levels, list(product(["g", "re(g)"], ["gaussian", "binomial"]))
            ),
            "sum_memory",
        )
    plans: dict[str, tuple[Callable[..., list[Row]], list[Any]]] = {
        "tests": (null_tests, [MODELS]),
        "bands": (bands, [MODELS[:4], CURVES]),
        "robust": (outliers, [["IBR", "Auto"], [0, 10, 100, 10**5]]),
        "speed": (logistic, [[5000, 200_000]]),
    }
    measure, plan = plans[options.part]
    results = Parallel(options.jobs)(delayed(measure)(*each) for each in product(*plan))
    save(pd.DataFrame([row for rows in results for row in rows]), f"sum_{options.part}")


if __name__ == "__main__":
    main()
