project:
  type: website
format:
  html:
    theme: default
    toc: true
    tbl-colwidths: false
    css: book.css
    html-math-method: { method: katex, url: "katex/" }
    grid: { body-width: 900px, sidebar-width: 240px, margin-width: 170px }
website:
  title: ibr_nb
  page-navigation: true
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - index.ipynb
      - section: "The course"
        contents:
          - course/linear_smoothers.ipynb
          - course/bias_and_variance.ipynb
          - course/cubic_spline.ipynb
          - course/curse.ipynb
          - fitting/propositions.ipynb
          - fitting/filters.ipynb
          - fitting/stopping.ipynb
          - smoothers/spline.ipynb
          - fitting/iteration.ipynb
          - course/adaptivity.ipynb
          - additive/backfitting.ipynb
          - additive/effects.ipynb
          - course/double_smoothing.ipynb
          - course/learning.ipynb
          - fitting/families.ipynb
          - course/sums.ipynb
          - inference/debiasing.ipynb
      - section: "Using the package"
        contents:
          - book/quick_start.ipynb
          - book/case_study.ipynb
          - book/three_analyses.ipynb
          - estimators/ibr.ipynb
          - estimators/auto.ipynb
          - estimators/classifier.ipynb
          - estimators/semiparametric.ipynb
          - estimators/local_polynomial.ipynb
          - estimators/effect.ipynb
          - estimators/selection.ipynb
          - estimators/comparison.ipynb
          - data/formulas.ipynb
          - data/statements.ipynb
          - data/missing.ipynb
          - estimators/components.ipynb
          - plots/model.ipynb
          - book/explorer.ipynb
          - storage/files.ipynb
          - data/partitions.ipynb
      - section: "Reference"
        contents:
          - book/api.ipynb
          - book/from_r.ipynb
          - book/from_mgcv.ipynb
          - book/glossary.ipynb
          - book/bibliography.ipynb
          - book/extend.ipynb
          - book/architecture.ipynb
      - section: "Measurements"
        contents:
          - studies/paper_study.ipynb
          - studies/additive.ipynb
          - studies/auto_accuracy.ipynb
          - studies/real_tables.ipynb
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
      - section: "Inside: iteration"
        contents:
          - smoothers/interface.ipynb
          - smoothers/kernels.ipynb
          - smoothers/kernel_pilot.ipynb
          - smoothers/penalized.ipynb
          - fitting/scores.ipynb
          - fitting/engine.ipynb
          - smoothers/low_rank.ipynb
          - fitting/series.ipynb
      - section: "Inside: additive models"
        contents:
          - smoothers/local_polynomial.ipynb
          - additive/binning.ipynb
          - additive/path.ipynb
          - additive/solver.ipynb
          - additive/problem.ipynb
          - additive/bandwidths.ipynb
          - additive/guesses.ipynb
          - additive/identification.ipynb
          - additive/engine.ipynb
          - additive/curves.ipynb
          - additive/local_curve.ipynb
          - additive/one_variable.ipynb
          - additive/long_column.ipynb
          - plots/additive.ipynb
          - additive/interactions.ipynb
      - section: "Inside: sums of terms"
        contents:
          - data/clauses.ipynb
          - smoothers/bases.ipynb
          - smoothers/term.ipynb
          - smoothers/sum.ipynb
          - numerics/blocks.ipynb
          - fitting/sizes.ipynb
          - fitting/sum_filter.ipynb
          - fitting/reweighting.ipynb
          - fitting/refinement.ipynb
          - inference/sum_fit.ipynb
          - inference/term_tests.ipynb
          - inference/bands.ipynb
          - plots/terms.ipynb
      - section: "Inside: learning"
        contents:
          - smoothers/learned.ipynb
          - fitting/evidence.ipynb
          - fitting/stack.ipynb
          - estimators/stacked.ipynb
          - plots/auto.ipynb
          - fitting/choosing.ipynb
          - fitting/screening.ipynb
          - smoothers/joint.ipynb
          - smoothers/patches.ipynb
          - fitting/patching.ipynb
          - inference/patched.ipynb
          - smoothers/power_law.ipynb
          - fitting/sum_stack.ipynb
      - section: "Inside: inference"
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
          - inference/average_effects.ipynb
          - estimators/effect_report.ipynb
      - section: "Inside: data and machinery"
        contents:
          - data/columns.ipynb
          - data/gaps.ipynb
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
          - estimators/sum_lines.ipynb
          - estimators/base.ipynb
          - estimators/dispatch.ipynb
          - estimators/report.ipynb
          - numerics/arrays.ipynb
          - numerics/linalg.ipynb
          - numerics/interruptible.ipynb
          - numerics/search.ipynb
          - numerics/memory.ipynb
          - numerics/jobs.ipynb
          - book/widgets.ipynb
          - book/apidoc.ipynb
          - storage/records.ipynb
          - storage/safe_formulas.ipynb
