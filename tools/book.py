"""Render the saved notebooks as Markdown (docs, README.md) or as HTML (_site)."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from nbdev.serve import proc_nbs

NBS, DOCS, QUARTO_ENV = Path("nbs"), Path("docs"), Path(".quarto-env").resolve()
LINK = re.compile(r"(\]\(|src=\")(?!https?:|#|data:)([^)\"]+)")


def render(profile: str) -> Path:
    """Let nbdev apply the notebooks' directives, then run Quarto on the result."""
    quarto = ["quarto"]
    if not shutil.which("quarto"):
        if not shutil.which("micromamba"):
            sys.exit("Building the docs needs quarto or micromamba on the PATH.")
        if not QUARTO_ENV.exists():
            create = [
                "micromamba",
                "create",
                "-qyp",
                str(QUARTO_ENV),
                "-c",
                "conda-forge",
            ]
            subprocess.run([*create, "quarto"], check=True)
        quarto = ["micromamba", "run", "-p", str(QUARTO_ENV), "quarto"]
    shutil.rmtree("_proc", ignore_errors=True)
    staged = Path(proc_nbs(n_workers=0))
    shutil.copy(NBS / f"_quarto-{profile}.yml", staged)
    options = ["--profile", profile, "--no-execute", "--log-level", "warning"]
    subprocess.run([*quarto, "render", *options], cwd=staged, check=True)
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
        with path.open("a", encoding="utf-8") as file:
            file.write(f"\n---\n\n{link(contents, path.parent)} | ")
            file.write(f"Next: {link(following, path.parent)}\n")
    index = (DOCS / "index.md").read_text("utf-8")
    Path("README.md").write_text(LINK.sub(r"\1docs/\2", index), "utf-8")


def html() -> None:
    output = render("html")
    for path in output.rglob("*.html"):
        # Quarto loads jQuery and RequireJS from the web for any HTML output; ours
        # need neither.
        remote = r"<script[^>]*(src=\"https://[^>]*>|>define\('jquery'.*?)</script>"
        path.write_text(re.sub(remote, "", path.read_text("utf-8")), "utf-8")
    shutil.rmtree("_site", ignore_errors=True)
    shutil.move(output, "_site")
    print("Open _site/index.html")


if __name__ == "__main__":
    {"markdown": markdown, "html": html}[sys.argv[1]]()
