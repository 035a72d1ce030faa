"""Iterative bias reduction and semiparametric additive models."""

__version__ = "0.1.0"

from typing import TYPE_CHECKING

from .additive.backfitting import backfit, component_smoothers, convergence_rate, recursive_smoothers
from .additive.effects import effect_errors, effect_weights
from .data.datasets import load_ozone
from .data.sample import Sample
from .estimators.auto import AutoIBRRegressor
from .estimators.classifier import AutoIBRClassifier
from .estimators.comparison import compare_models
from .estimators.dispatch import from_formula
from .estimators.effect import estimate_effect
from .estimators.effect_report import Effect
from .estimators.ibr import IBRRegressor
from .estimators.local_polynomial import LocalPolynomialRegressor
from .estimators.selection import ForwardSelector
from .estimators.semiparametric import SemiparametricRegressor
from .fitting.engine import BoundWarning, fit_pilot
from .fitting.filters import bias_and_variance, ibr_filter, ridge_filter
from .fitting.iteration import beta_closed_form, beta_recursion
from .fitting.propositions import (
    iterated_smoothing,
    plug_in_smoothing,
    residual_smoothing,
)
from .fitting.stopping import criterion_value
from .numerics.jobs import show_progress
from .smoothers.interface import Expansion, Projection, Smoother, Spectrum
from .smoothers.kernel_pilot import GaussianKernel, ProductKernel, kernel_smoother_matrix
from .smoothers.local_polynomial import local_weights
from .smoothers.penalized import PenalizedSmoother
from .smoothers.spline import DuchonSpline, ThinPlateSpline
from .storage.files import load

if TYPE_CHECKING:
    from .book.explorer import explore_fit


def __getattr__(name: str) -> object:
    """Import the widget when it is asked for: Jupyter's libraries are slow to load."""
    if name != "explore_fit":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .book.explorer import explore_fit

    return explore_fit


__all__ = [
    "AutoIBRClassifier",
    "AutoIBRRegressor",
    "BoundWarning",
    "DuchonSpline",
    "Effect",
    "Expansion",
    "ForwardSelector",
    "GaussianKernel",
    "IBRRegressor",
    "LocalPolynomialRegressor",
    "PenalizedSmoother",
    "ProductKernel",
    "Projection",
    "Sample",
    "SemiparametricRegressor",
    "Smoother",
    "Spectrum",
    "ThinPlateSpline",
    "backfit",
    "beta_closed_form",
    "beta_recursion",
    "bias_and_variance",
    "compare_models",
    "component_smoothers",
    "convergence_rate",
    "criterion_value",
    "effect_errors",
    "effect_weights",
    "estimate_effect",
    "explore_fit",
    "fit_pilot",
    "from_formula",
    "ibr_filter",
    "iterated_smoothing",
    "kernel_smoother_matrix",
    "load",
    "load_ozone",
    "local_weights",
    "plug_in_smoothing",
    "recursive_smoothers",
    "residual_smoothing",
    "ridge_filter",
    "show_progress",
]
