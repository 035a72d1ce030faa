"""Confounded designs whose true effect is 1, and the peers that estimate it."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from ibr_nb.numerics.arrays import Array
from ibr_nb.studies.rscript import run_r

# What the treatment and the outcome share, as a function of the columns x[0], x[1], ...
CONFOUNDING: dict[str, Callable[[Array], Array]] = {
    "additive": lambda x: np.sin(2 * x[0]) + x[1] ** 2 / 2 + np.tanh(2 * x[2]),
    "product": lambda x: x[0] * x[1] + np.sin(x[2]) * x[3],
    "index": lambda x: np.cos(0.8 * (x[0] + x[1] - x[2] + x[3] / 2)),
    "higher-order": lambda x: (
        np.tanh(x[0]) * np.sin(x[1]) * (1 + x[2]) + np.exp(-(x[1:4] ** 2).sum(0) / 3)
    ),
}


class Design(NamedTuple):
    confounding: str
    treatment: str  # "continuous" or "binary"
    n: int
    d: int

    def draw(self, replicate: int) -> tuple[Array, Array, Array]:
        """The confounders, which are normal with correlation 0.2, z and y."""
        rng = np.random.default_rng([replicate, self.n, self.d])
        X = 0.8**0.5 * rng.normal(size=(self.n, self.d)) + 0.2**0.5 * rng.normal(
            size=(self.n, 1)
        )
        shared = CONFOUNDING[self.confounding](X.T)
        shared = (shared - shared.mean()) / shared.std()
        pull = shared + 0.4 * X[:, 4]
        z = (
            rng.normal(pull)
            if self.treatment == "continuous"
            else rng.binomial(1, expit(pull))
        )
        return (
            X,
            1.0 * z,
            z + 1.5 * shared + 0.5 * np.cos(X[:, 4]) + rng.normal(0, 0.7, self.n),
        )


def doubleml(learner: str, X: Array, z: Array, y: Array) -> Array:
    """DoubleML's partially linear model, five folds: the estimate and interval."""
    from doubleml import DoubleMLData, DoubleMLPLR
    from lightgbm import LGBMClassifier, LGBMRegressor
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    warnings.simplefilter("ignore")
    options: dict[str, Any] = dict(
        n_estimators=100, min_samples_leaf=5, max_features=0.5
    )
    kinds = RandomForestRegressor, RandomForestClassifier
    if learner == "LightGBM":
        options = dict(
            n_estimators=200,
            learning_rate=0.05,
            num_leaves=8,
            min_child_samples=10,
            verbose=-1,
            n_jobs=1,
        )
        kinds = LGBMRegressor, LGBMClassifier
    outcome, treatment = (
        kinds[k](**options, random_state=0) for k in (0, len(set(z)) == 2)
    )
    model = DoubleMLPLR(
        DoubleMLData.from_arrays(X, y, z),
        outcome,
        treatment,
        draw_sample_splitting=False,
    )
    fold, rows = np.arange(len(y)) % 5, np.arange(len(y))
    model.set_sample_splitting([(rows[fold != j], rows[fold == j]) for j in range(5)])
    return np.r_[model.fit().coef, model.confint().to_numpy()[0]]


def mgcv(X: Array, z: Array, y: Array) -> Array:
    """The same from an additive model, by fast REML."""
    code = """
    data <- data.frame(X, z, y)
    terms <- c("z", sprintf("s(X%d, bs = 'cr')", seq_len(ncol(X))))
    model <- mgcv::bam(reformulate(terms, "y"), data = data)
    list(row = coef(model)[2] + c(0, -1.96, 1.96) * sqrt(vcov(model)[2, 2]))
    """
    return run_r(code, X=X, z=z, y=y)["row"]
