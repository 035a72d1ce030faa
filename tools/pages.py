"""Turn a notebook's cells into those of its page: fold, caption and number them."""

import ast
import base64
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any

Json = dict[str, Any]
LONGEST = 45  # lines in a block that is not folded
DIRECTIVE = re.compile(r"(?m)^#\| *([\w-]+):? *(.*)\n?")


@dataclass(frozen=True)
class Cell:
    """A notebook's cell, with its directives apart from its text."""

    raw: Json
    text: str
    directives: dict[str, str]

    @property
    def is_code(self) -> bool:
        return self.raw["cell_type"] == "code"

    @property
    def is_setup(self) -> bool:
        """Whether it holds imports or helpers, which a lesson does not dwell on."""
        return bool({"hide", "export"} & self.directives.keys())

    @property
    def is_shown(self) -> bool:
        """Whether it is code that a reader would copy."""
        silent = self.directives.get("echo") == "false"
        return self.is_code and bool(self.text) and not silent


def read(notebook: Path) -> list[Cell]:
    """Its cells. A page with no code but its setup leaves that out too."""
    cells = []
    for raw in json.loads(notebook.read_text("utf-8"))["cells"]:
        text, directives = "".join(raw["source"]), {}
        if raw["cell_type"] == "code":
            text, directives = DIRECTIVE.sub("", text), dict(DIRECTIVE.findall(text))
        cells.append(Cell(raw, text.strip("\n"), directives))
    has_code = any(cell.is_shown and not cell.is_setup for cell in cells)
    return [cell for cell in cells if has_code or not cell.is_setup]


def _prose(text: str) -> Json:
    return {"cell_type": "markdown", "metadata": {}, "source": text.splitlines(True)}


def _folded(title: str, code: str, prose: str = "") -> Json:
    parts = [f"<details><summary>{title}</summary>", prose, f"```python\n{code}\n```"]
    return _prose("\n\n".join([*filter(None, parts), "</details>"]))


def _solution(cell: Cell) -> Json:
    """Its leading comments are the explanation."""
    lines = cell.text.splitlines()
    comments = [line[2:] for line in takewhile(lambda s: s.startswith("#"), lines)]
    return _folded("Solution", "\n".join(lines[len(comments) :]), " ".join(comments))


def _title(code: str) -> str:
    """For a folded block: what it defines, and its length."""
    kinds = ast.FunctionDef | ast.ClassDef
    names = [node.name for node in ast.parse(code).body if isinstance(node, kinds)]
    public = [f"<code>{name}</code>" for name in names if not name.startswith("_")]
    return f"{', '.join(public) or 'Code'} ({len(code.splitlines())} lines)"


@dataclass
class Page:
    """The page `name`, for the `site` or for Markdown. `files` gathers its figures."""

    name: str
    site: bool
    files: dict[str, bytes] = field(default_factory=dict)
    figures: int = 0

    def _figure(self, data: Json, caption: str) -> Json:
        self.figures += 1
        path = f"{self.name}_files/figure-{self.figures}.png"
        shown = f'<img src="{path}" alt="{escape(caption)}">'
        if self.site and "text/html" in data:
            shown = "".join(data["text/html"])
            shown = shown.replace('<img alt="', f'<img alt="{escape(caption)} ')
        else:
            self.files[path] = base64.b64decode("".join(data["image/png"]))
        label = f"<b>Figure {self.figures}.</b> {escape(caption)}"
        html = f"<figure>{shown}<figcaption>{label}</figcaption></figure>"
        if not self.site:
            html = f"{shown}\n\n<sub>{label}</sub>\n"
        return _prose(f"```{{=html}}\n{html}\n```")

    def _code(self, cell: Cell) -> Iterator[Json]:
        if "solution" in cell.directives:
            yield _solution(cell)
            return
        if cell.is_shown and len(cell.text.splitlines()) > LONGEST:
            yield _folded(_title(cell.text), cell.text)
        elif cell.is_shown:
            yield _prose(f"```python\n{cell.text}\n```")
        outputs = cell.raw["outputs"]
        drawn = [out for out in outputs if "image/png" in out.get("data", {})]
        if printed := [out for out in outputs if out not in drawn]:
            shown_as = cell.directives.get("output", "true")
            options = ["#| echo: false\n", f"#| output: {shown_as}\n"]
            yield cell.raw | {"source": [*options, "pass"], "outputs": printed}
        for output in drawn:
            yield self._figure(output["data"], cell.directives.get("fig-cap", ""))

    def cells(self, source: list[Cell]) -> Iterator[Json]:
        """Those that Quarto is to render, after the title."""
        title, *source = [cell for cell in source if cell.text]
        yield _prose("<!-- Generated from a notebook in nbs/. Do not edit. -->")
        if not self.site:  # the site has the summary under the title already
            yield _prose(title.text.partition("\n")[2])
        for is_setup, run in groupby(source, lambda cell: cell.is_setup):
            if is_setup:
                code = "\n\n".join(cell.text for cell in run)
                imports = re.search(r"(?m)^(import|from) ", code)
                yield _folded("Imports and setup" if imports else "Checks", code)
                continue
            for cell in run:
                yield from self._code(cell) if cell.is_code else [cell.raw]
