"""The committed results are what the study's command produces."""

import pandas as pd
from numpy.testing import assert_allclose

from benchmarks import additive_study as study
from ibr_nb.studies.additive import draw_additive, score_effect
from ibr_nb.studies.runner import run_study


def test_a_slice_of_the_study_is_reproduced():
    design = study.designs(n=[100], z=["binary"], errors=["varying"])
    runs = run_study(
        study.DEFAULT,
        design,
        draw_additive,
        score_effect,
        replicates=60,
        seed=study.SEED,
    )
    saved = pd.read_csv(
        study.ROOT / "nbs" / "studies" / "results" / "additive_coverage.csv"
    )
    row = saved.merge(pd.DataFrame(design))
    columns = ["replicates", "covers", "bias", "mse"]
    assert_allclose(study.summarise(runs)[columns], row[columns], rtol=1e-3)
