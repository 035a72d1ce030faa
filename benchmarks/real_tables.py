"""AutoIBRRegressor on real mixed tables, beside tuned LightGBM, EBM and mgcv.

    python -m benchmarks.real_tables METHOD [--development] [--jobs N]

METHOD is auto, lightgbm, ebm or mgcv. Each fit has one thread. It saves
tables_METHOD.csv, or development_METHOD.csv. The peers need the extra `peers`, and R.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import log_loss, mean_poisson_deviance, mean_squared_error
from threadpoolctl import threadpool_limits

from benchmarks.table_data import DEVELOPMENT, HELD_OUT, Split, split
from benchmarks.timing import save
from ibr_nb import AutoIBRRegressor
from ibr_nb.numerics.arrays import Array
from ibr_nb.studies.rscript import run_r

LOSSES = {
    "gaussian": mean_squared_error,
    "binomial": log_loss,
    "poisson": mean_poisson_deviance,
}


def auto(data: Split) -> Array:
    return AutoIBRRegressor(family=data.family).fit(data.X, data.y).predict(data.X_test)


def lightgbm(data: Split) -> Array:
    """4, 16 or 63 leaves, with the rounds chosen by early stopping on four folds."""
    import lightgbm as lgb

    objective = {"gaussian": "l2", "binomial": "binary"}.get(data.family, data.family)
    fixed = dict(objective=objective, learning_rate=0.05, min_data_in_leaf=10)
    fixed |= dict(feature_fraction=0.8, num_threads=1, verbose=-1, seed=0)
    tried = []
    for leaves in (4, 16, 63):
        options, rows = fixed | dict(num_leaves=leaves), lgb.Dataset(data.X, data.y)
        stop: list[Any] = [lgb.early_stopping(50, verbose=False)]
        scores = lgb.cv(options, rows, 5000, nfold=4, stratified=False, callbacks=stop)
        losses: Any = next(iter(scores.values()))
        tried.append((losses[-1], len(losses), options))
    _, rounds, options = min(tried, key=lambda one: one[0])
    model = lgb.train(options, lgb.Dataset(data.X, data.y), rounds)
    return np.asarray(model.predict(data.X_test))


def ebm(data: Split) -> Array:
    """At its defaults, but for 2 outer bags in place of 14, to save time."""
    from interpret import glassbox

    options = dict(outer_bags=2, n_jobs=1)
    if data.family == "binomial":
        model = glassbox.ExplainableBoostingClassifier(**options).fit(data.X, data.y)
        return model.predict_proba(data.X_test)[:, 1]
    objective = "poisson_deviance" if data.family == "poisson" else "rmse"
    model = glassbox.ExplainableBoostingRegressor(objective=objective, **options)
    return model.fit(data.X, data.y).predict(data.X_test)


BAM = """
library(mgcv)
data <- data.frame(X)
terms <- sapply(seq_along(data), function(j) {
  values <- length(unique(data[1:length(y), j]))
  if (category[j]) sprintf("s(X%d, bs = 're')", j)
  else if (values > 4) sprintf("s(X%d, bs = 'cr', k = %d)", j, min(values - 1, 10))
  else sprintf("X%d", j)
})
for (j in which(category > 0)) data[[j]] <- factor(data[[j]])
model <- bam(reformulate(terms, "y"), family, cbind(data[1:length(y), ], y = y),
             discrete = TRUE, drop.unused.levels = FALSE)
list(mean = as.numeric(predict(model, data[-(1:length(y)), ], type = "response")))
"""


def mgcv(data: Split) -> Array:
    """A curve for each number, shrunk levels, and gaps filled and flagged."""
    X, n = pd.concat([data.X, data.X_test]), len(data.y)
    text = X.select_dtypes("category").columns
    X = X.assign(**{name: X[name].cat.codes for name in text}).astype(float)
    gaps = X.isna().add_suffix(" missing").astype(float)
    X = pd.concat([X.fillna(X[:n].median()), gaps], axis=1)
    X = X.loc[:, X[:n].nunique() > 1]
    category = 1.0 * (X.columns.isin(text) & (X.nunique() > 2).to_numpy())
    family = "quasipoisson" if data.family == "poisson" else data.family
    return run_r(BAM, X=X.to_numpy(), y=data.y, category=category, family=family)[
        "mean"
    ]


METHODS: dict[str, Callable[[Split], Array]] = {
    method.__name__: method for method in (auto, lightgbm, ebm, mgcv)
}


def measure(method: str, name: str) -> dict[str, Any]:
    data = split(name)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        start, mean = time.perf_counter(), METHODS[method](data)
        took = time.perf_counter() - start
    (n, d), loss = data.X.shape, LOSSES[data.family](data.y_test, mean)
    print(name, loss, took, flush=True)
    return dict(table=name, family=data.family, n=n, d=d, loss=loss, seconds=took)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=METHODS)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    tables = DEVELOPMENT if options.development else HELD_OUT
    rows = Parallel(options.jobs)(
        delayed(measure)(options.method, name) for name in tables
    )
    prefix = "development" if options.development else "tables"
    save(pd.DataFrame(rows), f"{prefix}_{options.method}")


if __name__ == "__main__":
    main()
