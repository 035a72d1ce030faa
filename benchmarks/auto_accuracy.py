"""Measure the accuracy of AutoIBRRegressor against its peers, on paired data.

    python -m benchmarks.auto_accuracy [--jobs N] [--replicates R] [--redo] [PART ...]

The parts are "paper", "smooth", "real", "fresh", "partitions" (the real data on
other folds), "ablation" and "coverage". Each writes
`nbs/studies/results/auto_<part>.csv`. The ratios are geometric means, with standard
errors. An interrupted run resumes; --redo discards the learned estimator's cached runs.
It needs the `studies` extra, and the part "real" needs R with mgcv.
"""

import argparse
import warnings
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor
from sklearn.model_selection import KFold

from benchmarks.small_data import DATA, FRESH, read_data
from ibr_nb import AutoIBRRegressor, BoundWarning, DuchonSpline, IBRRegressor, fit_pilot
from ibr_nb.data.options import check_choice
from ibr_nb.data.sample import Sample
from ibr_nb.fitting.evidence import Learned, learn
from ibr_nb.fitting.stack import (
    PILOTS,
    iterate,
    learn_pilots,
    plain_errors,
    stack_weights,
)
from ibr_nb.fitting.stopping import Rule
from ibr_nb.numerics.arrays import Array
from ibr_nb.smoothers.learned import LearnedPilot, Polynomial
from ibr_nb.studies.competitors import GaussianProcessPeer, r_competitors
from ibr_nb.studies.designs import (
    Split,
    draw_sample,
    paper_settings,
    prediction_errors,
)
from ibr_nb.studies.runner import run_study

ROOT = Path(__file__).parents[1]
SEED = 1995


def ishigami(a: Array, b: Array, c: Array) -> Array:
    return np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)


def curved(a: Array, b: Array, c: Array) -> Array:
    valley = 4 * (a - 2 + 8 * b - 8 * b**2) ** 2 + (3 - 4 * b) ** 2
    return valley + 16 * np.sqrt(c + 1) * (2 * c - 1) ** 2


def hartmann(*x: Array) -> Array:
    widths = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    centres = [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547]]
    offsets = np.transpose(x)[:, None] - np.array([*centres, [381, 5743, 8828]]) / 1e4
    return -np.exp(-np.sum(widths * offsets**2, axis=2)) @ [1, 1.2, 3, 3.2]


def impedance(R: Array, omega: Array, L: Array, C: Array) -> Array:
    return np.hypot(R, omega * L - 1 / (omega * C))


def phase(R: Array, omega: Array, L: Array, C: Array) -> Array:
    return np.arctan2(omega * L - 1 / (omega * C), R)


def park(a: Array, b: Array, c: Array, d: Array) -> Array:
    root = (np.sqrt(a**2 + (b + c**2) * d) - a) / 2
    return root + (a + 3 * d) * np.exp(1 + np.sin(c))


def circuit(b1: Array, b2: Array, f: Array, c1: Array, c2: Array, beta: Array) -> Array:
    gain, base = beta * (c2 + 9), 12 * b2 / (b1 + b2)
    return ((base + 0.74) * gain + 11.35 * f + 0.74 * f * gain / c1) / (gain + f)


def piston(
    M: Array, S: Array, V0: Array, k: Array, P0: Array, Ta: Array, T0: Array
) -> Array:
    A, gas = P0 * S + 19.62 * M - k * V0 / S, P0 * V0 * Ta / T0
    V = S / (2 * k) * (np.sqrt(A**2 + 4 * k * gas) - A)
    return 2 * np.pi * np.sqrt(M / (k + S**2 * gas / V**2))


def borehole(*x: Array) -> Array:
    rw, r, Tu, Hu, Tl, Hl, L, Kw = x
    log = np.log(r / rw)
    resistance = log * (1 + 2 * L * Tu / (log * rw**2 * Kw) + Tu / Tl)
    return 2 * np.pi * Tu * (Hu - Hl) / resistance


