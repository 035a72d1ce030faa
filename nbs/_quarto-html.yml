project:
  type: website
format:
  html:
    theme: default
    toc: true
    tbl-colwidths: false
    css: book.css
    html-math-method: mathml
    grid: { body-width: 860px }
website:
  title: ibr_nb
  page-navigation: true
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - index.ipynb
      - section: Start here
        contents:
          - book/quick_start.ipynb
          - book/notation.ipynb
      - section: Iterative bias reduction
        contents:
          - fitting/propositions.ipynb
          - fitting/filters.ipynb
          - smoothers/interface.ipynb
          - smoothers/kernels.ipynb
          - smoothers/kernel_pilot.ipynb
          - smoothers/penalized.ipynb
          - smoothers/spline.ipynb
          - fitting/stopping.ipynb
          - fitting/scores.ipynb
          - fitting/engine.ipynb
          - fitting/iteration.ipynb
          - estimators/ibr.ipynb
          - smoothers/low_rank.ipynb
          - fitting/series.ipynb
      - section: Learning the pilot
        contents:
          - smoothers/learned.ipynb
          - fitting/evidence.ipynb
          - fitting/stack.ipynb
          - estimators/auto.ipynb
          - plots/auto.ipynb
      - section: Additive models
        contents:
          - smoothers/local_polynomial.ipynb
          - additive/backfitting.ipynb
          - additive/effects.ipynb
          - additive/binning.ipynb
          - additive/solver.ipynb
          - additive/problem.ipynb
          - additive/bandwidths.ipynb
          - additive/identification.ipynb
          - additive/engine.ipynb
          - additive/curves.ipynb
          - estimators/semiparametric.ipynb
          - additive/one_variable.ipynb
          - estimators/local_polynomial.ipynb
          - plots/additive.ipynb
      - section: Any fit
        contents:
          - inference/linear.ipynb
          - inference/predictor.ipynb
          - inference/uncertainty.ipynb
          - inference/fit.ipynb
          - inference/new_ground.ipynb
          - inference/neighbours.ipynb
          - inference/dependence.ipynb
          - fitting/variance.ipynb
          - inference/coefficients.ipynb
          - inference/support.ipynb
      - section: Practice
        contents:
          - data/columns.ipynb
          - data/gaps.ipynb
          - data/formulas.ipynb
          - estimators/selection.ipynb
          - plots/model.ipynb
          - estimators/comparison.ipynb
          - book/case_study.ipynb
          - data/partitions.ipynb
      - section: Evidence
        contents:
          - studies/paper_study.ipynb
          - studies/adaptivity.ipynb
          - studies/additive.ipynb
          - studies/auto_accuracy.ipynb
          - studies/everyday.ipynb
          - studies/speed.ipynb
          - studies/paper_selection.ipynb
          - studies/paper_tables.ipynb
          - studies/designs.ipynb
          - studies/runner.ipynb
          - studies/rscript.ipynb
          - studies/competitors.ipynb
          - studies/tables.ipynb
      - section: Reference
        contents:
          - book/api.ipynb
          - book/from_r.ipynb
          - book/extend.ipynb
          - book/architecture.ipynb
      - section: Internals
        contents:
          - data/options.ipynb
          - data/tables.ipynb
          - data/training.ipynb
          - data/terms.ipynb
          - data/copies.ipynb
          - data/rows.ipynb
          - data/sample.ipynb
          - data/datasets.ipynb
          - smoothers/calibration.ipynb
          - fitting/validation.ipynb
          - estimators/model.ipynb
          - estimators/base.ipynb
          - estimators/dispatch.ipynb
          - estimators/report.ipynb
          - numerics/arrays.ipynb
          - numerics/linalg.ipynb
          - numerics/search.ipynb
          - numerics/memory.ipynb
          - numerics/jobs.ipynb
          - book/widgets.ipynb
          - book/apidoc.ipynb
