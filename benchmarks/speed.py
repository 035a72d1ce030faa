"""Run all timing benchmarks, or those named; results go to nbs/studies/results/."""

import subprocess
import sys

ALL = ["exact_speed", "scale", "entry_points", "additive_speed", "methods", "widgets"]
for name in sys.argv[1:] or ALL:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