def robot_arm(*x: Array) -> Array:
    return abs(np.sum(np.array(x[4:]) * np.exp(1j * np.cumsum(x[:4], axis=0)), axis=0))


# Standard test functions for emulators, with the low and high end of each input.
RLC = [0, 40 * np.pi, 0, 1], [100, 560 * np.pi, 1, 11]
FUNCTIONS: dict[str, tuple[Callable[..., Array], Any, Any]] = {
    "Ishigami": (ishigami, 3 * [-np.pi], 3 * [np.pi]),
    "Dette-Pepelyshev": (curved, 3 * [0], 3 * [1]),
    "Hartmann": (hartmann, 3 * [0], 3 * [1]),
    "Friedman 2": (impedance, *RLC),
    "Friedman 3": (phase, *RLC),
    "Park": (park, 4 * [0], 4 * [1]),
    "OTL circuit": (circuit, [50, 25, 0.5, 1.2, 0.25, 50], [150, 70, 3, 2.5, 1.2, 300]),
    "piston": (
        piston,
        [30, 0.005, 0.002, 1000, 9e4, 290, 340],
        [60, 0.02, 0.01, 5000, 11e4, 296, 360],
    ),
    "borehole": (
        borehole,
        [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855],
        [0.15, 5e4, 115600, 1110, 116, 820, 1680, 12045],
    ),
    "robot arm": (robot_arm, 8 * [0], 4 * [2 * np.pi] + 4 * [1]),
}


def draw_smooth(rng: np.random.Generator, function: str, n: int) -> Split:
    """A test function's data by the paper's protocol, with 1,000 fresh test points."""
    f, low, high = FUNCTIONS[function]
    span = np.subtract(high, low)
    return draw_sample(rng, len(low), lambda X: f(*(low + span * X).T), n, fresh=1000)


def draw_law(rng: np.random.Generator, law: str, n: int) -> Split:
    """A random law of 3 to 8 columns, made of two products of their powers."""
    d = int(rng.integers(3, 9))
    low = np.exp(rng.normal(-0.3, 1, d))
    powers = rng.choice([-1, -0.5, 0, 0.5, 1, 1, 2], (d, 2))
    powers[0] = 1

    def f(X: Array) -> Array:
        a, b = np.exp(np.log((X + low + 0.1) / (low + 0.6)) @ powers).T
        return {"product": a, "norm": np.hypot(a, b), "ratio": a / (1 + b)}[law]

    return draw_sample(rng, d, f, n, fresh=1000)


def draw_real(
    rng: np.random.Generator, data: str, fold: int, shuffle: int = SEED
) -> Split:
    """One of five shuffled folds."""
    table = read_data(data)
    train, test = list(KFold(5, shuffle=True, random_state=shuffle).split(table))[fold]
    X, y = table[:, 1:], table[:, 0]
    return Split(X[train], y[train], y[train], X[test], y[test])


class PyGAM(BaseEstimator):
    """pyGAM's additive model, with its own grid search of the penalty."""

    def fit(self, X: Array, y: Array) -> Self:
        from pygam import LinearGAM

        self.model_ = LinearGAM().gridsearch(X, y, progress=False)
        return self

    def predict(self, X: Array) -> Array:
        return self.model_.predict(X)


