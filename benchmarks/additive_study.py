"""Rerun the additive model's simulation study.

    python -m benchmarks.additive_study [--jobs N] [--scale S] [PART ...]

Each part writes `nbs/studies/results/additive_<part>.csv`, one row per design and
method. An interrupted run resumes.
The part "methods" needs R with mgcv, and pyGAM.
"""

import argparse
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ibr_nb import LocalPolynomialRegressor, SemiparametricRegressor
from ibr_nb.data.options import check_choice
from ibr_nb.studies.additive import AdditiveSample, draw_additive, score_effect
from ibr_nb.studies.runner import run_study

ROOT = Path(__file__).parents[1]
SEED = 2013
BASE = dict(n=200, D=2, mu="smooth", z="strong", errors="constant", x="uniform")
DEFAULT = {"default": SemiparametricRegressor()}
OURS = {
    "backfit CV": SemiparametricRegressor(method="backfit", bandwidth="cv"),
    "backfit EBBS": SemiparametricRegressor(method="backfit", bandwidth="ebbs"),
    "backfit DS": SemiparametricRegressor(method="backfit"),
    **DEFAULT,
}
PEERS = {"mgcv REML": "mgcv", "pyGAM": "pygam", "pyGAM, z free": "pygam unpenalised"}


def designs(**choices: list[Any]) -> list[dict[str, Any]]:
    """Every combination of `choices`, with the other settings as in BASE."""
    rows = product(*choices.values())
    return [BASE | dict(zip(choices, row, strict=True)) for row in rows]


def score_bands(model: Any, sample: AdditiveSample) -> dict[str, float]:
    """Fit to the first 200 rows; the share of the others that 95% intervals cover."""
    X, y, mean = sample
    if isinstance(model, LocalPolynomialRegressor):
        X, y, mean = X[:, :1], y - X[:, -1], mean - X[:, -1]
    else:
        model.set_params(smooth=list(range(X.shape[1] - 1)))
    model.fit(X[:200], y[:200])
    scores = {}
    for kind, target in [("confidence", mean[200:]), ("prediction", y[200:])]:
        lower, upper = model.predict_interval(X[200:], kind=kind).T
        scores[kind] = np.mean((lower <= target) & (target <= upper))
    return scores


class Batch(NamedTuple):
    """The arguments of one call of the runner."""

    methods: dict[str, Any]
    settings: list[dict[str, Any]]
    replicates: int
    score: Callable[[Any, AdditiveSample], dict[str, float]] = score_effect


SHAPES = ["smooth", "rough"]
BOTH = ["constant", "varying"]
SKEWED = ["sin log", "sin", "log", "line"]
GRID: dict[str, list[Any]] = dict(
    D=[1, 2], mu=SHAPES, z=["weak", "strong", "linear", "binary"], errors=BOTH
)
PARTS = {
    "methods": [
        Batch(OURS | PEERS, designs(mu=SHAPES, z=["strong", "binary"]), 200),
        Batch(OURS | PEERS, designs(mu=SHAPES, z=["weak", "linear", "wiggly"]), 60),
        Batch(OURS | PEERS, designs(z=["independent"]), 60),
        Batch(OURS | PEERS, designs(mu=["line"], z=["wiggly"]), 60),
    ],
    "coverage": [
        Batch(DEFAULT, designs(n=[100, 200], **GRID), 60),
        Batch(DEFAULT, designs(n=[500], **GRID), 10),
        Batch(DEFAULT, designs(x=["lognormal"], D=[1], mu=SKEWED, errors=BOTH), 500),
        Batch(DEFAULT, designs(x=["lognormal"], mu=SKEWED), 200),
    ],
    "bands": [
        Batch(
            DEFAULT,
            designs(n=[400], mu=[*SHAPES, "line"], z=["independent", "strong"]),
            60,
            score_bands,
        ),
        Batch(
            {"one variable": LocalPolynomialRegressor()},
            designs(n=[400], D=[1], mu=[*SHAPES, "line"], z=["independent"]),
            60,
            score_bands,
        ),
    ],
}


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """Means with Monte Carlo errors, and paired MSE ratios to backfitting at CV."""
    runs = runs.copy()
    if "effect" in runs:
        runs["bias"] = runs.pop("effect") - 1
        runs["mse"] = runs["bias"] ** 2
    scores = [c for c in runs if c not in [*BASE, "method", "replicate", "error"]]
    rows = []
    for design, cell in runs.groupby(list(BASE), sort=False):
        baseline = cell[cell["method"] == "backfit CV"]
        for method, own in cell.groupby("method", sort=False):
            row = dict(zip(BASE, design, strict=True), method=method)
            row |= {"replicates": len(own), "failures": own["error"].notna().sum()}
            for name in scores:
                row |= {name: own[name].mean(), f"{name}_se": own[name].sem()}
            if len(baseline):
                a, b = (part.set_index("replicate")["mse"] for part in (own, baseline))
                row["ratio"] = a.mean() / b.mean()
                row["ratio_se"] = row["ratio"] * (a / a.mean() - b / b.mean()).sem()
            rows.append(row)
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="times the replicates")
    parser.add_argument(
        "--output", type=Path, default=ROOT / "nbs" / "studies" / "results"
    )
    arguments = parser.parse_args()
    for part in arguments.parts:
        check_choice("part", part, PARTS)
        runs = [
            run_study(
                batch.methods,
                batch.settings,
                draw_additive,
                batch.score,
                replicates=max(round(batch.replicates * arguments.scale), 2),
                seed=SEED,
                n_jobs=arguments.jobs,
                cache=ROOT / ".study-cache" / "additive.sqlite",
            )
            for batch in PARTS[part]
        ]
        table = summarise(pd.concat(runs))
        path = arguments.output / f"additive_{part}.csv"
        table.to_csv(path, index=False, float_format="%.5g")


if __name__ == "__main__":
    main()
