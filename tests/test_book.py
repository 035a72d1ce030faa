"""The book's links, and its sliders in a real browser."""

import re
import shutil
import socket
import subprocess
import time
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
        return target.exists() and target.suffix != ".ipynb"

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
    assert {n.split("/")[0] for n in modules} == {n.split("/")[0] for n in listed}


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


@needs_site
def test_static_page_works_offline(page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((SITE / "fitting" / "propositions.html").as_uri())
    assert page.locator("math").count() > 20
    assert all(url.startswith(("file:", "data:")) for url in requests)
    widget = page.locator(".explore").last
    before = widget.locator("img:visible").get_attribute("src")
    widget.locator("input").press("ArrowRight")
    assert widget.locator("img:visible").get_attribute("src") != before
    expect(widget.locator("output")).to_have_text("10")


def test_live_widget(page):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    notebook = ROOT / "nbs" / "smoothers" / "kernels.ipynb"
    command = [
        "voila",
        notebook,
        "--no-browser",
        "--Voila.ip=127.0.0.1",
        f"--port={port}",
    ]
    with subprocess.Popen(command) as server:
        try:
            for _ in range(120):
                try:
                    page.goto(f"http://127.0.0.1:{port}", wait_until="commit")
                    break
                except Error:
                    time.sleep(0.5)
            image = page.locator("img.widget-image")
            before = image.get_attribute("src", timeout=120_000)
            page.locator(".noUi-handle").press("ArrowRight")
            expect(image).not_to_have_attribute("src", before, timeout=30_000)
        finally:
            server.terminate()