def ablate(_: object, data: Split) -> dict[str, float]:
    """The test error of the whole method, and with each ingredient taken out."""
    sample = Sample.of(data.X, data.y)
    points = sample.scaling.points(data.X_test, data.X_test[:, :0])
    rows, box = sample.share(2000), [sample.low, sample.high]
    learned = learn_pilots(rows, np.array(box), PILOTS)
    plain = plain_errors(rows), -np.inf, fit_pilot(sample, DuchonSpline())

    def entry(one: Learned) -> tuple[Array, float, Any]:
        return one.errors, one.evidence, iterate(one, sample)

    def error(entries: dict[str, Any], weigh: Any = stack_weights) -> float:
        errors, evidence, fits = zip(*entries.values(), strict=True)
        weights = weigh(np.transpose(errors), np.array(evidence))
        fit = sum(
            w * f.predictor.predict(points) for w, f in zip(weights, fits, strict=True)
        )
        predicted = sample.y_centre + sample.y_scale * fit
        return float(np.mean((predicted - data.target_test) ** 2))

    whole = {name: entry(one) for name, one in learned.items()} | {"plain": plain}
    rough, trend = deepcopy(learned["rough"].pilot.terms)
    assert isinstance(trend, Polynomial)
    trend.box = np.array(box)
    unwarped = learn(LearnedPilot([rough, trend]), rows)
    once = {
        name: (*whole[name][:2], fit_pilot(sample, one.pilot, rule=Rule(n_iter=1)))
        for name, one in learned.items()
    }
    return {
        "auto": error(whole),
        **{
            f"no {name}": error({k: v for k, v in whole.items() if k != name})
            for name in PILOTS
        },
        "no warp": error(whole | {"rough": entry(unwarped)}),
        "no iteration": error(whole | once),
        "no hedge": error(whole, lambda e, v: stack_weights(e, v.clip(-1e9))),
        "equal weights": error(whole, lambda e, v: np.full(len(v), 1 / len(v))),
        "no evidence": error(
            whole, lambda e, v: stack_weights(e, np.where(v > -np.inf, 0, v))
        ),
        "best evidence only": error(whole, lambda e, v: v == v.max()),
    }


def score_intervals(model: Any, data: Split) -> dict[str, float]:
    """The share of the domain that 95% intervals cover."""
    model.fit(data.X, data.y)
    truth, sd = data.target_test, np.sqrt(0.1 * data.target.var(ddof=1))
    low, high = model.predict_interval(data.X_test).T
    ends = model.predict_interval(data.X_test, kind="prediction") - truth[:, None]
    return {
        "confidence": np.mean((low <= truth) & (truth <= high)),
        "prediction": np.mean(np.diff(ndtr(ends / sd))),
    }


def designs(**choices: Any) -> list[dict[str, Any]]:
    """Every combination of `choices`."""
    return [dict(zip(choices, row, strict=True)) for row in product(*choices.values())]


SUITES: dict[str, tuple[list[dict[str, Any]], Callable[..., Split], list[str]]] = {
    "paper": (
        paper_settings(),
        partial(draw_sample, fresh=1000),
        ["d", "function", "n"],
    ),
    "smooth": (
        designs(function=FUNCTIONS, n=[50, 100, 200]),
        draw_smooth,
        ["function", "n"],
    ),
    "real": (designs(data=DATA, fold=range(5)), draw_real, ["data"]),
    "fresh": (designs(data=FRESH, fold=range(5)), draw_real, ["data"]),
}


def competitors(suite: str) -> dict[str, Any]:
    """The estimators of a suite."""
    methods = {
        "auto": AutoIBRRegressor(),
        "Gaussian process": GaussianProcessPeer(),
        "Duchon IBR": IBRRegressor(),
    }
    if suite == "fresh":
        return methods
    if suite != "real":
        return methods | {"kernel IBR": IBRRegressor("gaussian")}
    return methods | {
        "boosting": GradientBoostingRegressor(),
        "extra trees": ExtraTreesRegressor(),
        "pyGAM": PyGAM(),
        "mgcv": r_competitors()["gam"],
    }


