"""Stopwatch, fresh processes and test data for the speed benchmarks."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ibr_nb.numerics.arrays import Array
from ibr_nb.studies.designs import paper_function

RESULTS = Path(__file__).parents[1] / "nbs" / "studies" / "results"


def seconds(work: Callable[[], object], budget: float = 1.0) -> float:
    """The median time of `work`, repeated for about `budget` seconds."""
    time.sleep(0.2)  # lets the threads of the last library go idle
    times: list[float] = []
    while sum(times) < budget and len(times) < 200:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def peak_mb() -> float:
    """The most memory that this whole process has held."""
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def isolated(function: Callable[..., Any], plan: list[tuple[Any, ...]]) -> pd.DataFrame:
    """One row for each tuple of arguments, each from a fresh process."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        return pd.DataFrame(pool.map(function, *zip(*plan, strict=True)))


def simulate(
    n: int, d: int, function: str = "m1", seed: int = 11
) -> tuple[Array, Array, Array]:
    """X, y and the truth, on one of the paper's functions with 10% noise."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n, d))
    m = paper_function(function, X)
    return X, m + np.sqrt(0.1 * m.var()) * rng.normal(size=n), m


def save(table: pd.DataFrame, name: str) -> None:
    table.to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.5g")
    print(f"\n{name}\n{table.to_string(index=False, float_format='%.4g')}", flush=True)
