"""estimate_effect beside DoubleML and mgcv, on 32 confounded designs.

    python -m benchmarks.effects ours|peers [--jobs N] [--replicates R]

Saves effects_ours.csv or effects_peers.csv. R is for 300 rows; 2,000 get half as many.
The peers need R with mgcv, and the extra `peers`.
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

import ibr_nb
from benchmarks.effect_designs import CONFOUNDING, Design, doubleml, mgcv
from benchmarks.timing import save
from ibr_nb.numerics.arrays import Array


def ours(X: Array, z: Array, y: Array) -> Array:
    warnings.simplefilter("ignore")
    effect = ibr_nb.estimate_effect(np.c_[z, X], y, treatment=0)
    return np.r_[effect.estimate, effect.conf_int()]


METHODS: dict[str, dict[str, Callable[[Array, Array, Array], Array]]] = {
    "ours": {"estimate_effect": ours},
    "peers": {
        "DoubleML, LightGBM": partial(doubleml, "LightGBM"),
        "DoubleML, forests": partial(doubleml, "forests"),
        "mgcv": mgcv,
    },
}


def measure(who: str, design: Design, replicates: int) -> list[dict[str, Any]]:
    rows = []
    for name, method in METHODS[who].items():
        start = time.perf_counter()
        estimate, low, high = np.array(
            [method(*design.draw(r)) for r in range(replicates)]
        ).T
        squares, seconds = (
            (estimate - 1) ** 2,
            (time.perf_counter() - start) / replicates,
        )
        found = dict(
            method=name,
            replicates=replicates,
            mse=squares.mean(),
            mse_se=squares.std(ddof=1) / replicates**0.5,
            bias=estimate.mean() - 1,
            covered=np.mean((low < 1) & (1 < high)),
            seconds=seconds,
        )
        print(*design, *found.values(), flush=True)
        rows.append(design._asdict() | found)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("who", choices=METHODS)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--replicates", type=int, default=40)
    options = parser.parse_args()
    designs = [
        Design(c, t, n, d)
        for n, d, c, t in product(
            [300, 2000], [5, 20], CONFOUNDING, ["continuous", "binary"]
        )
    ]
    results = Parallel(options.jobs)(
        delayed(measure)(
            options.who, design, options.replicates // (1 + (design.n > 300))
        )
        for design in designs
    )
    save(
        pd.DataFrame([row for rows in results for row in rows]),
        f"effects_{options.who}",
    )


if __name__ == "__main__":
    main()
