"""Figures of fitted models. Each draws on `ax`, or on a new one, and returns it."""

from .additive import plot_effect
from .auto import plot_direction, plot_interactions, plot_pilots, plot_relevance
from .model import plot_path, plot_residuals, plot_selection, plot_slice, plot_surface
from .terms import plot_component, plot_quantiles, plot_terms

__all__ = [
    "plot_component",
    "plot_direction",
    "plot_effect",
    "plot_interactions",
    "plot_path",
    "plot_pilots",
    "plot_quantiles",
    "plot_relevance",
    "plot_residuals",
    "plot_selection",
    "plot_slice",
    "plot_surface",
    "plot_terms",
]
