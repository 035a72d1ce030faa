"""The book's links, and its pages and widgets in a real browser."""

import json
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote

import pytest
from playwright.sync_api import Error, expect, sync_playwright

ROOT = Path(__file__).parents[1]
SITE = ROOT / "_site"
needs_site = pytest.mark.skipif(not SITE.exists(), reason="run `python3 run.py site`")


def broken_links(pages, pattern):
    found = [
        (page, unquote(link).partition("#"))
        for page in pages
        for link in re.findall(
            pattern, re.sub("(?s)```.*?```", "", page.read_text("utf-8"))
        )
        if not re.match("[a-z]+:", link)
    ]
    assert len(found) > 100

    def works(page, file, anchor):
        target = page.parent / file if file else page
        if anchor and target.suffix == ".html" and target.exists():
            return f'id="{anchor}"' in target.read_text("utf-8")
        return target.exists() and (target.suffix != ".ipynb" or "nbs" in target.parts)

    return [
        (str(page), file) for page, (file, _, to) in found if not works(page, file, to)
    ]


def test_markdown_links():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    assert not broken_links(
        pages, r"(?:\]\(|src=\")([\w./#%-]+\.\w+(?:#[\w.-]+)?)[)\"]"
    )


def test_every_notebook_has_its_page_and_its_place_in_the_sidebar():
    def names(folder, suffix):
        return {
            f"{p.parent.name}/{p.stem}" for p in ROOT.glob(f"{folder}/*/*.{suffix}")
        }

    sidebar = (ROOT / "nbs" / "_quarto-html.yml").read_text()
    listed = set(re.findall(r"(\w+/\w+)\.ipynb", sidebar))
    assert names("nbs", "ipynb") == names("docs", "md") == listed
    modules = {name for name in names("ibr_nb", "py") if "__" not in name}
    assert modules <= listed
    folders = {n.split("/")[0] for n in listed}
    assert {n.split("/")[0] for n in modules} == folders - {"course"}


@needs_site
def test_site_links():
    assert not broken_links(
        SITE.rglob("*.html"), r"<(?:a|img|link|script)\b[^>]*?(?:href|src)=\"([^\"]+)\""
    )


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()


@contextmanager
def serving(command, page, path):
    """Run a server on a free local port, and open `path` there."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with subprocess.Popen([str(part).format(port=port) for part in command]) as server:
        try:
            for _ in range(240):
                with suppress(Error):
                    page.goto(f"http://127.0.0.1:{port}/{path}")
                    break
                time.sleep(0.25)
            yield
        finally:
            server.terminate()


@needs_site
def test_a_lesson_works_offline(page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((SITE / "fitting" / "filters.html").as_uri())
    expect(page.locator(".katex-html .tag").first).to_have_text("(1)")
    assert all(url.startswith(("file:", "data:")) for url in requests)
    widget = page.locator(".explore").last
    before = widget.locator("img:visible").get_attribute("src")
    widget.locator("input").press("ArrowRight")
    assert widget.locator("img:visible").get_attribute("src") != before
    expect(widget.locator("output")).to_have_text("200")
    section = page.get_by_role("navigation").filter(has_text="Reference").last
    section.press("Enter")
    expect(page.locator(".sidebar-link", has_text="Glossary")).to_be_visible()


@needs_site
def test_no_page_is_wider_than_a_phone_or_has_broken_mathematics(page):
    page.set_viewport_size({"width": 390, "height": 800})
    faults = []
    for path in SITE.rglob("*.html"):
        page.goto(path.as_uri())
        page.evaluate(
            "document.querySelectorAll('details').forEach(d => d.open = true)"
        )
        wide = page.evaluate("document.documentElement.scrollWidth") > 390
        if wide or page.locator(".katex-error, .math:not(:has(.katex))").count():
            faults.append(path.relative_to(SITE))
    assert not faults


@needs_site
def test_search_lands_on_the_api_entry(page):
    command = [sys.executable, "-m", "http.server", "{port}", "-b", "127.0.0.1"]
    with serving([*command, "-d", SITE], page, "index.html"):
        page.locator("#quarto-search input").press_sequentially("predict_interval")
        page.locator("a[href*='api.html'][href$='#predict_interval']").first.click()
        expect(page.locator("#predict_interval h2")).to_be_in_viewport()


def test_a_widget_recomputes_in_jupyterlab(page, tmp_path, monkeypatch):
    lesson = json.loads((ROOT / "nbs/course/linear_smoothers.ipynb").read_text("utf-8"))
    last = max(
        i for i, c in enumerate(lesson["cells"]) if "explore(" in str(c["source"])
    )
    lesson["cells"] = lesson["cells"][: last + 1]
    (tmp_path / "lesson.ipynb").write_text(json.dumps(lesson))
    for folder in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(folder, str(tmp_path / folder))
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", "--port={port}", f"--notebook-dir={tmp_path}"]
    command += ["--IdentityProvider.token=test", "--expose-app-in-browser"]
    command += ["--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]
    with serving(command, page, "lab/tree/lesson.ipynb?token=test"):
        page.get_by_text("| Idle").wait_for(timeout=120_000)
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        image = page.locator("img.widget-image")
        before = image.get_attribute("src", timeout=120_000)
        point = page.locator(".widget-slider", has_text="point")  # no frame is stored
        point.locator(".noUi-handle").press("ArrowRight")
        expect(point.locator(".widget-readout")).to_have_text("22")
        expect(image).not_to_have_attribute("src", before, timeout=30_000)
