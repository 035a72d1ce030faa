project:
  type: website
format:
  html:
    theme: default
    toc: true
    tbl-colwidths: false
    css: book.css
    html-math-method: { method: katex, url: "katex/" }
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
      - section: Sums of terms, and families
        contents:
          - data/clauses.ipynb
          - smoothers/bases.ipynb
          - smoothers/term.ipynb
          - smoothers/sum.ipynb
          - numerics/blocks.ipynb
          - fitting/sizes.ipynb
          - fitting/sum_filter.ipynb
          - fitting/families.ipynb
          - fitting/reweighting.ipynb
          - fitting/refinement.ipynb
          - inference/sum_fit.ipynb
          - inference/term_tests.ipynb
          - inference/bands.ipynb
          - estimators/components.ipynb
          - plots/terms.ipynb
          - fitting/screening.ipynb
          - fitting/sum_stack.ipynb
          - estimators/classifier.ipynb
      - section: Effects
        contents:
          - inference/debiasing.ipynb
          - inference/average_effects.ipynb
          - estimators/effect.ipynb
          - estimators/effect_report.ipynb
          - additive/interactions.ipynb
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
          - data/missing.ipynb
          - data/formulas.ipynb
          - estimators/selection.ipynb
          - plots/model.ipynb
          - estimators/comparison.ipynb
          - book/case_study.ipynb
          - book/three_analyses.ipynb
          - data/partitions.ipynb
      - section: Evidence
        contents:
          - studies/paper_study.ipynb
          - studies/adaptivity.ipynb
          - studies/additive.ipynb
          - studies/auto_accuracy.ipynb
          - studies/everyday.ipynb
          - studies/sums.ipynb
          - studies/effects.ipynb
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
          - book/from_mgcv.ipynb
          - book/extend.ipynb
          - book/architecture.ipynb
      - section: Internals
        contents:
          - data/options.ipynb
          - data/tables.ipynb
          - data/pairing.ipynb
          - data/reader.ipynb
          - data/training.ipynb
          - data/terms.ipynb
          - data/copies.ipynb
          - data/rows.ipynb
          - data/sample.ipynb
          - data/datasets.ipynb
          - smoothers/calibration.ipynb
          - fitting/validation.ipynb
          - fitting/survey.ipynb
          - fitting/assembly.ipynb
          - fitting/passes.ipynb
          - fitting/sum_engine.ipynb
          - fitting/nuisance.ipynb
          - estimators/fitted.ipynb
          - estimators/model.ipynb
          - estimators/sum_model.ipynb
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
