"""The nearest peers, as unfitted scikit-learn regressors."""

from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ibr_nb.numerics.arrays import Array
from ibr_nb.studies.rscript import run_r

MGCV = """
data <- data.frame(X, y = y)
d <- ncol(X)
term <- sprintf("s(%s, bs = 'ds', m = c(2, %g), k = %d)",
                paste(names(data)[1:d], collapse = ", "), (d - 1) / 2, k)
took <- function(work) system.time(work)[["elapsed"]]
fit <- took(model <- mgcv::{call}(reformulate(term, "y"), data = data))
new <- setNames(data.frame(new), names(data)[1:d])
list(fit = fit, predict = took(p <- predict(model, new)), values = as.numeric(p),
     intervals = took(predict(model, new, se.fit = TRUE)))
"""


def mgcv_duchon(X: Array, y: Array, new: Array) -> dict[str, Any]:
    """mgcv's Duchon spline, of rank n/3 up to 500: R's times, and its predictions."""
    code = MGCV.format(call="bam" if len(y) > 2000 else "gam")
    centre, scale = X.mean(axis=0), X.std(axis=0)
    X, new = (X - centre) / scale, (new - centre) / scale
    return run_r(code, X=X, y=y, new=new, k=min(len(y) // 3, 500))


def nystroem_ridge(n: int) -> Any:
    """Up to 1,000 Gaussian features of the default width, with the ridge by GCV."""
    features = Nystroem(n_components=min(n, 1000), random_state=0)
    return make_pipeline(StandardScaler(), features, RidgeCV(np.logspace(-6, 2, 9)))
