"""One fitted model of each kind, and the answers that a saved one must keep.

`python tests/saved_cases.py` writes those that tests/saved/ lacks. Never remove one.
"""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from ibr_nb import (
    AutoIBRClassifier,
    AutoIBRRegressor,
    ForwardSelector,
    IBRRegressor,
    LocalPolynomialRegressor,
    SemiparametricRegressor,
)
from ibr_nb.storage.files import VERSION

FOLDER = Path(__file__).parent / "saved"


def table(n, seed=0):
    rng = np.random.default_rng(seed)
    a, b, c = rng.random((3, n))
    data = pd.DataFrame(dict(a=a, b=b, c=c, g=rng.choice([*"pqr"], n)))
    data["day"] = pd.date_range("2020-01-01", periods=n, tz="Europe/Paris")
    data["mean"] = np.sin(9 * a * b) + c + (data["g"] == "q")
    data["y"] = data["mean"] + 0.2 * rng.normal(size=n)
    data["count"] = rng.poisson(np.exp(data["mean"]))
    data["kind"] = pd.cut(data["y"], 3, labels=["low", "middle", "high"])
    data["rough"] = data["y"] + np.sin(30 * a * b)
    return data.assign(law=a * b, gappy=np.where(rng.random(n) < 0.1, np.nan, c))


SUM = (
    "count ~ s(a, b, df=8) + s(c, period=1) + s(a, by=g) + re(g) + offset(np.log1p(c))"
)
CASES = {
    "ibr": (IBRRegressor(formula="y ~ g + scale(c) + s(a, np.sqrt(b))"), 60),
    "kernel": (IBRRegressor("gaussian", formula="y ~ a + b"), 60),
    "dated": (IBRRegressor(formula="y ~ a + day"), 60),
    "sum": (IBRRegressor(formula=SUM, family="negative_binomial"), 100),
    "auto": (AutoIBRRegressor(formula="y ~ a + b + gappy"), 50),
    "joint": (AutoIBRRegressor(formula="y ~ a + b + g", family="robust", rank=20), 200),
    "patched": (AutoIBRRegressor(formula="rough ~ a + b", family="robust"), 1010),
    "law": (AutoIBRRegressor(formula="law ~ a + b"), 40),
    "classifier": (AutoIBRClassifier(["plain"], formula="kind ~ a + c", rank=8), 60),
    "selector": (ForwardSelector(formula="y ~ a + b + c + g"), 50),
    "additive": (SemiparametricRegressor(formula="y ~ c + g + s(a) + s(b)"), 60),
    "local": (LocalPolynomialRegressor(formula="y ~ s(a)"), 60),
}


def answers(model):
    """By name, at rows inside and outside the data."""
    new = table(12, seed=1).assign(a=np.linspace(0.05, 1.4, 12))
    if isinstance(model, AutoIBRClassifier):
        return {"probabilities": model.predict_proba(new)}
    found = {
        "predictions": model.predict(new),
        "intervals": model.predict_interval(new),
        "noisy": model.predict_interval(new, kind="prediction"),
        "gradient": model.gradient(new),
        "outside": model.outside_support(new),
        "coefficients": model.coef_table().to_numpy(float),
        "terms": model.term_table(linear=True).to_numpy(float),
        "curve": model.component("a", 7, simultaneous=True).to_numpy(float),
    }
    if model.family in ("gaussian", "robust"):
        found["varying"] = model.predict_se(new, "varying")
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, (model, n) in CASES.items():
        if not (path := FOLDER / f"{name}_v{VERSION}.ibr").exists():
            model.fit(table(n)).save(path)
            np.savez(path.with_suffix(".npz"), **answers(model))
