"""Set up a private environment in .venv, then run one of the project's commands.

python3 run.py demo        fit the ozone data, beside a linear model
python3 run.py lab         open the book in JupyterLab
python3 run.py test        pytest, and every notebook
python3 run.py lowest      the library's tests, on the oldest dependencies allowed
python3 run.py export      format the notebooks and export them to ibr_nb/
python3 run.py lint        ruff, mypy, and a check that the export is current
python3 run.py docs        rerun the notebooks, then write docs/ and README.md
python3 run.py site        write the HTML book to _site/
python3 run.py benchmark   time the package beside its peers
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
BIN = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
COMMANDS = {
    "demo": ["python -m tools.demo"],
    "lab": [
        "jupyter-lab --notebook-dir=nbs --LabApp.default_url=/lab/tree/index.ipynb"
    ],
    "test": ["nbdev-test", "pytest -q -n auto"],
    "lowest": ["python -m tools.lowest"],
    "export": ["ruff format -q .", "nbdev-export"],
    "lint": ["ruff check .", "ruff format --check .", "mypy", "python -m tools.stale"],
    "docs": ["nbdev-test --save", "nbdev-clean", "python -m tools.book markdown"],
    "site": ["python -m tools.book html"],
    "benchmark": ["python -m benchmarks.speed"],
}


def run(program: str, *arguments: str, **variables: str) -> None:
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path} | variables
    done = subprocess.run([BIN / program, *arguments], cwd=ROOT, env=environment)
    if done.returncode:
        sys.exit(done.returncode)


def install(target: str) -> None:
    """Install the checkout into .venv, unless this pyproject.toml already is."""
    wanted = target.encode() + (ROOT / "pyproject.toml").read_bytes()
    stamp = BIN.parent / f"installed-{hashlib.sha256(wanted).hexdigest()[:12]}"
    if not stamp.exists():
        if not BIN.exists():
            venv.create(BIN.parent, with_pip=True)
        print("Installing into .venv; this happens once.", flush=True)
        run("python", "-m", "pip", "install", "--quiet", "--editable", target)
        stamp.touch()


def main(name: str = "", *extra: str) -> None:
    if name not in COMMANDS:
        sys.exit(__doc__)
    install({"demo": ".", "benchmark": ".[dev,studies]"}.get(name, ".[dev]"))
    # Notebooks and tests run side by side, so each gets one BLAS thread.
    threads = (
        {"OPENBLAS_NUM_THREADS": "1"} if name in ("test", "lowest", "docs") else {}
    )
    *first, last = COMMANDS[name]
    for command in first:
        run(*command.split(), **threads)
    run(*last.split(), *extra, **threads)


if __name__ == "__main__":
    main(*sys.argv[1:])
