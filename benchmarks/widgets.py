"""The time from a move of a control to its new picture, for every widget of the book.

It is the kernel's own time on one thread, without the browser's.
"""

import sys
import warnings
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path
from time import process_time
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import patch

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.timing import save
from ibr_nb.book import widgets
from tools.book import NBS, notebooks
from tools.pages import read


def moves(widget: Any) -> list[float]:
    """The seconds for each control to go to each end, and back."""
    times = []
    for control in widget.children[0].children:
        for index in [0, len(control.options) - 1, control.index]:
            if index != control.index:
                start, control.index = process_time(), index
                times.append(process_time() - start)
    return times


def measure(notebook: Path) -> list[dict[str, Any]]:
    cells = [cell.text for cell in read(NBS / notebook) if cell.is_code]
    if not any("\nexplore" in f"\n{cell}" for cell in cells):
        return []
    found: list[list[float]] = []
    sys.modules["lesson"] = lesson = ModuleType("lesson")
    with (
        patch.object(widgets, "get_ipython", lambda: SimpleNamespace(kernel=True)),
        patch.object(widgets, "display", lambda widget: found.append(moves(widget))),
        chdir(NBS / notebook.parent),
        redirect_stdout(StringIO()),
    ):
        for cell in cells:
            exec(cell, vars(lesson))
    plt.close("all")
    page = notebook.with_suffix("").as_posix()
    return [dict(page=page, median=np.median(own), most=max(own)) for own in found]


if __name__ == "__main__":
    matplotlib.use("agg")
    warnings.simplefilter("ignore")
    chosen = [Path(name) for name in sys.argv[1:]] or notebooks()
    chosen = [path for path in chosen if path.parts[0] != "studies"]
    with threadpool_limits(1):
        save(pd.DataFrame([row for path in chosen for row in measure(path)]), "widgets")
