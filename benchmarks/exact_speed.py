"""The exact fit and forward selection, beside the R package ibr.

If R can load ibr, it is timed. Otherwise its time is taken to be a known multiple of
`scipy.linalg.eigh` on this machine; the multiples were measured side by side with
ibr 2.0-4 on OpenBLAS and 2 cores. Later runs beside the real package gave about 0.75 of
the speedups that they predict, so they are scaled by that.
"""

import warnings
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import eigh
from threadpoolctl import threadpool_limits

from benchmarks.timing import save, seconds, simulate
from ibr_nb import BoundWarning, ForwardSelector, IBRRegressor, load_ozone
from ibr_nb.studies.rscript import has_r, run_r

EIGH_MULTIPLES = {  # for d = 2, 5, 10
    ("gaussian", 200): (5.3, 6.1, 8.2),
    ("gaussian", 1000): (2.3, 4.7, 6.1),
    ("gaussian", 2000): (3.0, 4.3, 4.1),
    ("duchon", 200): (7.7, 6.4, 9.2),
    ("duchon", 1000): (7.5, 10.3, 10.0),
    ("duchon", 2000): (8.4, 7.3, 8.8),
}
R_CALL = """
data <- data.frame(X, y = y)
list(seconds = median(replicate(3, system.time(ibr::{function}(y ~ ., data, df = 1.1,
  smoother = smoother, control.par = list(really.big = TRUE)))[["elapsed"]])))
"""


def baseline(
    function: str, smoother: str, X: Any, y: Any, n: int, multiple: float
) -> dict[str, Any]:
    if has_r("ibr"):
        code, name = R_CALL.format(function=function), {"gaussian": "k", "duchon": "ds"}
        found = run_r(code, X=np.asarray(X), y=np.asarray(y), smoother=name[smoother])
        return {"r_seconds": found["seconds"], "baseline": "R ibr"}
    A = np.random.default_rng(0).normal(size=(n, n))
    unit = seconds(partial(eigh, A + A.T, driver="evd"))
    return {"r_seconds": 0.75 * multiple * unit, "baseline": "eigh multiple"}


def main() -> None:
    warnings.simplefilter("ignore", BoundWarning)
    rows = []
    for (smoother, n), j in product(EIGH_MULTIPLES, range(3)):
        X, y, _ = simulate(n, d := (2, 5, 10)[j], "m4")
        row = {"task": smoother, "n": n, "d": d}
        row["seconds"] = seconds(partial(IBRRegressor(smoother).fit, X, y))
        rows.append(
            row | baseline("ibr", smoother, X, y, n, EIGH_MULTIPLES[smoother, n][j])
        )
    with threadpool_limits(1):
        weather, ozone = load_ozone()
        row = {"task": "forward selection", "n": 330, "d": 8}
        selector = ForwardSelector(IBRRegressor("gaussian"), "gcv", patience=0)  # as R
        row["seconds"] = seconds(partial(selector.fit, weather, ozone))
        rows.append(row | baseline("forward", "gaussian", weather, ozone, 1000, 8))
    table = pd.DataFrame(rows).eval("speedup = r_seconds / seconds")
    save(table, "exact_speed")
    fits = table["speedup"][:-1]
    print(
        f"Geometric mean {np.exp(np.log(fits).mean()):.1f}, median {fits.median():.1f}"
    )


if __name__ == "__main__":
    main()