def compare(errors: pd.DataFrame) -> pd.DataFrame:
    """The geometric mean over settings of auto's mean error over each other column's.

    The last level of the index is the replicate. With several replicates the standard
    error is a jackknife over them; with one, it is the spread between settings.
    """

    def logs(rows: pd.DataFrame) -> pd.DataFrame:
        means = rows.groupby(rows.index.names[:-1]).mean()
        if "kernel IBR" in means:
            means["better IBR"] = means[["kernel IBR", "Duchon IBR"]].min(axis=1)
        return np.log(means.rdiv(means.pop("auto"), axis=0))

    each, replicates = logs(errors), errors.index.unique(-1)
    se = each.sem()
    if len(replicates) > 1:
        left = pd.DataFrame(logs(errors.drop(r, level=-1)).mean() for r in replicates)
        se = left.std(ddof=0) * np.sqrt(len(replicates) - 1)
    ratio = np.exp(each.mean())
    table = {"ratio": ratio, "se": ratio * se, "worst": np.exp(each.max())}
    return pd.DataFrame(table | {"wins": (each < 0).sum(), "of": each.count()})


def run_part(part: str, options: argparse.Namespace) -> dict[str, pd.DataFrame]:
    """The tables of one part, by the name of their file."""

    def run(suite: Any, methods: dict[str, Any], score: Any, many: int) -> pd.DataFrame:
        runs = run_study(
            methods,
            suite[0],
            suite[1],
            score,
            replicates=1 if suite[1] is draw_real else many,
            seed=SEED,
            n_jobs=options.jobs,
            cache=ROOT / ".study-cache" / f"auto_{part}_{suite[2][0]}.sqlite",
            redo=["auto"] * options.redo,
        )
        if len(failed := runs.dropna(subset="error")):
            raise RuntimeError(f"Some runs failed:\n{failed}")
        return runs.set_index([*suite[2], "replicate"])

    suite: Any
    if part == "coverage":
        suite = designs(function=FUNCTIONS, n=[222]), draw_smooth, ["function"]
        methods = {"auto": AutoIBRRegressor()}
        runs = run(suite, methods, score_intervals, 2 * options.replicates)
        shares = runs[["confidence", "prediction"]].groupby("function", sort=False)
        return {part: shares.mean().join(shares.sem().add_suffix(" se"))}
    if part == "partitions":
        suite = designs(data=DATA, shuffle=range(4), fold=range(5)), draw_real, ["data"]
        methods = {"auto": AutoIBRRegressor(), "Duchon IBR": IBRRegressor()}
        runs = run(suite, methods, prediction_errors, 1)
        return {part: runs.pivot_table("mspe", "data", "method", sort=False)}
    if part == "ablation":
        tables = {}
        laws = designs(law=["product", "norm", "ratio"], n=[50, 100, 200])
        suites = {name: SUITES[name] for name in ("paper", "smooth", "real")}
        for name, suite in (suites | {"laws": (laws, draw_law, ["law", "n"])}).items():
            runs = run(suite, {"auto": None}, ablate, options.replicates // 2 + 1)
            errors = runs.loc[:, "auto":"best evidence only"]
            tables[name] = compare(errors.groupby(errors.index.names).mean())
        return {part: pd.concat(tables, names=["suite", "against"])}
    runs = run(SUITES[part], competitors(part), prediction_errors, options.replicates)
    errors = runs.pivot_table("mspe", runs.index.names, "method", sort=False)
    means = errors.groupby(SUITES[part][2], sort=False).mean()
    if part in ("real", "fresh"):
        shapes = np.array([read_data(name).shape for name in means.index])
        means = means.assign(n=shapes[:, 0], d=shapes[:, 1] - 1)
    return {part: means, f"{part}_ratios": compare(errors).rename_axis("against")}


def main() -> None:
    parts = [*SUITES, "partitions", "ablation", "coverage"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=parts, metavar="PART")
    parser.add_argument("--jobs", type=int, default=1, help="worker processes")
    parser.add_argument("--replicates", type=int, default=10, help="for each setting")
    parser.add_argument("--redo", action="store_true")
    options = parser.parse_args()
    for part in options.parts:
        check_choice("PART", part, parts)
    warnings.simplefilter("ignore", BoundWarning)
    for part in options.parts:
        tables = run_part(part, options)
        for name, table in tables.items():
            table.to_csv(
                ROOT / f"nbs/studies/results/auto_{name}.csv", float_format="%.4g"
            )
        print(f"\n{part}\n{table.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
