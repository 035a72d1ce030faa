"""Additive models from other packages: each returns its fitted mean at `new`."""

from functools import reduce
from operator import add

import numpy as np
import pandas as pd

from ibr_nb.numerics.arrays import Array
from ibr_nb.studies.rscript import run_r

_MGCV = """
library(mgcv)
data <- data.frame(X, y)
names <- names(data)[1:ncol(X)]
terms <- if (joint) sprintf("s(%s, bs = 'ds', m = c(2, %g), k = 100)",
  paste(names, collapse = ", "), (ncol(X) - 1) / 2) else sprintf("s(%s)", names)
model <- gam(reformulate(terms, "y"), family, data, method = "REML")
list(mean = predict(model, data.frame(new), type = "response"))
"""


def mgcv(X: Array, y: Array, new: Array, family: str, joint: bool) -> Array:
    """By REML: a curve for each column, or one Duchon spline of rank 100."""
    return run_r(_MGCV, X=X, y=y, new=new, family=family, joint=joint)["mean"]


def pygam(X: Array, y: Array, new: Array, family: str) -> Array:
    """With its own search for the penalty."""
    from pygam import LogisticGAM, PoissonGAM, s

    kind = LogisticGAM if family == "binomial" else PoissonGAM
    model = kind(reduce(add, map(s, range(X.shape[1]))))
    return model.gridsearch(X, y, progress=False).predict_mu(new)


def gamfit(X: Array, y: Array, new: Array, family: str) -> Array:
    """At its defaults."""
    from gamfit import fit

    train, test = (pd.DataFrame(rows).add_prefix("x") for rows in (X, new))
    formula = "y ~ " + " + ".join(f"s({name})" for name in train)
    return np.ravel(fit(train.assign(y=y), formula, family=family).predict(test))


def mgcv_rust(X: Array, y: Array, new: Array, family: str) -> Array:
    """At its defaults."""
    from mgcv_rust import Gam

    return np.ravel(Gam(family=family).fit(X, y).predict(new))


PYTHON_PEERS = {"pyGAM": pygam, "gamfit": gamfit, "mgcv-rust": mgcv_rust}
