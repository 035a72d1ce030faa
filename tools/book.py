"""Render the saved notebooks as Markdown (docs, README.md) or as HTML (_site)."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from nbdev.serve import proc_nbs

from tools.pages import Page, read

NBS, DOCS, SITE = Path("nbs"), Path("docs"), Path("_site")
LINK = re.compile(r"(\]\(|src=\")(?!https?:|#|data:)([^)\"]+)")


def from_conda_forge(package: str, *options: str) -> Path:
    """The private environment that holds it, made on first use."""
    folder = Path(f".{package}-env").resolve()
    if not folder.exists():
        if not shutil.which("micromamba"):
            sys.exit(f"Building the book needs micromamba, to fetch {package}.")
        create = ["micromamba", "create", "-qyp", str(folder), "-c", "conda-forge"]
        subprocess.run([*create, *options, package], check=True)
    return folder


def notebooks() -> list[Path]:
    """All of them, relative to `NBS`."""
    found = [*NBS.glob("*.ipynb"), *NBS.glob("[!.]*/*.ipynb")]
    return sorted(path.relative_to(NBS) for path in found)


def render(profile: str) -> Path:
    """Let nbdev stage the notebooks, make pages of them, and run Quarto on those."""
    quarto = ["quarto"]
    if not shutil.which("quarto"):
        quarto = ["micromamba", "run", "-p", str(from_conda_forge("quarto")), "quarto"]
    shutil.rmtree("_proc", ignore_errors=True)
    staged, figures = Path(proc_nbs(n_workers=0)), dict[Path, bytes]()
    for path in notebooks():
        own = Page(path.stem, site=profile == "html")
        notebook = json.loads((staged / path).read_text("utf-8"))
        notebook["cells"][1:] = own.cells(read(NBS / path))  # 0 is the title
        (staged / path).write_text(json.dumps(notebook), "utf-8")
        figures |= {path.parent / name: data for name, data in own.files.items()}
    shutil.copy(NBS / f"_quarto-{profile}.yml", staged)
    options = ["--profile", profile, "--no-execute", "--log-level", "warning"]
    subprocess.run([*quarto, "render", *options], cwd=staged, check=True)
    for path, data in figures.items():
        (staged / "_output" / path).parent.mkdir(exist_ok=True)
        (staged / "_output" / path).write_bytes(data)
    return staged / "_output"


def page(notebook: str) -> str:
    """The Markdown page of a notebook."""
    return notebook.replace(".ipynb", ".md")


def chapters() -> dict[str, list[Path]]:
    """The pages of each part, in the order of the site's sidebar."""
    site = yaml.safe_load((NBS / "_quarto-html.yml").read_text())["website"]
    return {
        part["section"]: [DOCS / page(notebook) for notebook in part["contents"]]
        for part in site["sidebar"]["contents"][1:]
    }


def markdown() -> None:
    output = render("markdown")
    shutil.rmtree(DOCS, ignore_errors=True)
    shutil.move(output, DOCS)
    for path in DOCS.rglob("*.md"):
        text = LINK.sub(lambda m: m[1] + page(m[2]), path.read_text("utf-8"))
        text = re.sub(
            r"<style.*?</style>\n", "", text, flags=re.S
        )  # git hosts print it
        path.unlink()
        path.with_name(path.name.replace(".html", "")).write_text(text, "utf-8")

    def link(to: Path, here: Path = DOCS) -> str:
        title = to.read_text("utf-8").splitlines()[0].lstrip("# ")
        return f"[{title}]({Path(os.path.relpath(to, here)).as_posix()})"

    parts, contents = chapters(), DOCS / "README.md"
    lists = ["".join(f"- {link(p)}\n" for p in pages) for pages in parts.values()]
    sections = [
        f"## {name}\n\n{items}" for name, items in zip(parts, lists, strict=True)
    ]
    contents.write_text("\n".join(["# Contents\n", *sections]), "utf-8")
    order = [path for pages in parts.values() for path in pages]
    for path, following in zip(order, [*order[1:], contents], strict=True):
        notebook = (NBS / path.relative_to(DOCS)).with_suffix(".ipynb").as_posix()
        with path.open("a", encoding="utf-8") as file:
            file.write(f"\n---\n\n{link(contents, path.parent)} | ")
            file.write(f"[This page's notebook](../../{notebook}) | ")
            file.write(f"Next: {link(following, path.parent)}\n")
    index = (DOCS / "index.md").read_text("utf-8")
    Path("README.md").write_text(LINK.sub(r"\1docs/\2", index), "utf-8")


def finish(text: str, notebook: Path) -> str:
    """Mend one page of the site."""
    top = "../" * (len(notebook.parts) - 1)
    link = (
        f'<a href="{top}nbs/{notebook.as_posix()}" download>This page\'s notebook</a>'
    )
    changes = {
        # Quarto loads jQuery and RequireJS from the web; our outputs need neither.
        r"<script[^>]*(src=\"https://[^>]*>|>define\('jquery'.*?)</script>": "",
        r'="[^"]*katex/(katex\.min\.\w+)"': rf'="{top}katex/\1"',
        # The keyboard reaches a link only if it has an address.
        r'<a ([^>]*data-bs-target="(#quarto-sidebar-section-\d+)")': r'<a href="\2" \1',
        r'(<header id="title-block-header"(?s:.*?))</header>': rf"\1{link}</header>",
        r"(?s)<table.*?</table>": r'<div class="wide" tabindex="0">\g<0></div>',
    }
    for pattern, replacement in changes.items():
        text = re.sub(pattern, replacement, text)
    return text


def html() -> None:
    katex = from_conda_forge("katex", "--no-deps") / "lib/node_modules/katex/dist"
    output = render("html")
    shutil.rmtree(SITE, ignore_errors=True)
    shutil.move(output, SITE)
    unused = shutil.ignore_patterns("*.ttf", "*.woff", "*.mjs", "katex.js", "contrib")
    shutil.copytree(katex, SITE / "katex", ignore=unused)
    for notebook in notebooks():
        path = (SITE / notebook).with_suffix(".html")
        path.write_text(finish(path.read_text("utf-8"), notebook), "utf-8")
        (SITE / NBS / notebook).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(NBS / notebook, SITE / NBS / notebook)
    print("Open _site/index.html. For its search, run: python3 -m http.server -d _site")


if __name__ == "__main__":
    {"markdown": markdown, "html": html}[sys.argv[1]]()
