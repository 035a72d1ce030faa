"""What a reader copies from the book runs, and every lesson has all its parts."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import yaml
from matplotlib.figure import Figure

import ibr_nb
from ibr_nb import IBRRegressor, explore_fit, plots
from ibr_nb.book import widgets
from tools.pages import LONGEST, read

ROOT = Path(__file__).parents[1]
NBS, DOCS = ROOT / "nbs", ROOT / "docs"
SIDEBAR = yaml.safe_load((NBS / "_quarto-html.yml").read_text())["website"]["sidebar"]
PARTS = {part["section"]: part["contents"] for part in SIDEBAR["contents"][1:]}
LESSONS = PARTS["The course"]
PAGES = ["index.ipynb", *(name for names in PARTS.values() for name in names)]
PAGES.remove("book/api.ipynb")
BLOCK = re.compile(r"(?ms)^``` ?python\n(.*?)^```")


def text_of(name):
    return (DOCS / name).with_suffix(".md").read_text("utf-8")


def code_of(name):
    return "\n".join(BLOCK.findall(text_of(name)))


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs code as a file, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(code):
        (tmp_path / "copied.py").write_text(code, "utf-8")
        with matplotlib.rc_context():
            runpy.run_path("copied.py", run_name="__main__")
        plt.close("all")

    return run


@pytest.mark.parametrize("name", ["index.ipynb", "book/quick_start.ipynb", *LESSONS])
def test_a_page_runs_when_copied(name, run):
    assert "import" in code_of(name)
    run(code_of(name))


def test_every_other_page_has_all_the_names_and_files_that_its_code_needs(tmp_path):
    # Their notebooks are run too, so only what a page leaves out could break it.
    for name in PAGES:
        (tmp_path / f"{name.replace('/', '_')}.py").write_text(code_of(name), "utf-8")
        assert 'read_csv("results' not in code_of(name), name
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821"]
    command += ["--target-version", "py314"]  # annotations may name what comes later
    found = subprocess.run([*command, tmp_path], capture_output=True, text=True)
    assert not found.returncode, found.stdout


API = dict(
    re.findall(
        r"(?ms)^## (.*?)\n(.*?)(?=^#+ [A-Za-z][^\n]*\n\n|\Z)", text_of("book/api")
    )
)


@pytest.mark.parametrize("entry", API)
def test_an_api_example_runs_when_copied(entry, run):
    (example,) = BLOCK.findall(API[entry])
    assert ">>>" not in example
    run(example)


def test_every_export_has_an_entry():
    assert {*ibr_nb.__all__, *plots.__all__} <= {name.replace("\\", "") for name in API}


def test_long_code_is_folded_and_every_figure_is_described():
    for name in PAGES:
        unfolded = re.sub(r"(?s)<details>.*?</details>", "", text := text_of(name))
        assert all(block.count("\n") <= LONGEST for block in BLOCK.findall(unfolded)), (
            name
        )
        text = BLOCK.sub("", text)  # code may hold markup
        described = re.findall(r'<img src="[^"]+" alt="[^"]{20,}"', text)
        assert len(described) == text.count("<img") == text.count("<b>Figure "), name
        assert "![" not in text, name


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_has_its_parts(name):
    cells = read(NBS / name)
    prose = "\n".join(cell.text for cell in cells if not cell.is_code)
    assert prose.startswith(f"# {LESSONS.index(name) + 1}. ")
    for part in [
        "## In ten lines",
        "## Check",
        "**Try it.**",
        "## Limits",
        "## Exercises",
    ]:
        assert part in prose
    assert any("controls=" in cell.text for cell in cells)
    solutions = [cell for cell in cells if "solution" in cell.directives]
    assert 3 <= len(solutions) <= 5
    for cell in solutions:
        assert (
            "assert" in cell.text and cell.raw["metadata"]["jupyter"]["source_hidden"]
        )


def test_frames_share_their_axes():
    frames = widgets.Frames(lambda ax, k: ax.plot([0, k]), "k", [1, 5, -3], panels=1)
    for figure in frames.stored:
        frames.picture(figure)
    (limits,) = {figure.axes[0].get_ylim() for figure in frames.stored}
    assert limits[0] < -3 and 5 < limits[1]


def test_explore_fit_holds_the_other_columns_where_the_controls_say(monkeypatch):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"$a": rng.random(200), "<g>": rng.choice(["p", "q"], 200, p=[0.7, 0.3])}
    )
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.permutation(200), "D")
    model = IBRRegressor().fit(
        X, 20 * X["$a"] + 5 * (X["<g>"] == "q") + rng.normal(size=200)
    )
    shown, figures = [], []
    monkeypatch.setattr(widgets, "get_ipython", lambda: pd.Series({"kernel": 1}))
    monkeypatch.setattr(widgets, "display", shown.append)
    monkeypatch.setattr(
        widgets, "Figure", lambda size: figures.append(Figure(size)) or figures[-1]
    )
    explore_fit(model)
    controls = {own.description: own for own in shown[0].children[0].children}
    before = figures[-1].axes[0].lines[-1].get_ydata()
    controls["<g> at"].label = "q"
    shift = figures[-1].axes[0].lines[-1].get_ydata() - before
    assert np.allclose(shift, 5, atol=0.5)
    for control in controls.values():
        control.index = 1
    assert figures[-1].axes[0].get_xlabel() == "<g>"
    with pytest.raises(ValueError, match="model must be a regressor"):
        explore_fit("a model")
