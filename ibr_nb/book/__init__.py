"""What the book's notebooks share: a figure style, a seed and sliders."""

from .widgets import explore, setup

__all__ = ["explore", "setup"]
