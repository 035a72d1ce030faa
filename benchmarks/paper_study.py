"""Rerun the comparative study of Cornillon et al. (2013), and the adaptivity study.

    python -m benchmarks.paper_study                        # everything
    python -m benchmarks.paper_study --methods auto --redo  # one column afresh

Finished runs are kept in .study-cache/, so an interrupted command resumes. Each
column replaces its own rows in nbs/studies/results/ and leaves the others alone. The R
columns need Rscript with mgcv, rpart, mda, mboost and leaps, on the PATH or named by
IBR_RSCRIPT.
"""

import argparse
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

from ibr_nb import (
    AutoIBRRegressor,
    BoundWarning,
    ForwardSelector,
    IBRRegressor,
    load_ozone,
)
from ibr_nb.numerics.arrays import Array
from ibr_nb.studies.competitors import GaussianProcessPeer, r_competitors
from ibr_nb.studies.designs import (
    Split,
    cosine_series,
    draw_ozone,
    draw_sample,
    paper_settings,
    prediction_errors,
    selection_outcome,
)
from ibr_nb.studies.rscript import has_r
from ibr_nb.studies.runner import run_study
from ibr_nb.studies.tables import summarise

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "nbs" / "studies" / "results"
R_PACKAGES = ("mgcv", "rpart", "mda", "mboost", "leaps")
COMMON = 50  # every column has at least these replicates, on the same data


@dataclass(frozen=True)
class Column:
    """One method's share of a results file."""

    method: str
    settings: list[dict[str, Any]]
    replicates: int
    draw: Callable[..., Split] = draw_sample
    score: Callable[[Any, Split], Mapping[str, float]] = prediction_errors

    def run(self, replicates: int, **options: Any) -> pd.DataFrame:
        method = {self.method: METHODS[self.method]}
        study = partial(run_study, method, self.settings, self.draw, self.score)
        # A search for k that ends on its bound is an ordinary run here.
        with warnings.catch_warnings(action="ignore", category=BoundWarning):
            return study(replicates=replicates, **options)


# The paper's procedures: GCV throughout, and a search that ends at its first failure.
published = partial(IBRRegressor, criterion="gcv")
forward = partial(ForwardSelector, criterion="gcv", patience=0)
IBR = {
    "K1.05": published("gaussian", df=1.05),
    "K1.1": published("gaussian", df=1.1),
    "S": published("thin_plate", df=1.001),
    "DS": published("duchon", df=1.001),
}
R = r_competitors() | {
    f"{name}+select": r_competitors(select=True)[name] for name in ("par", "gam")
}
R["ppr+two"] = r_competitors(ppr_terms=2)["ppr"]
# Until 2013, the manual of the authors' `forward` gave it at most 10,000 iterations.
capped = partial(published, max_iter=10_000)
CAPPED = {
    "K1.1": capped("gaussian", df=1.1),
    "K1.3": capped("gaussian", df=1.3),
    "DS": capped("duchon", df=1.001),
}
FORWARD = {f"{name}+select": forward(pilot) for name, pilot in CAPPED.items()}
FORWARD["K1.1+uncapped"] = forward(IBR["K1.1"])
CRITERIA = {
    f"{name}+{criterion}": forward(CAPPED[name], criterion=criterion)
    for name in ("K1.1", "DS")
    for criterion in ("aic", "bic")
}
METHODS = {
    **R,
    **IBR,
    **FORWARD,
    **CRITERIA,
    "DS+few": make_pipeline(
        ColumnTransformer([("true", "passthrough", slice(5))]),
        published("duchon", df=1.001, max_iter=300),
    ),
    "classical": published("thin_plate", df=1.001, spectral_filter="ridge"),
    "gp": GaussianProcessPeer(),
    "auto": AutoIBRRegressor(),
}


def smooth_function(smoothness: float, X: Array) -> Array:
    """A function that suits the pilot's edges, or an analytic one that does not."""
    if np.isinf(smoothness):
        return np.exp(2 * X.mean(axis=1))
    taper = 1 if X.shape[1] == 1 else np.sin(np.pi * X).prod(axis=1) ** 4
    return taper * cosine_series(smoothness, X)


def draw_smooth(rng: np.random.Generator, d: int, smoothness: float, n: int) -> Split:
    return draw_sample(rng, d, partial(smooth_function, smoothness), n)


def ozone_selection(selector: Any, sample: Split) -> dict[str, float]:
    errors = prediction_errors(selector, sample)
    names = load_ozone()[0].columns
    return errors | dict(zip(names, selector.get_support(), strict=True))


