defaults:
  - _self_
  - experiment: cohort
  - data: simulated
  - preprocess: default
  - bands: default
  - copula: gaussian
  - spectrum: multitaper
  - estimator: latent_glasso
  - selection: auto
  - regions: sparse
  - design: default
  - logger: offline
  - preset: null
  - override hydra/job_logging: disabled

# Shared by all estimators, so that comparing them is fair.
trust:
  _target_: lgm.Trust
  max_samples: 500.0  # the most samples that a frequency block counts for; null for no cap
  min_coherence: 0.1  # the weakest partial coherence that counts as an edge; see docs/selection.md
  error_rate: 0.02  # the chance of any false edge in a recording without edges
  shrinkage: 0.5  # of the spectral matrix behind the marginal strengths

events: null  # epochs as conditions, such as {after: [stimulus, 0, 1], before: [stimulus, -1, 0]}
seconds: null  # of clean data from each recording; null takes the length that they have in common
held_out: false  # also score each model on segments that it was not fitted to
resamples: 0  # for each edge's frequency and an interval for the hidden count
device: cpu  # or cuda
n_jobs: null  # cores; null takes this job's share of the machine
scheduler: null  # the address of a Dask scheduler, to spread a study over its workers
cache_dir: .lgm-cache  # null for no cache
progress: true

hydra:
  job:
    name: lgm
    chdir: false
  # Microseconds keep commands that start together from writing into one folder.
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S.%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S.%f}
  callbacks:
    settings:
      _target_: lgm.experiments.given.CheckSettings
    summary:
      _target_: lgm.experiments.sweep.SweepSummary
  help:
    template: |
      lgm infers brain networks from EEG, with the sources that no electrode sees.

        lgm                                                 a simulated cohort, with nothing to download
        lgm data=bids data.root=FOLDER data.group=COLUMN    compare the groups of a BIDS data set
        lgm data=table data.path=cohort.xlsx                ... of a table with path, subject and group
        lgm experiment=fit data=file data.path=rest.edf     fit recordings that have no groups
        lgm experiment=evaluate experiment.study=FOLDER     new statistics from a finished run
        lgm -m estimator=latent_glasso,glasso               sweep over choices
        lgm experiment=compare                              compare the jobs of the latest sweep

      Choices (group=choice):

      $APP_CONFIG_GROUPS
      Settings (key=value), given your choices:

      $CONFIG
      --hydra-help lists the flags, such as --config-dir for your own estimator.
