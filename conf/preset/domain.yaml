# @package _global_
# Time against frequency domain.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      spectrum: multitaper,welch,time