ALL, LOW, TEN = paper_settings(), paper_settings([2, 5]), paper_settings([10])
SINGLE_INDEX = [setting for setting in TEN if setting["function"] == "m2"]
NOISE = paper_settings(noise=0.05) + paper_settings(noise=0.2)
SMOOTH = [
    {"d": d, "smoothness": smoothness, "n": 50 * 2**doublings}
    for d in (1, 2)
    for smoothness in (1.0, 2.0, 4.0, 8.0, np.inf)
    for doublings in range(6)
]
OZONE = [name for name in R if name not in ("tps", "ppr+two")] + [
    "K1.1",
    "DS",
    "gp",
    "auto",
]
PARTS = {
    "paper_tables": [
        *(Column(name, ALL, 500) for name in ("par", "tree", "ppr", "mars")),
        *(Column(name, ALL, 100) for name in ("gam", "ds", "gp")),
        Column("gamb", ALL, 50),
        Column("tps", LOW, 100),
        *(Column(name, LOW if name == "S" else ALL, 500) for name in IBR),
        Column("ppr+two", paper_settings([2]), 50),
        Column("par+select", TEN, 500),
        Column("gam+select", TEN, 50),
        *(Column(name, TEN, 50, score=selection_outcome) for name in FORWARD),
        *(Column(name, SINGLE_INDEX, 50, score=selection_outcome) for name in CRITERIA),
        Column("DS+few", TEN, 50),
        Column("auto", ALL, 50),
    ],
    "paper_noise": [Column(name, NOISE, 50) for name in ("par", "mars", "K1.1", "DS")],
    "paper_ozone": [
        *(Column(name, [{}], 50, draw_ozone) for name in OZONE),
        Column("K1.1+select", [{}], 50, draw_ozone, ozone_selection),
        Column("DS+select", [{}], 50, draw_ozone, ozone_selection),
    ],
    "adaptivity": [
        Column(name, SMOOTH, 20, draw_smooth) for name in ("S", "classical")
    ],
}


def condense(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """One row per setting; a study with a single setting keeps all its runs."""
    if not by:
        return runs.drop(columns="error")
    keys = [*by, "method"]
    scores = runs.drop(columns=["replicate", "mspe", "error"]).groupby(keys)
    cells = summarise(runs, by).join(scores.mean())
    cells["mse_se"] = scores["mse"].sem()
    common = summarise(runs[runs["replicate"] < COMMON], by)
    cells[["common_mean", "common_trimmed"]] = common[["mean", "trimmed"]]
    cells["first_run"] = runs[runs["replicate"] == 0].set_index(keys)["mspe"]
    return cells.reset_index()


def save(rows: pd.DataFrame, file: Path, order: Collection[str]) -> None:
    """Put one method's `rows` in `file`, in place of its old ones."""
    if file.exists():
        old = pd.read_csv(file)
        rows = pd.concat([old[~old["method"].isin(rows["method"])], rows])
    rows = pd.concat(rows[rows["method"] == method] for method in order)
    rows.to_csv(file, index=False, float_format="%.5g")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--redo", action="store_true", help="discard cached runs")
    parser.add_argument("--replicates", type=int, help="instead of each column's own")
    parser.add_argument("--jobs", type=int, default=1, help="worker processes")
    parser.add_argument("--output", type=Path, default=RESULTS, help="results folder")
    options = parser.parse_args()
    chosen = [
        (part, column)
        for part in options.parts
        for column in PARTS[part]
        if column.method in options.methods
    ]
    if not chosen:
        parser.error("none of these methods is in these parts")
    if any(column.method in R for _, column in chosen) and not has_r(*R_PACKAGES):
        parser.error(f"the R columns need R with {', '.join(R_PACKAGES)}; see --help")
    options.output.mkdir(parents=True, exist_ok=True)
    for part, column in chosen:
        runs = column.run(
            column.replicates if options.replicates is None else options.replicates,
            n_jobs=options.jobs,
            cache=ROOT / ".study-cache" / f"{part}.sqlite",
            redo=[column.method] if options.redo else [],
        )
        rows = condense(runs, list(column.settings[0]))
        save(rows, options.output / f"{part}.csv", [c.method for c in PARTS[part]])
        print(f"{part}, {column.method}: {len(runs)} runs", flush=True)
        for message, count in runs["error"].value_counts().items():
            print(f"  {count} failed with {message}")


if __name__ == "__main__":
    main()
